"""Which focus nodes of which shapes a change can affect.

The contract is one-sided. If a shape's results for a focus node differ between the view before a
change and the view after it, that pair is selected. A selected pair may well be unaffected.

It holds because judging a node is a series of look-ups in the view. If the results differ, some
look-up is the first to give another answer, and so it matches a triple of the delta. Each look-up
that a shape can make is listed as a `Read`, with the route from the focus node to the node that it
asks about. Following that route backward from the changed triple finds the focus node.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from operator import itemgetter

from doxa.rdf.graph import objects
from doxa.rdf.paths import HERE, Path, follow, inverse
from doxa.rdf.terms import Term, Triple, canonical, is_typed
from doxa.rdf.vocabulary import RDF, RDFS, SH
from doxa.shacl.constraints import constraints_of
from doxa.shacl.paths import IllFormed
from doxa.shacl.shapes import Shapes, instances, is_set
from doxa.shacl.views import CachedView, PatchedView
from doxa.sparql.evaluator.reads import Read, reads_along

_PAIRS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)


class Selector:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._reads: defaultdict[Term | None, list[tuple[Term, Read]]] = defaultdict(list)
        self._tests: defaultdict[Term, list[tuple[Term, Path]]] = defaultdict(list)
        """For each class, the shapes that ask who belongs to it, and the route to whom they ask."""
        self._parents: defaultdict[Term, list[tuple[Term, Path]]] = defaultdict(list)
        self._targeting: defaultdict[Term, list[tuple[Term, int]]] = defaultdict(list)
        self._targeting_class: defaultdict[Term, list[Term]] = defaultdict(list)

        for root, targets in shapes.data_targets.items():
            for kind in targets.classes:
                self._targeting_class[kind].append(root)
            for end, predicates in (0, targets.subjects_of), (2, targets.objects_of):
                for predicate in predicates:
                    self._targeting[predicate].append((root, end))
        for shape in shapes.below(shapes.data_targets):
            self._watch_shape(shape)

    def _watch(self, shape: Term, reads: Iterable[Read]) -> None:
        for read in reads:
            if (shape, read) not in self._reads[read.predicate]:
                self._reads[read.predicate].append((shape, read))

    def _watch_shape(self, shape: Term) -> None:
        graph = self._shapes.graph
        try:
            path, constraints = self._shapes.path(shape), list(constraints_of(self._shapes, shape))
        except IllFormed:
            return self._watch(shape, [Read(None, None)])
        self._watch(shape, reads_along(path, HERE))
        self._watch(shape, [read for constraint in constraints for read in constraint.reads])
        self._watch(shape, [Read(p, HERE) for pair in _PAIRS for p in objects(graph, shape, pair)])
        if is_set(graph, shape, SH.closed):
            self._watch(shape, [Read(None, path)])
        for kind in objects(graph, shape, SH["class"]):
            self._tests[kind].append((shape, path))
        for child in self._shapes.children(shape):
            self._parents[child].append((shape, path))
        return None

    def select(
        self, view: CachedView, gained: Collection[Triple], lost: Collection[Triple]
    ) -> dict[Term, set[Term]]:
        """The focus nodes to judge, by shape."""
        either = CachedView(PatchedView(view, (), lost)) if lost else view
        suspects = _Suspects(either)
        for triples, are_gained in (gained, True), (lost, False):
            for predicate, group in _grouped(triples, 1).items():
                self._suspect(suspects, view, predicate, group, are_gained)
        suspects.spread(self._parents)

        selected = {}
        for shape in suspects.everywhere | suspects.nodes.keys():
            if targets := self._shapes.data_targets.get(shape):
                if shape in suspects.everywhere:
                    nodes = set(targets.every(view))
                else:
                    nodes = set(targets.among(view, suspects.nodes[shape]))
                if nodes:
                    selected[shape] = nodes
        return selected

    def _suspect(
        self, suspects: "_Suspects", view: CachedView, p: Term, triples: list[Triple], gained: bool
    ) -> None:
        for shape, read in (*self._reads.get(p, ()), *self._reads.get(None, ())):
            if matches := [t for t in triples if t[2] == read.only] if read.only else triples:
                suspects.add(shape, read.route, _ends(view, matches, read.backward))
        if gained:
            for root, end in self._targeting.get(p, ()):
                suspects.add(root, HERE, _ends(view, triples, bool(end)))
        if p in (RDF.type, RDFS.subClassOf) and (self._tests or self._targeting_class):
            for kind, group in _grouped(triples, 2).items():
                if askers := self._askers(suspects.view.superclasses(kind), gained):
                    below = {s for s, _, _ in group}
                    members = below if p == RDF.type else instances(suspects.view, *below)
                    for shape, route in askers:
                        suspects.add(shape, route, members)

    def _askers(self, kinds: set[Term], gained: bool) -> list[tuple[Term, Path]]:
        askers = [asker for kind in kinds for asker in self._tests.get(kind, ())]
        if gained:
            askers += [(root, HERE) for k in kinds for root in self._targeting_class.get(k, ())]
        return askers


def _grouped(triples: Iterable[Triple], place: int) -> dict[Term, list[Triple]]:
    groups = defaultdict(list)
    for triple in triples:
        groups[triple[place]].append(triple)
    return groups


def _ends(view: CachedView, triples: Iterable[Triple], backward: bool) -> Iterable[Term]:
    """Their subjects, or else their objects, as the delta gives them and as the view has them."""
    if not backward:
        return map(itemgetter(0), triples)
    return (form for triple in triples for form in _written(view, triple))


def _written(view: CachedView, triple: Triple) -> Iterator[Term]:
    s, p, o = triple
    yield o
    if is_typed(o):
        yield from (form for form in objects(view, s, p) if canonical(form) == canonical(o))


class _Suspects:
    """The nodes at which each shape's results may have changed."""

    def __init__(self, view: CachedView) -> None:
        self.view = view
        self.nodes: defaultdict[Term, set[Term]] = defaultdict(set)
        self.everywhere: set[Term] = set()
        self._pending: defaultdict[tuple[Term, Path | None], set[Term]] = defaultdict(set)

    def add(self, shape: Term, route: Path | None, reached: Iterable[Term]) -> None:
        """Suspect each node from which the route leads to one of these."""
        self._pending[shape, route].update(reached)

    def spread(self, parents: dict[Term, list[tuple[Term, Path]]]) -> None:
        """Walk back to the suspects, and on to those of every shape that calls on theirs."""
        back = cache(lambda route, reached: follow(self.view, reached, inverse(route)))
        while self._pending:
            (shape, route), reached = self._pending.popitem()
            if shape in self.everywhere:
                continue
            if route is None:
                self.everywhere.add(shape)
                for parent, _ in parents.get(shape, ()):
                    self.add(parent, None, ())
            elif new := back(route, frozenset(reached)) - self.nodes[shape]:
                self.nodes[shape] |= new
                for parent, path in parents.get(shape, ()):
                    self.add(parent, path, new)
