"""The part of a write that a reader does: what it hands on, and how to tell that it still holds."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import product
from typing import Any

from doxa.access.graphs import CATALOG
from doxa.access.speakers import Speaker
from doxa.errors import Conflict
from doxa.rdf.terms import Lookup, Quad
from doxa.rdf.vocabulary import DOXA
from doxa.store.index.index import Delta
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft

ANYTHING: Lookup = (None, None, None)


class Stale(Conflict):
    """What a plan rests on has changed. The session tries again, so no caller sees this."""

    def __init__(
        self, code: str = "stale", detail: str = "What the write read has changed."
    ) -> None:
        super().__init__(code, detail)


@dataclass(frozen=True)
class Plan:
    """What a rehearsal leaves for the writer."""

    job: Callable[[Draft], Any]
    reads: frozenset[Lookup] = frozenset()
    """The job is good only while no commit since the rehearsal bears on these."""
    afresh: Callable[[Draft], Any] | None = None
    """The whole write, for the writer to do where other commits keep overtaking the rehearsal."""

    def packed(self) -> "Plan":
        """The server only passes the job on. To unpickle a large one would stall its threads."""
        return replace(self, job=partial(_run_packed, pickle.dumps(self.job)))


def _run_packed(job: bytes, draft: Draft) -> Any:
    return pickle.loads(job)(draft)


def bearing_on(reads: frozenset[Lookup], delta: Delta) -> tuple[set[Quad], set[Quad]]:
    """What a delta adds and removes that could alter these lookups, in anyone's view.

    A change of packs or of a graph's audience bears on all. A new graph does only by its quads.
    """

    def matching(quads: Iterable[Quad]) -> set[Quad]:
        return {
            (s, p, o, graph)
            for s, p, o, graph in quads
            if p == DOXA.packDigest
            or not reads.isdisjoint(product((s, None), (p, None), (o, None)))
        }

    return matching(delta.added), matching(delta.removed) | {
        quad for quad in delta.removed if quad[3] == CATALOG
    }


class _Trial(Draft):
    def undo(self, keep_clone: bool = True) -> None:
        """Nothing replaces a reader whose clone is left with a large change."""
        super().undo(keep_clone=True)


@contextmanager
def trial(
    replica: Replica, speaker: Speaker, now: datetime, logged: datetime | None = None
) -> Iterator[Draft]:
    """A draft that is undone afterwards, so that a reader may have one too."""
    draft = _Trial(replica, speaker, now, logged)
    try:
        yield draft
    finally:
        draft.undo()
