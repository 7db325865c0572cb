"""The glossary of business terms, and the governed runs that are held to it."""
