"""Work out all that a change to the asserted quads does to the index."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import filterfalse
from typing import NamedTuple

from doxa.access.audiences import Audience, Audiences, believed_by, layers_holding
from doxa.access.graphs import CATALOG, layer_graph, layer_of
from doxa.rdf.terms import Quad, Term, Triple
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.budget import Budget, Exhausted
from doxa.reasoner.bulk import close
from doxa.reasoner.extension import Extension
from doxa.reasoner.incremental import Maintenance
from doxa.reasoner.negation import Net
from doxa.reasoner.program import Program
from doxa.store.index.index import Delta
from doxa.store.log.commits import Change
from doxa.store.views.installed import rules_of
from doxa.store.views.replica import Replica, allowance_for, over_budget

# Maintaining one changed triple costs about as much as recomputing 15 stored ones, and one step of
# maintenance about as much as recomputing 4.
_RECOMPUTE_RATIO = 15
_FEW_OF_A_BATCH = 1000
"""A change that is this many times smaller than a batch is always maintained."""
_STEP_RATIO = 4
_LEAST_WORK = 10_000


class Entailed(NamedTuple):
    delta: Delta
    layers: dict[Audience, Net]
    program: Program | None
    """The program after the change, where working out the change produced it."""


class Overrun(Exception):
    """A change would derive too much in beliefs that it adds nothing to."""

    def __init__(self, believer: str) -> None:
        self.believer = believer


class Overflow(Exception):
    """What a change entails is too much to hold in memory at once."""


def entail(
    replica: Replica, change: Change, own: Collection[str] | None = None, divisible: bool = False
) -> Entailed:
    """This changes nothing. A new change has a budget, which the believers that are its `own`
    share, while every other has one apart. What the log holds already has neither.

    A change that is `divisible` raises `Overflow` rather than run out of memory.
    """
    settings, position = replica.settings, replica.index.position
    allowance = math.inf if own is None else allowance_for(change, settings)
    room = settings.triples_in_memory if divisible else math.inf
    job = _Entailment(replica, change, own, min(allowance, room))
    try:
        program = job.run()
    except Exhausted as error:
        for view, budget in job.apart.items():
            if budget is error.budget:
                raise Overrun(view.believer) from None
        raise Overflow if room < allowance else over_budget(settings) from None
    size = position.size + sum(len(net.gained) - len(net.lost) for net in job.layers.values())
    delta = Delta(job.added, job.removed, position._replace(size=size))
    return Entailed(delta, job.layers, program)


class _Entailment:
    def __init__(
        self, replica: Replica, change: Change, own: Collection[str] | None, allowance: float
    ) -> None:
        self._replica = replica
        self._index = replica.index
        self._own = own
        self._allowance = allowance
        self.apart: dict[Audience, Budget] = {}
        self.added, removed = self._index.to_stored(change.added, change.removed)
        self.removed = set(removed)
        self.layers: dict[Audience, Net] = {}
        self._catalog = replica.catalog.after(self.added, self.removed)
        is_same, packs = self._catalog is replica.catalog, replica.context.packs
        self._rules = rules_of(replica.ontology if is_same else packs.ontology(self._catalog))

    def run(self) -> Program | None:
        """By the quickest engine that has the memory. Gives the program, unless it starts again."""
        size, settings = self._index.position.size, self._replica.settings
        changed, few = len(self.added) + len(self.removed), settings.batch_quads // _FEW_OF_A_BATCH
        work, most = Budget(), math.inf
        if size <= settings.triples_in_memory:  # Or starting again is no choice.
            work = Budget(_LEAST_WORK + size // _STEP_RATIO)
            most = max(few, size // _RECOMPUTE_RATIO) if size else 0
        try:
            if few < changed < size and self._only_adds(axioms_too=changed <= most):
                return self._extend(work)
            if size and changed <= most and len(touched := self._touched()) <= most:
                return self._maintain(touched, work)
        except Exhausted as error:
            if error.budget is not work:
                raise
        self._recompute()
        return None

    def _only_adds(self, axioms_too: bool) -> bool:
        """Whether the rules stay, and so does each stored quad, for the audience that it has."""
        program = self._replica.program
        if self.removed or self._rules != program.pack_rules:
            return False
        entries = (o if p == DOXA.setAside else s for s, p, o, g in self.added if g == CATALOG)
        if not all(self._index.is_empty(e) for e in entries if self._changes_audience(e)):
            return False
        return axioms_too or not any(program.depends_on(quad[:3]) for quad in self.added)

    def _extend(self, work: Budget) -> Program:
        growth = self._budgets(self._allowance, lambda _: 0)
        asserted = self._by_audience(_by_graph(self.added))
        stored, program = self._replica.facts(), self._replica.program
        run = Extension(stored, self._index.describes, program, asserted, work, growth)
        self._move(run.run(), run.before)
        return run.program

    def _maintain(self, touched: Mapping[Triple, list[Term]], work: Budget) -> Program:
        stored = self._replica.facts()
        asserted: dict[Triple, Audiences] = {}
        for triple, entering in touched.items():
            staying = (g for g in stored.graphs(triple) if (*triple, g) not in self.removed)
            audiences = map(self._catalog.reasoned_for, (*staying, *entering))
            asserted[triple] = frozenset(filter(None, audiences))
        growth = self._budgets(self._allowance, lambda _: 0)
        run = Maintenance(stored, self._replica.program, asserted, self._rules, work, growth)
        run.run()
        self._move(run.facts.changed, stored.audiences)
        return run.program

    def _move(
        self, changed: Mapping[Triple, Audiences], before: Callable[[Triple], Audiences]
    ) -> None:
        """Put triples in the layers of their new audiences."""
        moves = defaultdict[tuple[Audiences, Audiences], list[Triple]](list)
        for triple, now in changed.items():
            moves[before(triple), now].append(triple)
        layers = defaultdict[Audience, tuple[list[Triple], list[Triple]]](lambda: ([], []))
        for audiences, triples in moves.items():
            old, new = map(layers_holding, audiences)
            for layer in old ^ new:
                layers[layer][layer in old].extend(triples)
        for layer, (gained, lost) in layers.items():
            self._lay(layer, gained, lost)

    def _changes_audience(self, graph: Term) -> bool:
        return self._replica.catalog.reasoned_for(graph) != self._catalog.reasoned_for(graph)

    def _by_audience(self, *parts: Mapping[Term, list[Triple]]) -> dict[Audience, list[Triple]]:
        asserted: dict[Audience, list[Triple]] = defaultdict(list)
        for graphs in parts:
            for graph, triples in graphs.items():
                if audience := self._catalog.reasoned_for(graph):
                    asserted[audience] += triples
        return asserted

    def _touched(self) -> dict[Triple, list[Term]]:
        """Each triple whose assertions change, with the graphs that it enters."""
        old, new = self._replica.catalog, self._catalog
        touched: dict[Triple, list[Term]] = {}
        for s, p, o, graph in (*self.removed, *self.added):
            entry = o if p == DOXA.setAside else s
            if graph == CATALOG and self._changes_audience(entry):
                for quad in self._index.quads(None, None, None, entry):
                    touched.setdefault(quad[:3], [])
            elif old.reasoned_for(graph) or new.reasoned_for(graph):
                entering = touched.setdefault((s, p, o), [])
                if (s, p, o, graph) not in self.removed:
                    entering.append(graph)
        return touched

    def _recompute(self) -> None:
        stored = _by_graph(
            q for q in map(_shared, self._index.everything()) if q not in self.removed
        )
        asserted = self._by_audience(stored, _by_graph(self.added))
        before = {layer: ts for graph, ts in stored.items() if (layer := layer_of(graph))}

        def standing(view: Audience) -> int:
            return len(before.get(view, ())) + len(asserted.get(believed_by(view.believer), ()))

        common = sum(len(ts) for layer, ts in before.items() if not self._is_apart(layer))
        budgets = self._budgets(common + len(self.added) + self._allowance, standing)
        after = close(asserted, self._rules, budgets)
        for layer in before.keys() | after.keys():
            old, new = set(before.get(layer, ())), after.get(layer, [])
            # A list keeps the triples in the order in which they lie in memory.
            self._lay(layer, list(filterfalse(old.__contains__, new)), old.difference(new))

    def _is_apart(self, view: Audience) -> bool:
        return bool(view.believer and self._own is not None and view.believer not in self._own)

    def _budgets(
        self, allowance: float, standing: Callable[[Audience], int]
    ) -> Callable[[Audience], Budget]:
        """`standing` counts what a believer's view has anyway, where that is derived again."""
        common, self.apart = Budget(allowance), {}
        each = self._replica.settings.max_derived_in_beliefs

        def budget_of(view: Audience) -> Budget:
            if not self._is_apart(view):
                return common
            return self.apart.setdefault(view, Budget(standing(view) + each))

        return budget_of

    def _lay(self, layer: Audience, gained: Collection[Triple], lost: Collection[Triple]) -> None:
        graph = layer_graph(layer)
        self.added += [(s, p, o, graph) for s, p, o in gained]
        self.removed.update([(s, p, o, graph) for s, p, o in lost])
        self.layers[layer] = Net(set(gained), set(lost))


def _shared(quad: Quad) -> Quad:
    s, p, o, graph = quad
    return sys.intern(s), sys.intern(p), sys.intern(o), graph


def _by_graph(quads: Iterable[Quad]) -> dict[Term, list[Triple]]:
    graphs = defaultdict(list)
    for quad in quads:
        graphs[quad[3]].append(quad[:3])
    return graphs
