"""SPARQL as text: what it asks for, what is refused, and how values get into it."""

from doxa.rdf.sparql.binding import bind
from doxa.rdf.sparql.names import parse_term
from doxa.rdf.sparql.operations import Clear, Create, Modify, Operation, Transfer
from doxa.rdf.sparql.query import Form, Query, parse_query
from doxa.rdf.sparql.syntax import syntax_error
from doxa.rdf.sparql.tokens import functions_used, variables_used
from doxa.rdf.sparql.update import parse_update

__all__ = [
    "Clear",
    "Create",
    "Form",
    "Modify",
    "Operation",
    "Query",
    "Transfer",
    "bind",
    "functions_used",
    "parse_query",
    "parse_term",
    "parse_update",
    "syntax_error",
    "variables_used",
]
