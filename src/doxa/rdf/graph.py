"""A small set of triples in memory, for ontologies, shapes and actions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from doxa.rdf.terms import Term, Triple, Triples, canonical, is_typed
from doxa.rdf.vocabulary import RDF

T = TypeVar("T")
_ByTerm: TypeAlias = dict[Term, dict[Triple, None]]


class Graph:
    """Keeps the order in which triples were added, and literals as they were written."""

    def __init__(self, triples: Iterable[Triple] = ()) -> None:
        self._triples: dict[Triple, None] = {}
        self._holding: tuple[_ByTerm, ...] = defaultdict(dict), defaultdict(dict), defaultdict(dict)
        for triple in triples:
            self.add(triple)

    def add(self, triple: Triple) -> None:
        self._triples[triple] = None
        for index, term in zip(self._holding, triple, strict=True):
            index[term][triple] = None

    def discard(self, triple: Triple) -> None:
        if triple in self._triples:
            del self._triples[triple]
            for index, term in zip(self._holding, triple, strict=True):
                del index[term][triple]

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        candidates = self._triples
        for index, term in zip(self._holding, (s, p, o), strict=True):
            if term is not None and len(holding := index.get(term, {})) < len(candidates):
                candidates = holding
        return iter(
            [t for t in candidates if s in (None, t[0]) and p in (None, t[1]) and o in (None, t[2])]
        )

    def __contains__(self, triple: object) -> bool:
        return triple in self._triples

    def __iter__(self) -> Iterator[Triple]:
        return iter(self._triples)

    def __len__(self) -> int:
        return len(self._triples)


class Distinct:
    """Some triples as a query sees them: `19.90` and `19.9` are one term, and come once."""

    def __init__(self, triples: Triples) -> None:
        self._triples = triples

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        seen = set[Triple]()
        for triple in self._triples.match(s, p, o):
            if is_typed(triple[2]):
                if (stored := (triple[0], triple[1], canonical(triple[2]))) in seen:
                    continue
                seen.add(stored)
            yield triple


class Overlay(Graph):
    """Triples to lay over a view. Like the view, it finds a literal however that is written."""

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if not (o and is_typed(o)):
            return super().match(s, p, o)
        return (t for t in super().match(s, p, None) if canonical(t[2]) == canonical(o))


def objects(triples: Triples, s: Term | None, p: Term) -> list[Term]:
    return [o for _, _, o in triples.match(s, p, None)]


def subjects(triples: Triples, p: Term, o: Term | None) -> list[Term]:
    return [s for s, _, _ in triples.match(None, p, o)]


def value(triples: Triples, s: Term, p: Term) -> Term | None:
    """The one object of `s` and `p`, or the least of several."""
    return min(objects(triples, s, p), default=None)


def holds(triples: Triples, s: Term | None, p: Term | None, o: Term | None) -> bool:
    return next(triples.match(s, p, o), None) is not None


def members(triples: Triples, head: Term) -> list[Term]:
    """The members of an RDF list, as far as it is well formed."""
    cells: dict[Term, Term] = {}
    cell: Term | None = head
    while cell and cell not in cells and (first := value(triples, cell, RDF.first)):
        cells[cell] = first
        cell = value(triples, cell, RDF.rest)
    return list(cells.values())


def reachable(starts: Iterable[T], step: Callable[[T], Iterable[T]]) -> list[T]:
    """These, and all that steps lead to from them: each once, and the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for here in found:
        found += (new := [there for there in dict.fromkeys(step(here)) if there not in seen])
        seen.update(new)
    return found
