"""Tokens, and the caller that each one stands for."""
