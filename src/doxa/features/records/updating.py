"""Compare records with their stored copies, so that only what differs is written."""

from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum, auto

from doxa.access.graphs import is_speaker_graph
from doxa.features.records.parts import held
from doxa.features.records.rows import Entry
from doxa.packs.ontology import term_of
from doxa.rdf.terms import Quad, Term
from doxa.rdf.vocabulary import DOXA, RDF
from doxa.store.views.freshness import max_ages
from doxa.txn.draft import Draft


class State(IntEnum):
    """What becomes of a record, from the least change to the most."""

    UNCHANGED = auto()
    CHANGED = auto()
    ADDED = auto()


class Update:
    """The quads that bring a graph's copy of some records up to date."""

    def __init__(self, draft: Draft, graph: Term) -> None:
        self._draft, self._graph = draft, graph
        self._audience = draft.catalog.audience_of(graph)
        sensed = (term for term, kind in draft.ontology.kinds.items() if kind == DOXA.Exogenous)
        self._sensed = {*max_ages(draft.ontology), *sensed}
        """Stating one of these again makes it fresh."""
        with draft.resting_on(()):  # Or any new resource, anywhere, would start a loader again.
            self._is_first = not any(draft.asserted(None, RDF.type, None, graph))
        self._spoken: dict[Term, Collection[Term]] = {}
        """The fields of each record that some row has spoken for."""
        self.add: list[Quad] = []
        self.remove: list[Quad] = []
        self.removed = 0
        """How many records."""
        self.compared = 0
        """How many quads, since the last `hand_over`."""

    def take_entry(self, entry: Entry) -> State:
        if (spoken := self._spoken.get(entry.node)) is None:
            self._spoken[entry.node] = entry.paths
        else:
            entry = entry.only({*entry.paths}.difference(spoken))
            self._spoken[entry.node] = {*spoken, *entry.paths}
        new = [(s, p, o, self._graph) for s, p, o in entry.triples]
        old = set() if self._is_first else set(held(self._about, entry.node, entry.paths))
        self._draft.replica.index.note((entry.node, None, None))
        self.compared += max(len(new), len(old))
        if not old:
            self.add += new
            return State.ADDED
        added = [quad for quad in new if quad not in old]
        removed = [q for q in old.difference(new) if q[:2] != (entry.node, RDF.type)]
        self.add += added
        self.add += (quad for quad in new if term_of(quad) in self._sensed and quad in old)
        self.remove += removed
        return State.CHANGED if added or removed else State.UNCHANGED

    def finish(self, node: Term, left: Iterable[Term]) -> None:
        """After a record's last entry. It has `left` some classes, and so goes altogether unless
        another source still gives it."""
        is_given = self._spoken.pop(node, None) is not None
        for kind in left:
            if is_given:
                self.remove.append((node, RDF.type, kind, self._graph))
            else:
                self.remove += (stored := list(held(self._about, node)))
                self.compared += len(stored)
                self.removed += 1

    def hand_over(self) -> tuple[list[Quad], list[Quad]]:
        """The quads to add and to remove so far, which it then forgets."""
        quads = self.add, self.remove
        self.add, self.remove, self.compared = [], [], 0
        return quads

    def _about(self, node: Term) -> Iterator[Quad]:
        """An effect writes a field that had no value to its speaker's graph, so look there too."""
        for quad in self._draft.asserted(node, None, None):
            if quad[3] == self._graph or (
                is_speaker_graph(quad[3])
                and self._draft.catalog.audience_of(quad[3]) == self._audience
            ):
                yield quad
