"""Typed entities and their relations, as JSON, for whichever types the packs declare."""
