"""Triples with their audiences: as stored, and as a write would leave them."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Protocol

from doxa.access.audiences import Audience, Audiences, meet_all, sees_any, widest
from doxa.rdf.graph import Graph
from doxa.rdf.terms import Term, Triple, Triples
from doxa.reasoner.rules import Derivation

Lookup = tuple[Term | None, Term | None, Term | None]


class Facts(Triples, Protocol):
    """Every triple that holds in any view."""

    def audiences(self, triple: Triple) -> Audiences:
        """The widest audiences for which a triple holds."""


class StoredFacts(Facts, Protocol):
    def asserted(self, triple: Triple) -> Audiences:
        """The audiences of the graphs that assert a triple."""


def audiences_of(derivation: Derivation, facts: Facts) -> Audiences:
    return meet_all([derivation.rule.audiences, *map(facts.audiences, derivation.premises)])


class Scans:
    """Remembers each scan that was read to its end. One left half read costs only that half."""

    def __init__(self, scan: Callable[[Lookup], Iterator[Triple]]) -> None:
        self._scan = scan
        self.complete: dict[Lookup, list[Triple]] = {}

    def __getitem__(self, lookup: Lookup) -> Iterator[Triple]:
        found = self.complete.get(lookup)
        return self._read(lookup) if found is None else iter(found)

    def _read(self, lookup: Lookup) -> Iterator[Triple]:
        found = []
        for triple in self._scan(lookup):
            found.append(triple)
            yield triple
        self.complete[lookup] = found


class Overlay:
    """Stored facts, less what a write retracted, plus what it has added so far."""

    def __init__(self, stored: Facts, remaining: Mapping[Triple, Audiences]) -> None:
        self.changed = dict(remaining)
        self._stored = stored
        self._added = Graph()
        gone = {triple for triple, audiences in remaining.items() if not audiences}
        self._surviving = Scans(lambda lookup: (t for t in stored.match(*lookup) if t not in gone))

    def audiences(self, triple: Triple) -> Audiences:
        found = self.changed.get(triple)
        return self._stored.audiences(triple) if found is None else found

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if s and p and o:
            return iter([(s, p, o)] if self.audiences((s, p, o)) else [])
        return chain(self._surviving[s, p, o], self._added.match(s, p, o))

    def add(self, triple: Triple, audience: Audience) -> bool:
        """Returns whether anyone sees the triple who did not before."""
        before = self.audiences(triple)
        if sees_any(audience, before):
            return False
        if not before:
            self._added.add(triple)
        self.changed[triple] = widest([*before, audience])
        return True
