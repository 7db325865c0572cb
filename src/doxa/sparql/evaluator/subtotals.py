"""Spot a sum or a count that a view may keep a running total of.

In `SUM(?amount) { … ?refund doxa:day $today ; shop:amount ?amount }` nothing else uses `?refund` or
`?amount`. So all the rows of those patterns can be replaced by one that holds their total.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from doxa.rdf.terms import Term, is_iri
from doxa.sparql.algebra import Grouping, Triple, is_variable, variables_in
from doxa.sparql.evaluator.aggregates import count
from doxa.sparql.evaluator.patterns import Filter, Join, Link, Pattern, Routes, Row, Scope
from doxa.sparql.evaluator.reads import Read
from doxa.sparql.evaluator.totals import Sum, Totalling

WEIGHT = "?_:weight"
"""How many rows a row stands for, so that a count becomes a sum."""


@dataclass
class Subtotal:
    """The patterns about one kind of member, such as a refund."""

    links: Join
    member: str
    measure: str
    """The variable that is summed, or `WEIGHT`."""

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        known = scope.fixed | hint
        wanted, view = self._sum(known), scope.view
        total = view.total(wanted) if wanted and isinstance(view, Totalling) else None
        if total is None:
            yield from (row | {WEIGHT: count(1)} for row in self.links.solve(scope, hint))
        elif total.size:
            # A filter or a key may need the variables that these patterns alone bind.
            marks = {link.o for link in self.links.parts if isinstance(link, Link)} & known.keys()
            yield {name: known[name] for name in marks} | {self.measure: total.term}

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
            elif is_variable(link.o) and link.o not in known:
                return None
            else:
                marks.append((link.p, known.get(link.o, link.o)))
        return Sum(tuple(marks), measure) if marks else None


def set_apart(where: Pattern, member: str, measure: str) -> Pattern:
    """Gather the patterns about a member into one Subtotal."""
    if isinstance(where, Filter):
        return replace(where, inner=set_apart(where.inner, member, measure))
    parts = where.parts if isinstance(where, Join) else [where]
    own: list[Pattern] = [p for p in parts if isinstance(p, Link) and p.s == member]
    return Join([*(p for p in parts if p not in own), Subtotal(Join(own), member, measure)])


def summed_by(grouping: Grouping) -> tuple[Term, Term | None] | None:
    """If a grouping can be totalled: its member's variable, and a sum's own."""
    triples = [part for part in grouping.group.parts if isinstance(part, Triple)]
    samples = [how for _, how in grouping.aggregates if how.function == "SAMPLE"]
    totals = [how for _, how in grouping.aggregates if how.function != "SAMPLE"]
    if len(triples) < len(grouping.group.parts) or len(totals) != 1 or totals[0].distinct:
        return None
    function, variable = totals[0].function, totals[0].argument
    if not (isinstance(variable, str) and is_variable(variable)):
        return None
    uses = Counter(variables_in([grouping.group, grouping.keys, samples]))
    if function == "COUNT":
        member, measure = variable, None
    elif function == "SUM" and uses[variable] == 1:
        member, measure = next((t.s for t in triples if t.o == variable), ""), variable
    else:
        return None
    own = [t for t in triples if t.s == member and isinstance(t.p, str) and is_iri(t.p)]
    is_alone = bool(own) and uses[member] == len(own)
    has_measure = measure is None or any(t.o == measure for t in own)
    return (member, measure) if is_alone and has_measure else None
