"""The parser: from tokens to the algebra. Each class adds one part of the grammar to the last."""
