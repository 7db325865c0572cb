"""What a long write rests on, so that it can tell whether another commit has got in its way."""

from collections.abc import Collection, Iterable
from itertools import chain, product
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from doxa.rdf.terms import Lookup, Quad, canonical
from doxa.store.index.index import WHOLE

_slot = itemgetter(0, 1)
"""Two writes meet where both state values of one predicate for one subject."""


class Footing:
    """Sorted hashes of what it read and stated, in files. A collision only costs a try."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[NDArray[np.int64]] = []

    def add(self, read: Iterable[Lookup], stated: Iterable[Quad] = ()) -> None:
        keys = chain(read, map(_slot, stated))
        if len(hashes := np.sort(np.fromiter(map(hash, keys), np.int64))):
            np.save(file := self._folder / f"footing-{len(self._parts)}.npy", hashes)
            self._parts.append(np.load(file, mmap_mode="r"))

    def is_touched_by(self, stated: Collection[Quad], entailed: Iterable[Quad] = ()) -> bool:
        """A scan counts by its graph, so the lookup that fixes nothing is left out."""
        lookups: set[tuple[str | None, ...]] = set(map(_slot, stated))
        for s, p, o, graph in chain(stated, entailed):
            lookups.update(product((s, None), (p, None), (canonical(o), None)))
            lookups.update([(WHOLE, graph, None), (WHOLE, None, None)])
        lookups.discard((None, None, None))
        hashes = np.fromiter(map(hash, lookups), np.int64)
        nearest = (part.take(part.searchsorted(hashes), mode="clip") for part in self._parts)
        return any((found == hashes).any() for found in nearest)
