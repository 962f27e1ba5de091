"""The minmax equilibrium of a matrix."""
