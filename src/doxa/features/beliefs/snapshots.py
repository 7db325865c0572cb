"""Take, list and delete snapshots. None of these makes a commit or copies a triple."""

from dataclasses import replace

from doxa.access.graphs import home_graph
from doxa.access.speakers import Tier
from doxa.errors import Conflict, Invalid, NotFound
from doxa.features.beliefs import results
from doxa.features.graphs.updates import unknown_graph
from doxa.rdf.terms import given_iri, text_of
from doxa.store.views.reading import Reading
from doxa.store.views.snapshots import NAME, Snapshot, is_snapshot_graph
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure


def take(draft: Draft, name: str, source: str | None) -> results.Snapshot:
    speaker, graph = draft.speaker, None if source is None else given_iri(source, "graph")
    speaker.require(Tier.USER, "take a snapshot")
    _check_name(draft, name)
    if graph and is_snapshot_graph(graph):
        raise Invalid("bad-snapshot", f"{graph} is a snapshot already. Name another graph.")
    if graph and graph != home_graph(speaker) and not draft.has_graph(graph):
        raise unknown_graph(graph)
    if draft.snapshots.named(name):
        raise Conflict(
            "snapshot-exists", f"You have a snapshot {name!r}. Delete it, or choose another name."
        )
    if len(draft.snapshots.all(speaker.id)) >= draft.settings.max_snapshots:
        raise Conflict(
            "snapshot-quota",
            f"You have all the snapshots that one speaker may "
            f"({draft.settings.cite('max_snapshots')}). Delete one.",
        )
    draft.replica.view(speaker.audience)  # Refuses while their beliefs are set aside.
    view = speaker.audience.circle, draft.people.bearer(speaker.id).created
    snapshot = Snapshot(speaker.id, name, draft.stamp, draft.commit, *view, graph)
    draft.keep(snapshot.record)
    return _describe(snapshot)


def listing(reading: Reading, speaker: str | None) -> list[results.Snapshot]:
    owner = reading.people.meant_by(reading.speaker, speaker, "list the snapshots")
    return [_describe(snapshot) for snapshot in reading.snapshots.all(owner.id)]


def delete(draft: Draft, name: str) -> None:
    draft.speaker.require(Tier.USER, "delete a snapshot")
    snapshot = find(draft, name)
    if snapshot.speaker != draft.speaker.id:
        draft.speaker.require(Tier.ADMIN, "delete another speaker's snapshot")
    draft.keep(snapshot.record._replace(body=None))


def erase_snapshots(draft: Draft, erasure: Erasure) -> None:
    """Others are read from the log, so they need only follow a graph that is renamed."""
    for snapshot in draft.snapshots.all():
        if snapshot.speaker in erasure.people or erasure.covers(snapshot.source or snapshot.graph):
            erasure.remove(snapshot.record)
        elif snapshot.source:
            followed = replace(snapshot, source=erasure.renamed(snapshot.source))
            erasure.replace(snapshot.record, followed.record.body)


def find(reading: Reading, name: str) -> Snapshot:
    if (snapshot := reading.snapshots.named(name)) is None:
        raise NotFound(
            "unknown-snapshot", f"You have no snapshot {name!r}. GET /snapshots lists yours."
        )
    return snapshot


def _check_name(draft: Draft, name: str) -> None:
    if not NAME.fullmatch(name) or name.isdigit():
        raise Invalid(
            "bad-snapshot",
            f"Name the snapshot {name[:80]!r} with letters, digits, '_', '.' and '-'. "
            "Digits alone would read as a commit's number.",
        )
    if len(name) > draft.settings.max_snapshot_name:
        limit = draft.settings.cite("max_snapshot_name")
        raise Invalid("bad-snapshot", f"The snapshot's name is too long ({limit}). Shorten it.")


def _describe(snapshot: Snapshot) -> results.Snapshot:
    return {
        "name": snapshot.name,
        "graph": text_of(snapshot.graph),
        "commit": snapshot.commit,
        "time": snapshot.time,
        "source": snapshot.source and text_of(snapshot.source),
    }
