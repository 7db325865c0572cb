"""Move a replica through the log, and rebuild the past from the nearest state at hand."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from doxa.store.index.index import Delta, Index
from doxa.store.log.commits import Change
from doxa.store.log.log import Log
from doxa.store.views.entailment import entail
from doxa.store.views.replica import Replica

# Making a clone costs about as much as applying this many logged quads.
_CLONING = 200


def change_between(log: Log, start: int, end: int) -> Change:
    """The net change that leads from one commit to a later or earlier one."""
    return log.change(start, end) if end >= start else log.change(end, start).inverse()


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
        if past.index.position.commit != commit:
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


def _new_past(head: Replica, from_head: bool, unlogged: Change | None) -> Replica:
    # A new path each time: an unfinished iterator keeps a closed store's lock until it is freed.
    path = head.index.path.with_name(f"past-{uuid.uuid4().hex}")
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
