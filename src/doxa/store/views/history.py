"""Move a replica through the log, and rebuild the past from the nearest state at hand."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from doxa.access.graphs import CATALOG
from doxa.store.index.index import Delta, Index
from doxa.store.log.commits import Change, led_by
from doxa.store.log.log import Log
from doxa.store.shelf import halves
from doxa.store.views.entailment import Overflow, entail
from doxa.store.views.replica import Replica

# Making a clone costs about as much as applying this many logged quads.
_CLONING = 200


def change_between(log: Log, start: int, end: int) -> Change:
    """The net change that leads from one commit to a later or earlier one. It leaves out what was
    reaffirmed, which is nearly all of a large load that replaces a graph."""
    change = log.change(min(start, end), max(start, end), reaffirmed=False)
    return change if end >= start else change.inverse()


def move(replica: Replica, commit: int) -> Delta:
    """Bring a replica to a later or earlier commit, by one net change."""
    log = replica.context.log
    change = change_between(log, replica.index.position.commit, commit)
    target = log.commit(commit)
    delta, _, program = entail(replica, change)
    position = delta.position._replace(commit=commit, hash=target.hash if target else "")
    delta = delta._replace(position=position)
    replica.apply(delta, program)
    return delta


def advance(replica: Replica, commit: int) -> Delta | None:
    """Bring a replica to a later commit. Gives no delta if that took several batches."""
    log, start = replica.context.log, replica.index.position.commit
    if log.size_between(start, commit) <= replica.settings.batch_quads:
        return move(replica, commit)
    net = Change()
    for _, _, chunk in log.chunks(start, commit):
        if chunk.part == "reaffirmed":
            continue
        net.then(Change.of([chunk]))
        # An entry that leaves the catalog may be replaced by what the same commit adds.
        if len(net) >= replica.settings.batch_quads and (
            chunk.part == "added" or not _alters_catalog(net)
        ):
            replay(replica, net)
            net = Change()
    replay(replica, net)
    target = log.commit(commit)
    assert target
    replica.index.position = replica.index.position._replace(commit=commit, hash=target.hash)
    return None


def replay(replica: Replica, change: Change) -> None:
    """Apply one batch of what has passed the gate, in pieces if it is too much at once."""
    if change.added and change.removed and not _alters_catalog(change):
        pieces = [Change(removed=change.removed), Change(added=change.added)]
    else:
        early, late = halves(led_by(CATALOG, change.added))
        try:
            divisible = bool(early and not change.removed)
            delta, _, program = entail(replica, change, divisible=divisible)
            return replica.apply(delta, program)
        except Overflow:
            pieces = [Change(set(early)), Change(set(late))]
    for piece in pieces:
        replay(replica, piece)
    return None


def _alters_catalog(change: Change) -> bool:
    return any(quad[3] == CATALOG for quad in change.removed)


def replica_at(head: Replica, commit: int, unlogged: Change | None = None) -> Replica:
    """Good until another earlier commit is asked for.

    `unlogged` is what a draft has applied to `head` beyond its commit.
    """
    if commit == head.index.position.commit and not unlogged:
        return head

    def distance(start: int) -> int:
        return head.context.log.size_between(*sorted((start, commit)))

    from_nothing, from_head = distance(0), distance(head.index.position.commit)
    past, head.past = head.past, None  # A failure halfway must not leave it in use.
    if (
        past is None
        or distance(past.index.position.commit) > min(from_nothing, from_head) + _CLONING
    ):
        _close(past)
        past = _new_past(head, from_head <= from_nothing, unlogged)
    try:
        if past.index.position.commit < commit:
            advance(past, commit)
        elif past.index.position.commit > commit:
            move(past, commit)
    except BaseException:
        _close(past)
        raise
    head.past = past
    return past


@contextmanager
def borrowed_past(head: Replica, commit: int) -> Iterator[Replica]:
    """The replica at an earlier commit, for the caller to `move`."""
    past, head.past = replica_at(head, commit), None
    assert past is not head
    try:
        yield past
    except BaseException:
        _close(past)
        raise
    head.past = past


class Checkpoint:
    """A replica as it stands now, whatever becomes of it. It costs little until it is read."""

    def __init__(self, head: Replica) -> None:
        self._path, self._context = _new_path(head), head.context
        self._opened: Replica | None = None
        head.index.clone(self._path)

    @property
    def replica(self) -> Replica:
        self._opened = self._opened or Replica(Index(self._path), self._context)
        return self._opened

    def close(self) -> None:
        _close(self._opened)
        shutil.rmtree(self._path, ignore_errors=True)


def _new_path(head: Replica) -> Path:
    """An unfinished iterator keeps a closed store's lock until it is freed, so none is reused."""
    return head.index.path.with_name(f"past-{uuid.uuid4().hex}")


def _new_past(head: Replica, from_head: bool, unlogged: Change | None) -> Replica:
    path = _new_path(head)
    if from_head:
        head.index.clone(path)
    past = Replica(Index(path), head.context)
    if from_head and unlogged:
        delta, _, program = entail(past, unlogged.inverse())
        past.apply(delta, program)
    return past


def _close(replica: Replica | None) -> None:
    """The past has a past of its own when a query there has read an earlier snapshot."""
    while replica:
        replica.index.close()
        shutil.rmtree(replica.index.path, ignore_errors=True)
        replica = replica.past
