"""Spot a sum or a count that a view may keep a running total of.

In `SUM(?amount) { … ?refund doxa:day $today ; shop:amount ?amount }` nothing else uses `?refund` or
`?amount`. So all the rows of those patterns can be replaced by one that holds their total.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rdflib.term import URIRef, Variable

from doxa.gate.patterns import Filter, Join, Link, Pattern, Routes, Row, Scope
from doxa.gate.selection import Read
from doxa.gate.totals import Sum, Totalling
from doxa.rdf.terms import Term, literal
from doxa.rdf.vocabulary import XSD

WEIGHT = "?_:weight"
"""How many rows a row stands for, so that a count becomes a sum."""

_ONE = literal("1", XSD.integer)


@dataclass
class Subtotal:
    """The patterns about one kind of member, such as a refund."""

    links: Join
    member: str
    measure: str
    """The variable that is summed, or `WEIGHT`."""

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        wanted, view = self._sum(scope.fixed | hint), scope.view
        total = view.total(wanted) if wanted and isinstance(view, Totalling) else None
        if total is None:
            yield from (row | {WEIGHT: _ONE} for row in self.links.solve(scope, hint))
        elif total.size:
            yield {self.measure: total.term}

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        return self.links.plan(fixed, hint, reads)

    def _sum(self, known: Row) -> Sum | None:
        if self.member in known or self.measure in known:
            return None
        marks, measure = list[tuple[Term, Term]](), None
        for link in self.links.parts:
            assert isinstance(link, Link)
            assert isinstance(link.p, str)
            if link.o == self.measure:
                measure = link.p
            elif (value := known.get(link.o, link.o))[0] == "?":
                return None
            else:
                marks.append((link.p, value))
        return Sum(tuple(marks), measure) if marks else None


def set_apart(where: Pattern, member: str, measure: str) -> None:
    """Gather the patterns about a member into one Subtotal."""
    join = where.inner if isinstance(where, Filter) else where
    assert isinstance(join, Join)
    own: list[Pattern] = [p for p in join.parts if isinstance(p, Link) and p.s == member]
    join.parts = [*(p for p in join.parts if p not in own), Subtotal(Join(own), member, measure)]


def summed_by(group: Any) -> tuple[Any, Any] | None:
    """If rdflib's AggregateJoin can be totalled: its member's variable, and a sum's own."""
    where = group.p.p
    basic = where.p if where.name == "Filter" else where
    totals = [each for each in group.A if each.name != "Aggregate_Sample"]
    if basic.name != "BGP" or not totals:
        return None
    name, variable = totals[0].name, totals[0].vars
    if not isinstance(variable, Variable) or any(
        each.distinct or (each.name, each.vars) != (name, variable) for each in totals
    ):
        return None
    samples = [each for each in group.A if each.name == "Aggregate_Sample"]
    uses = Counter(_variables([where, group.p.expr, samples]))
    member: Any
    if name == "Aggregate_Count":
        member, measure = variable, None
    elif name == "Aggregate_Sum" and uses[variable] == 1:
        member, measure = next((s for s, _, o in basic.triples if o == variable), None), variable
    else:
        return None
    own = [(s, p, o) for s, p, o in basic.triples if s == member and isinstance(p, URIRef)]
    is_alone = bool(own) and uses[member] == len(own)
    has_measure = measure is None or any(o == measure for _, _, o in own)
    return (member, measure) if is_alone and has_measure else None


def _variables(node: Any) -> Iterator[Any]:
    if isinstance(node, Variable):
        yield node
    elif isinstance(node, dict | list | tuple):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _variables(part)
