"""Child processes, which run whatever a caller can make slow."""
