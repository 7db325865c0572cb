"""Which triples a query can match, so that a graph made on demand need hold no others."""

from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF
from doxa.sparql.query import Query
from doxa.sparql.tokens import token_at, tokenize

_BEFORE_SUBJECT_OR_OBJECT = ("{", "}", ".", ",", "GRAPH")
_AFTER_OBJECT = ("{", "}", "]", ".", ",", ";")
_OPEN_PATHS = ("!", "*", "?")
"""A negated path matches any predicate, and one of no length any node of the graph."""


def predicates_reached(query: Query) -> frozenset[Term] | None:
    """Every predicate that the query can match, among other IRIs. None if it could be any."""
    tokens = list(tokenize(query.text, query.prefixes))
    for n, token in enumerate(tokens):
        last, following = token_at(tokens, n - 1), token_at(tokens, n + 1)
        may_be_predicate = token.kind == "variable" and not (
            last.text in _BEFORE_SUBJECT_OR_OBJECT
            or following.text in _AFTER_OBJECT
            or following.kind == "keyword"
        )
        if token.context == "pattern" and (may_be_predicate or token.text in _OPEN_PATHS):
            return None
    if query.form == "describe":
        return None
    return query.iris() | {RDF.first, RDF.rest, RDF.reifies}
