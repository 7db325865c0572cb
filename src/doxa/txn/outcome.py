"""What the writer hands back for the server to log and publish."""

import pickle
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from doxa.errors import DoxaError
from doxa.store.index.index import Delta, Position
from doxa.store.log.commits import Entry
from doxa.store.views.replica import Replica
from doxa.store.workers.children import Child
from doxa.txn.draft import Draft

UNCOMPACTED = "uncompacted"
"""A file in an index that has been written in bulk since it was last compacted."""


class PickledDelta(NamedTuple):
    """A small delta, pickled once for the index and all the readers."""

    delta: bytes
    size: int
    start: Position
    end: Position


@dataclass(frozen=True)
class Outcome:
    result: Any
    refusal: DoxaError | None
    entry: Entry
    update: PickledDelta | Path | None
    """How the index follows: by a delta, or by a staged clone that takes its place."""
    dirty: bool = False
    timings: dict[str, float] = field(default_factory=dict)
    successor: tuple[Child, Delta] | None = None
    """A reader that has been started for the staged clone, and what it still lacks."""


def conclude(draft: Draft, result: Any = None, refusal: DoxaError | None = None) -> Outcome:
    with draft.timing("commit"):
        entry = draft.seal()
        delta = None if draft.is_large else draft.delta
        update = package(draft.replica, draft.start, delta) if entry.commit else None
    return Outcome(result, refusal, entry, update, draft.dirty, dict(draft.timings))


def package(replica: Replica, start: Position, delta: Delta | None) -> PickledDelta | Path:
    """For a delta that the replica has applied. None is one that was too large to keep."""
    if delta is not None and not delta.is_large:
        return PickledDelta(pickle.dumps(delta), delta.size, start, delta.position)
    staged = stage_clone(replica)
    (staged / UNCOMPACTED).touch()
    return staged


def stage_clone(replica: Replica) -> Path:
    """In the child's own folder, so that it goes with the child unless it is taken first."""
    staged = replica.context.home / f"staged-{uuid.uuid4().hex}"
    replica.index.clone(staged)
    return staged
