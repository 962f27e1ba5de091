"""Seats, the round loop and the ledger. It knows no particular game or agent."""
