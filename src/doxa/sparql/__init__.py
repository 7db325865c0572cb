"""SPARQL as text: what it asks for, what is refused, and how values get into it."""

from doxa.sparql.binding import bind
from doxa.sparql.names import parse_term
from doxa.sparql.operations import Clear, Create, Modify, Operation, Transfer
from doxa.sparql.query import Form, Query, parse_query
from doxa.sparql.syntax import syntax_error
from doxa.sparql.tokens import functions_used, variables_used
from doxa.sparql.update import parse_update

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
