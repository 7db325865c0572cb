"""Calls that are held: what each reads and writes, and how a new action fares beside them."""
