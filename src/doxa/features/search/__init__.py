"""Find entities and resources by their text: `search` by all of some words, `recall` by rank."""
