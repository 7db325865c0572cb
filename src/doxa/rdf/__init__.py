"""Terms, file formats, JSON-LD and SPARQL text. Nothing here knows about stores or speakers."""
