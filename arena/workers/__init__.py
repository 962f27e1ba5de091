"""Long work in other processes: pools, a journal from which to resume, and a sandbox for users' code."""
