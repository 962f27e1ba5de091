"""Equilibria, flows and linear programs, each with a certificate."""
