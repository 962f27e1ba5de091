"""Errors, checks, text forms and compiled code: what everything else is made of."""
