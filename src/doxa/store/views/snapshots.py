"""Snapshots: a record of a commit and a view, which is read from the store as it then was.

To join one with other graphs, a child copies the predicates in question into its own clone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from doxa.access.audiences import Audience
from doxa.access.speakers import Speaker
from doxa.rdf.formats.results import Result
from doxa.rdf.terms import Quad, Term
from doxa.sparql import Query
from doxa.store.log.commits import Change, Record
from doxa.store.views.history import replica_at
from doxa.store.views.replica import Replica

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")

_KIND = "snapshot"
_PREFIX = "<urn:doxa:snapshot:"


def snapshot_graph(speaker: str, name: str) -> Term:
    return f"{_PREFIX}{speaker}:{name}>"


def is_snapshot_graph(graph: Term) -> bool:
    return graph.startswith(_PREFIX)


@dataclass(frozen=True)
class Snapshot:
    speaker: str
    name: str
    time: str
    commit: int
    circle: str
    """With the speaker, names the view that they had."""
    registered: str
    """When the speaker's Person was made, so that a newcomer with that id inherits nothing."""
    source: Term | None = None
    """The one graph that is frozen, if not the whole view."""

    @classmethod
    def of(cls, record: Record) -> Self:
        speaker, _, name = record.key.partition(":")
        return cls(speaker, name, record.time, **record.body)

    @property
    def record(self) -> Record:
        body = {k: getattr(self, k) for k in ("commit", "circle", "registered", "source")}
        return Record(_KIND, f"{self.speaker}:{self.name}", body, self.speaker, self.time)

    @property
    def graph(self) -> Term:
        return snapshot_graph(self.speaker, self.name)

    @property
    def audience(self) -> Audience:
        return Audience(self.circle, self.speaker)

    def graphs_in(self, past: Replica) -> list[Term]:
        """The graphs of the index that hold its triples, at its commit. No two overlap."""
        return [self.source] if self.source else past.view(self.audience).graphs


class Snapshots:
    """The snapshots that one speaker may read, of those taken by a replica's commit."""

    def __init__(self, replica: Replica, speaker: Speaker, unlogged: Change) -> None:
        self._replica = replica
        self._speaker = speaker
        self._unlogged = unlogged
        self._log = replica.context.log

    def all(self, owner: str | None = None) -> list[Snapshot]:
        """The earliest first."""
        if owner is None and not self._speaker.is_staff:
            owner = self._speaker.id
        found = map(Snapshot.of, reversed(self._log.records(_KIND, owner)))
        return list(filter(self._may_read, found))

    def of_graph(self, graph: Term) -> Snapshot | None:
        snapshot = self._recorded(graph) if is_snapshot_graph(graph) else None
        return snapshot if snapshot and self._may_read(snapshot) else None

    def named(self, name: str) -> Snapshot | None:
        """The speaker's own by its name, or anyone's as `speaker:name` or by its graph."""
        name = name.removeprefix("<").removesuffix(">").removeprefix(_PREFIX[1:])
        owner, colon, name = name.rpartition(":")
        if not (NAME.fullmatch(name) and owner.isprintable()):
            return None
        return self.of_graph(snapshot_graph(owner if colon else self._speaker.id, name))

    def quads(
        self, snapshot: Snapshot, s: Term | None, p: Term | None, o: Term | None
    ) -> Iterator[Quad]:
        past, name = self._past(snapshot), snapshot.graph
        for graph in snapshot.graphs_in(past):
            yield from ((*quad[:3], name) for quad in past.index.quads(s, p, o, graph))

    def query(self, snapshot: Snapshot, query: Query) -> Result:
        """Run a query on one snapshot alone, which needs no copy of it."""
        past = self._past(snapshot)
        return past.index.query(query, snapshot.graphs_in(past), [])

    def fill(self, snapshots: list[Snapshot], predicates: frozenset[Term] | None) -> None:
        """Make sure that their graphs hold these predicates, or for None all."""
        replica = self._replica
        for snapshot in sorted(snapshots, key=lambda snapshot: -snapshot.commit):
            record, held = replica.snapshots.get(snapshot.graph, (None, frozenset[Term]()))
            if record != snapshot.record:
                self._drop_deleted()
                held = frozenset()
            elif held is None or (predicates is not None and predicates <= held):
                continue
            missing = None if predicates is None else predicates - held
            replica.index.add(
                [
                    quad
                    for predicate in ([None] if missing is None else missing)
                    for quad in self.quads(snapshot, None, predicate, None)
                ]
            )
            replica.merged_graphs.forget()
            replica.snapshots[snapshot.graph] = (
                snapshot.record,
                None if missing is None else held | missing,
            )

    def _past(self, snapshot: Snapshot) -> Replica:
        return replica_at(self._replica, snapshot.commit, self._unlogged)

    def _drop_deleted(self) -> None:
        """That includes one whose name has been taken again."""
        for graph, (record, _) in list(self._replica.snapshots.items()):
            if (standing := self._recorded(graph)) is None or standing.record != record:
                del self._replica.snapshots[graph]
                self._replica.index.drop(graph)

    def _recorded(self, graph: Term) -> Snapshot | None:
        record = self._log.record(_KIND, graph[len(_PREFIX) : -1])
        return Snapshot.of(record) if record else None

    def _may_read(self, snapshot: Snapshot) -> bool:
        """One who is no longer staff loses what they froze as staff."""
        speaker = self._speaker
        return snapshot.commit <= self._replica.index.position.commit and (
            speaker.is_staff
            or (
                snapshot.audience == speaker.audience
                and snapshot.registered == self._replica.people.bearer(speaker.id).created
            )
        )
