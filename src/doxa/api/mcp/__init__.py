"""The features' tools, over the Model Context Protocol.

The SDK is slow to import. Only `server`, `bridge` and `elicitation` use it, and nothing imports
them until a client connects.
"""

INSTRUCTIONS = (
    "Doxa stores facts, infers what follows from them, and refuses what its ontology forbids. "
    "Look each business term up with define_term before you rely on it, and never guess a meaning. "
    "Act through the propose_ tools. A refusal says what to correct."
)
