"""Doxa: a reasoning service for AI agents."""
