"""Notice when removed quads have piled up where they slow lookups.

RocksDB keeps a tombstone for each, and a lookup steps over all those in its range. So a balance or
a counter gets slower with every change. After a flush it compacts them away, in the background.
"""

import math
from collections import Counter
from collections.abc import Collection
from operator import itemgetter

from doxa.rdf.terms import Quad

_RANGES = itemgetter(0, 1, 3), itemgetter(1, 2, 3)
_LEAST = 500
_RANGES_KEPT = 20_000


class Tombstones:
    def __init__(self) -> None:
        self._counts = Counter[tuple[str, ...]]()

    def pile_up(self, removed: Collection[Quad], size: int) -> bool:
        """Count some more, and say whether a store of this size is due for a flush.

        A pile's cost so far grows with its square, and a compaction's with the size of the store.
        """
        ranges = [range_of(quad) for range_of in _RANGES for quad in removed]
        self._counts.update(ranges)
        highest = max(map(self._counts.__getitem__, ranges), default=0)
        is_due = highest > max(_LEAST, 2 * math.isqrt(size))
        if is_due or len(self._counts) > _RANGES_KEPT:
            self._counts.clear()
        return is_due
