"""A small change that lookups see already, and that Oxigraph has yet to be told.

A trial that is undone then writes nothing, and a commit is written once its caller has the answer.
"""

from collections.abc import Collection, Iterator
from itertools import chain, filterfalse

from doxa.rdf.terms import Quad, Term
from doxa.store.index.lookup_cache import Lookup, matching

_ROOM = 64
"""Each lookup passes over all of it."""


class Postponed:
    def __init__(self) -> None:
        self.added: dict[Quad, None] = {}
        self.removed: dict[Quad, None] = {}

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)

    @property
    def graphs(self) -> list[Term]:
        """The named graphs that it adds to."""
        return [graph for _, _, _, graph in self.added if graph]

    def has_room(self, size: int) -> bool:
        return len(self) + size <= _ROOM

    def then(self, added: Collection[Quad], removed: Collection[Quad]) -> None:
        """Take in quads that were absent and are added, and ones that were present and go."""
        sides = (removed, self.removed, self.added), (added, self.added, self.removed)
        for quads, side, opposite in sides:
            for quad in quads:
                if quad in opposite:
                    del opposite[quad]
                else:
                    side[quad] = None

    def laid_over(self, stored: Iterator[Quad], lookup: Lookup) -> Iterator[Quad]:
        """Like a scan of Oxigraph, this is not affected by later changes."""
        if self.removed and (gone := matching(self.removed, lookup)):
            stored = filterfalse(gone.__contains__, stored)
        if self.added and (new := matching(self.added, lookup)):
            return chain(sorted(new), stored)
        return stored
