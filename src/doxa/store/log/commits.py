"""What the log holds: commits, and records that are not RDF. This is the stored format."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from itertools import chain
from typing import Any, NamedTuple, Self, TypeVar

from doxa.rdf.terms import Quad, Term, from_nquads, to_nquads

Row = TypeVar("Row")

PARTS = ("removed", "added", "reaffirmed")
_CHUNK_QUADS = 50_000
_CHUNK_BYTES = 16_000_000
"""A chunk ends with the quad that passes this, so that it fits a row and a reader's memory."""


class Chunk(NamedTuple):
    """Some of one part of a change, as N-Quads compressed by zlib."""

    part: str
    data: bytes

    def quads(self) -> Iterator[Quad]:
        return from_nquads(zlib.decompress(self.data).decode())


@dataclass
class Change:
    """A net change to the asserted quads, with literals as written."""

    added: set[Quad] = field(default_factory=set)
    removed: set[Quad] = field(default_factory=set)
    reaffirmed: set[Quad] = field(default_factory=set)
    """Asserted again while they already stood."""

    def __len__(self) -> int:
        return len(self.added) + len(self.removed) + len(self.reaffirmed)

    def then(self, later: "Change") -> None:
        """Fold in the change that came next."""
        restored, cancelled = later.added & self.removed, later.removed & self.added
        self.added -= cancelled
        self.added |= later.added - restored
        self.removed -= restored
        self.removed |= later.removed - cancelled
        self.reaffirmed -= later.removed
        self.reaffirmed |= (later.reaffirmed - self.added) | restored

    def inverse(self) -> "Change":
        return Change(added=self.removed, removed=self.added)

    def chunks(self, first: Term | None = None) -> list[Chunk]:
        """In each part, the quads of the graph `first` lead."""
        pieces = [
            (part, quads[start : start + _CHUNK_QUADS])
            for part in PARTS
            if (quads := led_by(first, getattr(self, part)))
            for start in range(0, len(quads), _CHUNK_QUADS)
        ]
        if len(self) <= _CHUNK_QUADS:
            return list(chain(*map(_compressed, pieces)))
        with ThreadPoolExecutor(2) as threads:
            return list(chain(*threads.map(_compressed, pieces)))

    @classmethod
    def of(cls, chunks: Iterable[Chunk]) -> Self:
        change = cls()
        for chunk in chunks:
            getattr(change, chunk.part).update(chunk.quads())
        return change


def _compressed(piece: tuple[str, list[Quad]]) -> list[Chunk]:
    part, quads = piece
    lines = BytesIO(to_nquads(quads).encode())
    texts = iter(lambda: lines.read(_CHUNK_BYTES) + lines.readline(), b"")
    return [Chunk(part, zlib.compress(text, level=1)) for text in texts]


def in_memory_order(quads: Iterable[Row]) -> list[Row]:
    """Roughly the order in which they were read. A pass over a million quads in a set's own order
    misses the processor's caches at every step, and takes several times as long."""
    return sorted(quads, key=id)


def led_by(graph: Term | None, quads: Iterable[Quad]) -> list[Quad]:
    """A replay in batches should meet a graph's entry in the catalog before its quads."""
    return sorted(in_memory_order(quads), key=lambda quad: quad[3] != graph)


class Commit(NamedTuple):
    number: int
    hash: str
    """Covers the previous commit's hash, and this one's number, time, speaker and chunks."""
    time: str
    speaker: str
    """Empty for the operator."""
    added: int
    removed: int
    reaffirmed: int

    @property
    def size(self) -> int:
        return self.added + self.removed


def seal(previous: str, number: int, time: str, speaker: str, chunks: Iterable[Chunk]) -> str:
    digest = hashlib.sha256(json.dumps([previous, number, time, speaker]).encode())
    for part, data in chunks:
        digest.update(f"{part}:{len(data)}:".encode())
        digest.update(data)
    return digest.hexdigest()


class Record(NamedTuple):
    """A pack, token, verdict or the like. Writing one replaces any of its kind and key."""

    kind: str
    key: str
    body: Any
    """JSON. None deletes the record."""
    speaker: str = ""
    time: str = ""


class Rewrite(NamedTuple):
    """What an erasure puts in the place of earlier rows."""

    commits: list[Commit]
    """All from the first that changes."""
    chunks: list[tuple[int, int, Chunk]]
    """Each after its commit's number and its position there."""


class Entry(NamedTuple):
    """What one write appends, whole or not at all. A refused action has only records."""

    commit: Commit | None
    chunks: Iterable[Chunk]
    records: list[Record]
    rewrite: Rewrite | None = None


def timestamp(moment: datetime) -> str:
    """A time in the log's form, which sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
