"""What a long write rests on, so that it can tell whether another commit has got in its way."""

from collections.abc import Collection, Iterable
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from doxa.rdf.terms import Lookup, Quad, canonical
from doxa.store.index.index import WHOLE


class Footing:
    """Lookups as sorted hashes, in files. Two that collide can only make a write start again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[NDArray[np.int64]] = []

    def add(self, lookups: Iterable[Lookup]) -> None:
        if len(hashes := np.sort(np.fromiter(map(hash, lookups), np.int64))):
            np.save(file := self._folder / f"footing-{len(self._parts)}.npy", hashes)
            self._parts.append(np.load(file, mmap_mode="r"))

    def is_touched_by(self, quads: Collection[Quad]) -> bool:
        """A scan counts by its graph, so the lookup that fixes nothing is left out."""
        lookups: set[Lookup] = {(WHOLE, None, None)} if quads else set()
        for s, p, o, graph in quads:
            lookups.update(product((s, None), (p, None), (canonical(o), None)))
            lookups.add((WHOLE, graph, None))
        lookups.discard((None, None, None))
        hashes = np.fromiter(map(hash, lookups), np.int64)
        nearest = (part.take(part.searchsorted(hashes), mode="clip") for part in self._parts)
        return any((found == hashes).any() for found in nearest)
