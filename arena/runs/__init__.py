"""Playing a match, and what it leaves: the trajectory, its files, recordings and evaluations."""
