"""SHACL on every change and action, at a cost set by the change and not by the store."""
