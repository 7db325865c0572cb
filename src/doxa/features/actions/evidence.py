"""What an action is judged against: a view, with the action laid over it and nothing stored."""

from collections.abc import Iterable, Iterator, Set

from doxa.access.audiences import Audience, sees_any
from doxa.features.actions.intake import Action
from doxa.rdf.graph import Graph, Overlay, holds
from doxa.rdf.terms import Term, Triple, Triples, is_literal
from doxa.rdf.vocabulary import RUN
from doxa.reasoner.program import Program
from doxa.reasoner.rules import SAME_AS, THING
from doxa.shacl.views import PatchedView
from doxa.sparql.evaluator.totals import Sum, Total, Totalling
from doxa.store.views.freshness import max_ages
from doxa.store.views.replica import Replica


class Evidence(Totalling):
    """Notes each stored triple that is read, so that a verdict can tell what it rests on."""

    def __init__(
        self,
        replica: Replica,
        audience: Audience,
        visible: Triples,
        hidden: Set[Term],
        laid_over: Iterable[Triple],
    ) -> None:
        self._replica, self._view = replica, replica.view(audience)
        self._stored, self._visible, self._hidden = self._view.as_written, visible, hidden
        self._laid_over = Overlay(laid_over)
        self._totals: dict[Sum, Total | None] = {}
        self.read: set[Triple] = set()

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        yield from self._laid_over.match(s, p, o)
        if s and (s.startswith("_:action") or s in RUN):
            return
        for triple in self._stored.match(s, p, o):
            # A node that the speaker cannot read counts as absent.
            is_seen = self._hidden.isdisjoint(triple) or holds(self._visible, *triple)
            if is_seen and triple[0] not in RUN:  # A run has only the facts that it began with.
                self.read.add(triple)
                yield triple

    def total(self, wanted: Sum) -> Total | None:
        """A constraint asks again for each of the action's values."""
        if wanted not in self._totals:
            self._totals[wanted] = self._total(wanted)
        return self._totals[wanted]

    def _total(self, wanted: Sum) -> Total | None:
        """The view's running total, with the action's share added and hidden nodes' taken out."""
        terms = {term for pattern in wanted.patterns for term in pattern}
        may_go_stale = not terms.isdisjoint(max_ages(self._replica.ontology))
        if may_go_stale or not self._hidden.isdisjoint(terms):
            return None
        if not (running := self._replica.totals.of(self._view, wanted)):
            return None
        total = running.total
        for node in {s for s, _, _ in self._laid_over}.union(self._hidden):
            total += wanted.share(self, node)[0] - running.shares.get(node, Total())
        if max_ages(self._replica.ontology):
            self.read.update(*running.inferred.values())
        return None if total.strays else total


def with_entailments(action: Action, view: Triples, program: Program, reader: Audience) -> Graph:
    """The action, and what follows about its own nodes: a superclass, say, or an inverse.

    Nothing is concluded about any other node. A range would make an Order of whatever is named.
    """
    found, own = Graph(action.graph), set(action.own)
    fresh = list(found)
    while fresh:
        facts = PatchedView(view, without=(), plus=list(found))
        conclusions = {
            derivation.conclusion
            for triple in fresh
            for derivation in program.everything.using(facts, triple)
            if not derivation.rule.body.absent and sees_any(reader, derivation.rule.audiences)
        }
        fresh = sorted(
            (s, p, o)
            for s, p, o in conclusions
            if (s in own or o in own) and not is_literal(s) and p != SAME_AS and o != THING
            if (s, p, o) not in found
        )
        for triple in fresh:
            found.add(triple)
    return found
