"""SPARQL: one parser, one algebra and one evaluator, and the way from them to Oxigraph."""

from doxa.sparql.binding import bind
from doxa.sparql.names import parse_term
from doxa.sparql.operations import Clear, Create, Modify, Operation, Transfer
from doxa.sparql.query import Query, parse_query, parse_tree
from doxa.sparql.update import parse_update

__all__ = [
    "Clear",
    "Create",
    "Modify",
    "Operation",
    "Query",
    "Transfer",
    "bind",
    "parse_query",
    "parse_term",
    "parse_tree",
    "parse_update",
]
