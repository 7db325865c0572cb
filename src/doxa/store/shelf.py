"""Put on disk what a long job has no room for in memory."""

import pickle
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar, cast

from doxa.rdf.terms import Quad

T = TypeVar("T")


class Shelf(Generic[T]):
    """A list in a file, which is made when it is first needed. Another process can read it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"shelf-{uuid.uuid4().hex}"
        self._offsets: list[int] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[T]:
        return self._read(self._offsets)

    def backwards(self) -> Iterator[T]:
        return self._read(self._offsets[::-1])

    def append(self, item: T) -> None:
        with self._path.open("ab") as file:
            self._offsets.append(file.tell())
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)

    def clear(self) -> None:
        if self._offsets:
            self._path.unlink()
        self._offsets = []

    def _read(self, offsets: list[int]) -> Iterator[T]:
        """The file stays open, since a store that closes removes it while a load is logged."""
        if offsets:
            with self._path.open("rb") as file:
                for offset in offsets:
                    file.seek(offset)
                    yield cast(T, pickle.load(file))


class Pile:
    """Any number of quads, of which one batch at most is in memory."""

    def __init__(self, folder: Path, batch: int) -> None:
        self._folder, self._batch = folder, batch
        self._full = Shelf[list[Quad]](folder)
        self._last: list[Quad] = []

    def __len__(self) -> int:
        return len(self._full) * self._batch + len(self._last)

    def extend(self, quads: Iterable[Quad]) -> None:
        self._last += quads
        while len(self._last) > self._batch:
            self._full.append(self._last[: self._batch])
            self._last = self._last[self._batch :]

    @property
    def batch_count(self) -> int:
        return len(self._full) + bool(self._last)

    def batches(self) -> Iterator[list[Quad]]:
        yield from self._full
        if self._last:
            yield self._last

    def by_subject(self, count: int) -> Iterator[list[Quad]]:
        """In this many batches. A subject is in just one, and in the same one for every pile."""
        parts = [Shelf[list[Quad]](self._folder) for _ in range(count)]
        for batch in self.batches():
            shares: dict[int, list[Quad]] = {}
            for quad in batch:
                shares.setdefault(hash(quad[0]) % count, []).append(quad)
            for number, share in shares.items():
                parts[number].append(share)
        for part in parts:
            yield [quad for share in part for quad in share]
            part.clear()


def halves(quads: Iterable[Quad]) -> tuple[list[Quad], list[Quad]]:
    """Each has all the quads of its subjects, so the first is empty if there is just one."""
    quads = list(quads)
    subjects = list(dict.fromkeys(quad[0] for quad in quads))
    early = set(subjects[: len(subjects) // 2])
    return [q for q in quads if q[0] in early], [q for q in quads if q[0] not in early]
