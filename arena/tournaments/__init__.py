"""Scheduling matches, playing them on any number of workers, and rating the entrants."""
