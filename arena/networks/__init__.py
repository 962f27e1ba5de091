"""Graphs, latency functions and shortest paths."""
