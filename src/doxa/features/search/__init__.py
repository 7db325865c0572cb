"""Find entities and resources by the words in their text."""
