"""Calls on tools outside Doxa: each is held, carried out there, and then settled."""
