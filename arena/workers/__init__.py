"""Other processes: pools, the journal and the sandbox."""
