"""rdflib's SPARQL parser, made to keep literals as written. rdflib is slow to import."""

from typing import Any

from rdflib import XSD, Literal
from rdflib.plugins.sparql import parser

# Its own action fails on `-0.5` outside an expression, and it turns a string's tabs into spaces.
parser.DECIMAL_NEGATIVE.set_parse_action(lambda found: Literal(f"-{found[0]}", None, XSD.decimal))
parser.Query.parse_with_tabs()


def syntax_tree(query: str) -> Any:
    """A query's prologue and body. Raises whatever rdflib raises."""
    return parser.parseQuery(query)
