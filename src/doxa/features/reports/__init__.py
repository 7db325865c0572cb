"""Full SHACL reports, on data and shapes that need not be in the store."""
