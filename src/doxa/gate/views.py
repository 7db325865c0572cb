"""A view as one check sees it: with look-ups remembered, or as it was before a change."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import chain

from doxa.gate.paths import Repeat, Step, follow, inverse
from doxa.gate.totals import Sum, Total, Totalling
from doxa.rdf.graph import Graph, objects
from doxa.rdf.terms import Term, Triple, Triples, canonical, is_literal
from doxa.rdf.vocabulary import RDF, RDFS

SUPERCLASSES = Repeat(Step(RDFS.subClassOf), "*")
SUBCLASSES = inverse(SUPERCLASSES)


class Remembered(Totalling):
    """Asks an unchanging view only once for what it says of a subject, or for a class's kin."""

    def __init__(self, view: Triples) -> None:
        self._view = view
        self._about = lru_cache(maxsize=8192)(lambda s, p, o: tuple(view.match(s, p, o)))
        self.superclasses = cache(lambda kind: follow(view, [kind], SUPERCLASSES))
        self.subclasses = cache(lambda kind: follow(view, [kind], SUBCLASSES))

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if s is None:
            return self._view.match(s, p, o)
        return iter(() if is_literal(s) else self._about(s, p, o))

    def total(self, wanted: Sum) -> Total | None:
        return self._view.total(wanted) if isinstance(self._view, Totalling) else None

    def classes(self, node: Term) -> set[Term]:
        return {
            above for kind in objects(self, node, RDF.type) for above in self.superclasses(kind)
        }

    def instances(self, kind: Term) -> Iterator[Term]:
        for below in self.subclasses(kind):
            yield from (s for s, _, _ in self.match(None, RDF.type, below))


class Amended:
    """A view with some triples taken out, however their literals are written, and some put in."""

    def __init__(self, view: Triples, without: Collection[Triple], plus: Collection[Triple]):
        self._view = view
        self._without = {(s, p, canonical(o)) for s, p, o in without}
        self._plus = Graph(plus)

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        kept = self._view.match(s, p, o)
        if self._without:
            kept = (t for t in kept if (t[0], t[1], canonical(t[2])) not in self._without)
        return chain(kept, self._plus.match(s, p, o))
