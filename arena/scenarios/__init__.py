"""Scenario files and sweeps, and opening and replaying whatever was saved."""
