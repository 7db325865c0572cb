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
GREATEST = f"<<( {ABSENT} {ABSENT} {ABSENT} )>>"
"""Oxigraph sorts a triple term after every literal, and an IRI before."""
_ABSENT_NODE = to_node(ABSENT)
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


def merged(how: Aggregate, *parts: Term) -> Term | None:
    """An aggregate from those of its parts. A part that took no value is left out."""
    empty = count(0) if how.function == "SUM" else ABSENT
    return aggregate(how, [part for part in parts if part not in (empty, ABSENT, GREATEST)])


class Accumulator:
    def __init__(self, how: Aggregate, is_a_part: bool) -> None:
        self._how, self._is_a_part = how, is_a_part
        self._terms: list[Term] = []

    def accumulate(self, node: object) -> None:
        if node != _ABSENT_NODE:
            self._terms.append(_term(node))

    def finish(self) -> Node | None:
        if self._is_a_part and not self._terms:
            return _ABSENT_NODE
        return called_back(partial(aggregate, self._how, self._terms))
