"""A whole feature, as small as one can be. Doxa knows nothing of it."""
