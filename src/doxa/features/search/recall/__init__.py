"""The best matches for a question, by words and, with a model, by meaning.

A score is worked out from the passages in the reader's view and from nothing else, to the last bit.
"""
