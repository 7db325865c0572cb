"""A view as one check sees it: with look-ups remembered, or as it was before a change."""

from collections.abc import Collection, Iterator
from itertools import chain

from doxa.rdf.graph import Overlay, objects
from doxa.rdf.paths import Repeat, Step, follow, inverse
from doxa.rdf.terms import Term, Triple, Triples, canonical, is_literal
from doxa.rdf.vocabulary import OWL, RDF, RDFS
from doxa.sparql.evaluator.totals import Sum, Total, Totalling

SUPERCLASSES = Repeat(Step(RDFS.subClassOf), "*")
SUBCLASSES = inverse(SUPERCLASSES)

_LOOKUPS_KEPT = 8192


class CachedView(Totalling):
    """Asks an unchanging view only once for what it says of a subject, or for superclasses."""

    def __init__(self, view: Triples) -> None:
        self._view = view
        self._about: dict[tuple[Term, Term | None, Term | None], list[Triple]] = {}
        self._superclasses: dict[Term, set[Term]] = {}

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if p == RDFS.subClassOf and s in (None, OWL.Nothing):
            # A member of owl:Nothing is a clash, and not an instance of every class.
            return (triple for triple in self._view.match(s, p, o) if triple[0] != OWL.Nothing)
        if s is None:
            return self._view.match(s, p, o)
        if (found := self._about.get((s, p, o))) is None:
            if len(self._about) >= _LOOKUPS_KEPT:
                self._about.clear()
            found = self._about[s, p, o] = [] if is_literal(s) else list(self._view.match(s, p, o))
        return iter(found)

    def superclasses(self, kind: Term) -> set[Term]:
        if kind not in self._superclasses:
            self._superclasses[kind] = follow(self, [kind], SUPERCLASSES)
        return self._superclasses[kind]

    def total(self, wanted: Sum) -> Total | None:
        return self._view.total(wanted) if isinstance(self._view, Totalling) else None

    def classes(self, node: Term) -> set[Term]:
        return {
            above for kind in objects(self, node, RDF.type) for above in self.superclasses(kind)
        }


class PatchedView:
    """A view with some triples taken out, however their literals are written, and some put in."""

    def __init__(self, view: Triples, without: Collection[Triple], plus: Collection[Triple]):
        self._view = view
        self._without = {(s, p, canonical(o)) for s, p, o in without}
        self._plus = Overlay(plus)

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        kept = self._view.match(s, p, o)
        if self._without:
            kept = (t for t in kept if (t[0], t[1], canonical(t[2])) not in self._without)
        return chain(kept, self._plus.match(s, p, o))
