"""Erasure: take a node out of the present, the past and every file."""
