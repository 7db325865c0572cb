"""What Oxigraph calls while it runs a translated query."""

from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal
from functools import partial

import pyoxigraph as ox

from doxa.rdf import values
from doxa.rdf.terms import Node, Term, literal, to_node
from doxa.rdf.values import NoValue, Number
from doxa.rdf.values.numbers import EXACT
from doxa.rdf.vocabulary import XSD
from doxa.sparql.algebra import Aggregate
from doxa.sparql.evaluator.aggregates import aggregate, count
from doxa.sparql.evaluator.functions import truth

ABSENT = "<urn:doxa:absent>"
"""Stands for an unbound variable, at which Oxigraph would give up an aggregate."""
_LAST_PLACE = Decimal("1e-18")


def _term(node: object) -> Term:
    return f"<<( {node} )>>" if isinstance(node, ox.Triple) else str(node)


def called_back(function: Callable[..., Term | None], *nodes: object) -> Node | None:
    try:
        result = function(*map(_term, nodes))
    except NoValue:
        return None
    return to_node(result) if result else None


def truth_of(term: Term) -> Term:
    return values.term_of(truth(term))


def nearest(term: Term) -> Term:
    """For a long number or a duration, a number that Oxigraph can hold."""
    _, key = values.sort_key(term)
    if isinstance(key, str):
        return literal(key)
    if key.adjusted() >= 20:
        return values.term_of(Number(XSD.double, float(key)))
    return values.term_of(Number(XSD.decimal, key.quantize(_LAST_PLACE, ROUND_DOWN, EXACT)))


def beyond_nearest(term: Term) -> Term:
    (_, key), (_, near) = values.sort_key(term), values.sort_key(nearest(term))
    if isinstance(key, str) or isinstance(near, str):
        return count(0)
    return values.term_of(Number(XSD.double, float(EXACT.subtract(key, near))))


class Accumulator:
    def __init__(self, how: Aggregate) -> None:
        self._how = how
        self._terms: list[Term] = []

    def accumulate(self, node: object) -> None:
        if (term := _term(node)) != ABSENT:
            self._terms.append(term)

    def finish(self) -> Node | None:
        return called_back(partial(aggregate, self._how, self._terms))
