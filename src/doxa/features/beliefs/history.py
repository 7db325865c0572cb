"""List commits, and compare two moments."""

from collections.abc import Collection
from typing import NamedTuple, cast

from doxa.access.audiences import Audience
from doxa.access.graphs import CATALOG, layer_graph
from doxa.access.speakers import Tier
from doxa.errors import TooLarge
from doxa.features.beliefs.results import Commit, Difference
from doxa.features.beliefs.snapshots import find
from doxa.features.graphs.updates import unknown_graph
from doxa.rdf.terms import Term, Triple, given_iri
from doxa.reasoner.negation import Net
from doxa.store.views.entailment import entail
from doxa.store.views.history import change_between, replica_at
from doxa.store.views.reading import Reading
from doxa.store.views.replica import Replica
from doxa.store.views.results import Statement, statement
from doxa.store.views.snapshots import Snapshot


def commits(reading: Reading, before: int | None, limit: int) -> list[Commit]:
    """The latest first."""
    reading.speaker.require(Tier.AGENT, "list commits")
    last = reading.commit if before is None else min(before - 1, reading.commit)
    _check_size(reading, min(limit, last), "Lower the limit")
    found = reading.log.commits(max(last - limit, 0), last)
    return [cast(Commit, c._asdict() | {"speaker": c.speaker or None}) for c in reversed(found)]


class _Side(NamedTuple):
    commit: int
    audience: Audience
    snapshot: Snapshot | None = None

    @property
    def layers(self) -> set[Audience]:
        return set() if self.snapshot and self.snapshot.source else set(self.audience.lineage)

    def triples_outside(self, layers: set[Audience], past: Replica) -> set[Triple]:
        graphs = self.snapshot.graphs_in(past) if self.snapshot else past.view(self.audience).graphs
        own = set(graphs).difference(map(layer_graph, layers))
        return past.triples_in(own)


def diff(
    reading: Reading, start: str | None, end: str | None, graph: str | None = None
) -> Difference:
    """Without a start, what one commit did."""
    reading.speaker.require(Tier.USER, "compare snapshots")
    old, new = _sides(reading, start, end)
    if graph is None:
        net = _of_views(reading, old, new)
    else:
        net = _of_graph(reading, old.commit, new.commit, given_iri(graph, "graph"))
    _check_size(reading, len(net), "Compare closer commits, or two snapshots by SPARQL")
    added, removed = as_json(net.gained), as_json(net.lost)
    return {"from": old.commit, "to": new.commit, "added": added, "removed": removed}


def _of_graph(reading: Reading, start: int, end: int, graph: Term) -> Net:
    """What it asserts, as written. It may have been dropped since, or have had other readers."""
    reading.speaker.require(Tier.AGENT, "compare a graph's past. Compare snapshots of it")
    change = change_between(reading.log, start, end)
    net = Net(*({q[:3] for q in part if q[3] == graph} for part in (change.added, change.removed)))
    if graph == CATALOG or not (net or reading.may_read(graph)):
        raise unknown_graph(graph)
    return net


def _of_views(reading: Reading, old: _Side, new: _Side) -> Net:
    """Of the layers that both sides have, only what the commits between them changed is read."""
    common = old.layers & new.layers

    before = replica_at(reading.replica, old.commit)
    net = Net(lost=old.triples_outside(common, before))
    if common:
        change = change_between(reading.log, old.commit, new.commit)
        for layer, step in entail(before, change).layers.items():
            if layer in common:
                net.then(step)
    net.then(Net(gained=new.triples_outside(common, replica_at(reading.replica, new.commit))))
    return net


def as_json(triples: Collection[Triple]) -> list[Statement]:
    return [statement(triple) for triple in sorted(triples)]


def _sides(reading: Reading, start: str | None, end: str | None) -> tuple[_Side, _Side]:
    """A commit or a time takes the view or graph of the snapshot that it is compared with."""
    new = reading.commit if end is None else _moment(reading, end)
    old = _before(reading, new) if start is None else _moment(reading, start)
    snapshot = next((side for side in (old, new) if isinstance(side, Snapshot)), None)
    if end is None and snapshot and snapshot.source and not reading.may_read(snapshot.source):
        raise unknown_graph(snapshot.source)

    def side(moment: Snapshot | int) -> _Side:
        if isinstance(moment, Snapshot):
            return _Side(moment.commit, moment.audience, moment)
        return _Side(moment, (snapshot or reading.speaker).audience, snapshot)

    return side(old), side(new)


def _moment(reading: Reading, when: str) -> Snapshot | int:
    if not when[:1].isdigit() or reading.snapshots.named(when):
        return find(reading, when)
    reading.speaker.require(Tier.AGENT, "compare commits or times. Compare your own snapshots")
    return reading.locate(when)[0]


def _before(reading: Reading, moment: Snapshot | int) -> int:
    reading.speaker.require(Tier.AGENT, "compare commits. Name a snapshot to start from")
    return (moment.commit if isinstance(moment, Snapshot) else moment) - 1


def _check_size(reading: Reading, size: int, remedy: str) -> None:
    if size > reading.settings.max_changes:
        limit = reading.settings.cite("max_changes")
        raise TooLarge("too-large", f"There are {size} changes, too many ({limit}). {remedy}.")
