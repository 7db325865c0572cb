"""Raw RDF: SPARQL queries and updates, loads, exports and explanations."""
