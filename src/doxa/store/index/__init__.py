"""The index: an Oxigraph store that follows the log, and can be rebuilt from it."""
