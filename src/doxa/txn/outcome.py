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
from doxa.txn.draft import Draft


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


def conclude(draft: Draft, result: Any = None, refusal: DoxaError | None = None) -> Outcome:
    with draft.timing("commit"):
        entry = draft.seal()
        update = package(draft.replica, draft.start, draft.delta) if entry.commit else None
    return Outcome(result, refusal, entry, update, draft.dirty, dict(draft.timings))


def package(replica: Replica, start: Position, delta: Delta) -> PickledDelta | Path:
    """For a delta that the replica has applied."""
    if not delta.is_large:
        return PickledDelta(pickle.dumps(delta), delta.size, start, delta.position)
    staged = replica.context.home.parent / f"staged-{uuid.uuid4().hex}"
    replica.index.clone(staged)
    return staged
