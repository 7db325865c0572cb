"""Runs: one stretch of an agent's work, with a token and facts of its own."""
