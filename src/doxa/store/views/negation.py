"""Keep, for the views in use, a scratch graph of what rests on absence."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from doxa.access.audiences import Audience
from doxa.access.graphs import layer_graph
from doxa.rdf.terms import Quad, Term, Triple
from doxa.reasoner.budget import Budget
from doxa.reasoner.negation import Negation, Net
from doxa.reasoner.program import Program
from doxa.store.index.index import Delta, Index
from doxa.store.views.layers import Layers

_VIEWS_KEPT = 64


def negation_graph(audience: Audience) -> Term:
    return f"<urn:doxa:scratch:negation:{audience.believer}:{audience.circle}>"


@dataclass
class _Tracked:
    program: Program
    negation: Negation
    unseen: Net = field(default_factory=Net)


class NegationGraphs:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._views: dict[Audience, _Tracked] = {}

    def __bool__(self) -> bool:
        return bool(self._views)

    def notice(self, delta: Delta) -> None:
        for audience, tracked in self._views.items():
            layers = {layer_graph(layer) for layer in audience.lineage}
            gained, lost = _within(delta.added, layers), _within(delta.removed, layers)
            tracked.unseen.then(Net(gained - lost, lost - gained))

    def refresh(self, audience: Audience, program: Program, budget: Budget) -> Net:
        """Bring a view's graph up to date. Returns what that changed."""
        graph = negation_graph(audience)
        # A view is forgotten while it is refreshed, so that a failure makes it start again.
        tracked, net = self._views.pop(audience, None), Net()
        if tracked is None or tracked.program is not program:
            tracked = _Tracked(program, Negation(program, audience, Layers(self._index, audience)))
            net.lost = {quad[:3] for quad in self._index.quads(None, None, None, graph)}
            budget.left += len(net.lost)  # Deriving these again adds nothing.
        elif not tracked.unseen:
            self._views[audience] = tracked
            return net
        net.then(tracked.negation.update(tracked.unseen, budget))
        self._index.remove([(*triple, graph) for triple in net.lost])
        self._index.add([(*triple, graph) for triple in net.gained])
        self._views[audience] = _Tracked(program, tracked.negation)
        if len(self._views) > _VIEWS_KEPT:
            del self._views[next(iter(self._views))]
        return net


def _within(quads: Iterable[Quad], graphs: set[Term]) -> set[Triple]:
    return {quad[:3] for quad in quads if quad[3] in graphs}
