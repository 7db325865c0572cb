"""Read the RDF lists in axioms. A cell has several members once its own is equal to others."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from doxa.access.audiences import Audiences, meet_all, sees_any
from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, Triple, Triples
from doxa.rdf.vocabulary import RDF
from doxa.reasoner.rules import SAME_AS

_MANY_READINGS = 64


class ListReading(NamedTuple):
    members: list[Term]
    triples: list[Triple]


class Lists:
    def __init__(self, facts: Triples, audiences_of: Callable[[Triple], Audiences]) -> None:
        self.cells: set[Term] = set()
        """Every node that was read as a cell, in broken lists too."""
        self._facts = facts
        self._audiences_of = audiences_of
        self._read: dict[Term, list[ListReading]] = {}

    def readings(self, start: Term) -> list[ListReading]:
        """Each way through a list. Their number doubles with each member that has a second name,
        so when they are many, one name stands for all and the equality rules do the rest."""
        if start not in self._read:
            found = list(islice(self._walk(start, list), _MANY_READINGS))
            if len(found) == _MANY_READINGS:
                found = list(self._walk(start, self._without_aliases))
            self._read[start] = found
        return self._read[start]

    def _walk(
        self, start: Term, choose: Callable[[Iterator[Triple]], list[Triple]]
    ) -> Iterator[ListReading]:
        pending: list[tuple[Term, list[Triple], frozenset[Term]]] = [(start, [], frozenset())]
        while pending:
            cell, path, seen = pending.pop()
            if cell == RDF.nil:
                if path:
                    yield ListReading([member for _, _, member in path[::2]], path)
            elif cell not in seen:
                self.cells.add(cell)
                for first in choose(self._facts.match(cell, RDF.first, None)):
                    for rest in choose(self._facts.match(cell, RDF.rest, None)):
                        pending.append((rest[2], [*path, first, rest], seen | {cell}))

    def _without_aliases(self, links: Iterator[Triple]) -> list[Triple]:
        kept = sorted(links)
        for link in kept[::-1]:
            if any(self._stands_for(other, link) for other in kept if other != link):
                kept.remove(link)
        return kept

    def _stands_for(self, link: Triple, alias: Triple) -> bool:
        """Whether all who see the alias also see the link, and that their objects are equal."""
        equality = (link[2], SAME_AS, alias[2])
        if not holds(self._facts, *equality):
            return False
        both = meet_all(map(self._audiences_of, (link, equality)))
        return all(sees_any(audience, both) for audience in self._audiences_of(alias))
