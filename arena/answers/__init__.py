"""The public solvers: they take games, networks and files in any form, and give results that can be saved."""
