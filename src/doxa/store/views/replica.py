"""A child's own copy of the store, and all that it has worked out from that copy."""

import gc
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from doxa.access.audiences import PUBLIC, Audience
from doxa.access.graphs import CATALOG, Catalog, beliefs_graph, layer_graph, layer_of
from doxa.errors import Conflict, Invalid
from doxa.packs.ontology import Ontology
from doxa.rdf.terms import Term, Triple
from doxa.reasoner.budget import Budget, Exhausted
from doxa.reasoner.negation import Net
from doxa.reasoner.program import Program
from doxa.reasoner.strata import may_run_away
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.store.index.index import Delta, Index
from doxa.store.log.commits import Change, Record
from doxa.store.log.log import Log
from doxa.store.side_index import SideIndex
from doxa.store.views.identity import People
from doxa.store.views.installed import PackCache, rules_of
from doxa.store.views.layers import AllLayers
from doxa.store.views.merged_graphs import MergedGraphs
from doxa.store.views.negation import NegationGraphs, negation_graph
from doxa.store.views.running_totals import RunningTotals
from doxa.store.views.view import View
from doxa.store.workers.children import Notify

Side = TypeVar("Side", bound=SideIndex)


@dataclass
class ChildContext:
    """What the replicas in one child have in common."""

    folder: Folder
    home: Path
    """The child's own scratch folder."""
    settings: Settings
    policies: tuple[str, ...]
    """The modules whose `POLICY` every write keeps."""
    notify: Notify
    """Sends a progress event to whoever waits for the job."""

    def __post_init__(self) -> None:
        self.log: Log = self.folder.open_log()
        self.packs = PackCache(self.log)
        self._sides: dict[type[SideIndex], SideIndex] = {}

    def side(self, kind: type[Side]) -> Side:
        if kind not in self._sides:
            self._sides[kind] = kind(self.folder.side, self.log, self.notify)
        return cast(Side, self._sides[kind])


def open_replica(
    folder: Folder, home: Path, settings: Settings, policies: tuple[str, ...], notify: Notify
) -> "Replica":
    """Open a child's clone."""
    gc.set_threshold(200_000, 20, 20)  # A closure is millions of tuples, and none is in a cycle.
    return Replica(Index(home / "index"), ChildContext(folder, home, settings, policies, notify))


class Replica:
    def __init__(self, index: Index, context: ChildContext) -> None:
        self.index = index
        self.context = context
        self.settings = context.settings
        self.catalog = Catalog(quad[:3] for quad in index.quads(None, None, None, CATALOG))
        self.ontology: Ontology = context.packs.ontology(self.catalog)
        self.people = People(index)
        self.merged_graphs = MergedGraphs(index)
        self.totals = RunningTotals(index)
        self.past: Replica | None = None
        """Another clone, kept at whichever earlier commit was read last."""
        self.snapshots: dict[Term, tuple[Record, frozenset[Term] | None]] = {}
        """The snapshot graphs that this clone has filled, and with which predicates if not all."""
        self._negation = NegationGraphs(index)
        self._program: Program | None = None
        self._views: dict[Audience, View] = {}

    def apply(self, delta: Delta, program: Program | None = None) -> None:
        """Pass the program that holds after the delta, if it is at hand."""
        self.index.apply(delta)
        self._negation.notice(delta)
        self.merged_graphs.notice(delta)
        self.totals.notice(delta)
        self._views.clear()
        if any(quad[3] == CATALOG for quads in (delta.added, delta.removed) for quad in quads):
            self.catalog = self.catalog.after(delta.added, delta.removed)
            self.ontology = self.context.packs.ontology(self.catalog)
        if program or (self._program and self._outdates(self._program, delta)):
            self._program = program

    def facts(self) -> AllLayers:
        return AllLayers(self.index, self.catalog)

    @property
    def program(self) -> Program:
        if self._program is None:
            self._program = Program.of(self.facts(), rules_of(self.ontology))
        return self._program

    def view(self, audience: Audience) -> View:
        """Good until the next delta."""
        if audience not in self._views:
            if self.catalog.has_set_aside(audience.believer):
                raise beliefs_set_aside(audience.believer, self.settings)
            self.catch_up_negation(audience)
            extra = [negation_graph(audience)] if self._negation else []
            self._views[audience] = View(self.index, self.catalog, audience, extra)
        return self._views[audience]

    def graphs_of(self, audience: Audience) -> set[Term]:
        """Those that make up a view, even if empty, as the layer of beliefs that are set aside."""
        self.refresh_negation(audience)
        extra = [negation_graph(audience)] if self._negation else []
        return {*map(layer_graph, audience.lineage), *extra}

    def triples_in(self, graphs: set[Term]) -> set[Triple]:
        """All that these layers or graphs hold, whoever may read them."""
        return {quad[:3] for graph in graphs for quad in self.index.quads(None, None, None, graph)}

    def catch_up_negation(self, audience: Audience) -> None:
        """With earlier changes, so its lookups are none of the current action's."""
        with self.index.watching():
            self.refresh_negation(audience)

    def refresh_negation(self, audience: Audience, allowance: float = math.inf) -> Net:
        """Returns how what rests on absence has changed in a view, since it was last read.

        Only a new change has an `allowance`: what the log holds already must stay readable.
        """
        if not (self._negation or self._has_negating_rules()):
            return Net()
        try:
            return self._negation.refresh(audience, self.program, Budget(allowance))
        except Exhausted:
            raise over_budget(self.settings) from None

    def views_at_risk(self) -> set[Audience]:
        """Every distinct view, if a rule could run away in one that lacks what the others see."""
        if not (self._has_negating_rules() and may_run_away(self.program)):
            return set()
        return {PUBLIC, *filter(None, map(layer_of, self.index.graphs()))}

    def _has_negating_rules(self) -> bool:
        """Asked of the packs, so that a reader need not compile a program to learn it."""
        return any(rule.body.absent for rule in rules_of(self.ontology))

    def _outdates(self, program: Program, delta: Delta) -> bool:
        changed = (quad[:3] for quads in (delta.added, delta.removed) for quad in quads)
        return rules_of(self.ontology) != program.pack_rules or any(
            map(program.depends_on, changed)
        )


def allowance_for(change: Change, settings: Settings) -> int:
    return max(settings.max_derived, settings.max_derived_per_quad * len(change.added))


def beliefs_set_aside(believer: str, settings: Settings) -> Conflict:
    return Conflict(
        "beliefs-set-aside",
        f"The beliefs of {believer} are set aside, because a change to shared data made too much "
        f"follow from them ({settings.cite('max_derived_in_beliefs')}). None was lost: read them "
        f"in GRAPH {beliefs_graph(believer)}. They come back with the next write to them after "
        "which less follows, so remove some, or all with DELETE /beliefs.",
    )


def over_budget(settings: Settings) -> Invalid:
    limits = f"{settings.cite('max_derived')}, or {settings.cite('max_derived_per_quad')} if more"
    return Invalid(
        "derivation-budget",
        f"This would derive more triples than one write may ({limits}). Nothing was changed. "
        "Look for a rule or axiom that runs away, or raise the limit.",
    )
