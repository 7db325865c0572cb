"""Install, check and describe ontology packs."""
