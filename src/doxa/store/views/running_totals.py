"""Running totals, so that a limit costs the same however many past actions it adds up."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from doxa.access.audiences import Audience
from doxa.rdf.graph import holds, subjects
from doxa.rdf.terms import Term, Triple, canonical
from doxa.sparql.evaluator.totals import Sum, Total
from doxa.store.index.index import Delta, Index
from doxa.store.views.negation import negation_graph
from doxa.store.views.view import View

MEMBER, MARK = "member", "mark"
"""Subjects of the lookups that a total notes: how it finds its nodes, and what it asks of them."""

_KEPT = 128
_FEW_NODES = 8
"""Each one slows every write a little, so a total of fewer nodes is counted afresh each time."""


@dataclass
class RunningTotal:
    wanted: Sum
    unread: set[Term]
    """Nodes whose share may have changed."""
    total: Total = field(default_factory=Total)
    shares: dict[Term, Total] = field(default_factory=dict)
    """Of every node that has the first mark, whether or not it has the others."""
    inferred: dict[Term, list[Triple]] = field(default_factory=dict)
    """What the shares rest on that nobody asserted."""

    def catch_up(self, view: View) -> None:
        for node in self.unread:
            self.total -= self.shares.pop(node, Total())
            self.inferred.pop(node, None)
            if holds(view, node, *self.wanted.marks[0]):
                self.shares[node], premises = self.wanted.share(view, node)
                self.total += self.shares[node]
                if inferred := [triple for triple in premises if not view.sources(triple)]:
                    self.inferred[node] = inferred
        self.unread.clear()


class RunningTotals:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._kept: dict[tuple[Audience, Sum], RunningTotal] = {}

    def notice(self, delta: Delta) -> None:
        if delta.is_large:
            self._kept.clear()
        if not self._kept:
            return
        marked: dict[tuple[Term, Term], set[Term]] = {}
        for s, p, o, _ in (*delta.added, *delta.removed):
            marked.setdefault((p, o), set()).add(s)
        changed = set[Term]().union(*marked.values())
        for running in self._kept.values():
            running.unread.update(
                running.shares.keys() & changed, marked.get(running.wanted.marks[0], ())
            )

    def of(self, view: View, wanted: Sum) -> RunningTotal | None:
        """None if the sum rests on an absence, which changes without a delta."""
        wanted = wanted._replace(marks=tuple((p, canonical(o)) for p, o in wanted.marks))
        absences = negation_graph(view.audience)
        if absences in view.graphs and self._any_in(absences, wanted.patterns):
            return None
        # It is out of the list while it catches up, so that a failure makes it start again.
        running = self._kept.pop((view.audience, wanted), None)
        with self._index.watching():  # The lookups noted below stand for these.
            members = () if running else subjects(view, *wanted.marks[0])
            running = running or RunningTotal(wanted, unread=set(members))
            running.catch_up(view)
        self._index.note((MEMBER, *wanted.marks[0]))
        for pattern in wanted.patterns:
            self._index.note((MARK, *pattern))
        if len(running.shares) >= _FEW_NODES:
            self._kept[view.audience, wanted] = running
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return running

    def _any_in(self, graph: Term, patterns: Iterable[tuple[Term, Term | None]]) -> bool:
        with self._index.watching():  # No write is to this graph.
            return any(any(self._index.quads(None, p, o, graph)) for p, o in patterns)
