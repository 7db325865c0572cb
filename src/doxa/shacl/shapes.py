"""The outline of a shapes graph: what each shape targets, and which shapes it calls on."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from doxa.rdf.graph import Graph, holds, members, objects, subjects, value
from doxa.rdf.paths import HERE, Path, follow
from doxa.rdf.terms import Term, Triples, canonical, is_literal, is_typed
from doxa.rdf.values import TRUE
from doxa.rdf.vocabulary import ACTION_TYPES, OWL, RDF, RDFS, SH
from doxa.shacl.paths import read_path
from doxa.shacl.views import SUBCLASSES, CachedView

TARGETS = (SH.targetNode, SH.targetClass, SH.targetSubjectsOf, SH.targetObjectsOf)
_MANY = 1000


def is_set(graph: Triples, node: Term, flag: Term) -> bool:
    return TRUE in map(canonical, objects(graph, node, flag))


def instances(graph: Triples, *kinds: Term) -> set[Term]:
    below = follow(graph, kinds, SUBCLASSES)
    return {node for kind in below for node in subjects(graph, RDF.type, kind)}


@dataclass(frozen=True)
class Targets:
    nodes: frozenset[Term]
    classes: frozenset[Term]
    subjects_of: frozenset[Term]
    objects_of: frozenset[Term]

    def __bool__(self) -> bool:
        return bool(self.nodes or self.classes or self.subjects_of or self.objects_of)

    def every(self, view: Triples) -> Iterator[Term]:
        """Each focus node, perhaps more than once."""
        yield from self.nodes
        yield from instances(view, *self.classes)
        for predicate in self.subjects_of:
            yield from (s for s, _, _ in view.match(None, predicate, None))
        for predicate in self.objects_of:
            yield from (o for _, _, o in view.match(None, predicate, None))

    def among(self, view: CachedView, nodes: Collection[Term]) -> Iterator[Term]:
        """The focus nodes among these. A typed literal stands for each way of writing it."""
        is_member = self._membership(view, len(nodes))
        for node in nodes:
            if is_typed(node):
                yield from (form for form in self.nodes if canonical(form) == canonical(node))
                for predicate in self.objects_of:
                    yield from (form for _, _, form in view.match(None, predicate, node))
            elif (
                node in self.nodes
                or (self.classes and is_member(node))
                or any(holds(view, node, p, None) for p in self.subjects_of)
                or any(holds(view, None, p, node) for p in self.objects_of)
            ):
                yield node

    def _membership(self, view: CachedView, asked: int) -> Callable[[Term], bool]:
        """A load asks about many nodes, of which its classes often have few."""
        if asked > _MANY:
            below = follow(view, self.classes, SUBCLASSES)
            members = (s for kind in below for s, _, _ in view.match(None, RDF.type, kind))
            if len(listed := list(islice(members, asked))) < asked:
                return set(listed).__contains__
        return lambda node: not self.classes.isdisjoint(view.classes(node))


class Shapes:
    def __init__(self, graph: Graph, prefixes: Mapping[str, str]) -> None:
        self.graph = graph
        self.prefixes = prefixes
        self.components = sorted(c for c in instances(graph, SH.ConstraintComponent) if c not in SH)

        classes = instances(graph, RDFS.Class, OWL.Class, *ACTION_TYPES)
        declared = instances(graph, SH.NodeShape, SH.PropertyShape)
        self.implicit = {
            kind
            for kind in classes
            if kind in declared or any(p in SH for _, p, _ in graph.match(kind, None, None))
        }
        roots = self.implicit.union(*(subjects(graph, target, None) for target in TARGETS))
        self.targets = {root: self._targets(root) for root in sorted(roots) if self.active(root)}

        actions = {kind for meta in ACTION_TYPES for kind in subjects(graph, RDF.type, meta)}
        self.data_targets = {
            root: rest
            for root, targets in self.targets.items()
            if (rest := replace(targets, classes=targets.classes - actions))
        }
        """What must always hold. An action's shape is only a precondition."""

    def _targets(self, shape: Term) -> Targets:
        nodes, classes, subjects_of, objects_of = (
            frozenset(objects(self.graph, shape, target)) for target in TARGETS
        )
        return Targets(nodes, classes | ({shape} & self.implicit), subjects_of, objects_of)

    def active(self, node: Term) -> bool:
        return not is_set(self.graph, node, SH.deactivated)

    def path(self, shape: Term) -> Path:
        """The way from a focus node to its value nodes. Raises IllFormed."""
        node = value(self.graph, shape, SH.path)
        return read_path(self.graph, node) if node else HERE

    def children(self, shape: Term) -> set[Term]:
        """The shapes against which this one tries its value nodes."""
        graph = self.graph
        found = set[Term]()
        for keyword in SH.property, SH.node, SH["not"], SH.qualifiedValueShape:
            found.update(objects(graph, shape, keyword))
        for keyword in SH["and"], SH["or"], SH.xone:
            for head in objects(graph, shape, keyword):
                found.update(members(graph, head))
        if is_set(graph, shape, SH.qualifiedValueShapesDisjoint):
            for parent in subjects(graph, SH.property, shape):
                for sibling in objects(graph, parent, SH.property):
                    found.update(objects(graph, sibling, SH.qualifiedValueShape))
        return {child for child in found if not is_literal(child) and self.active(child)}

    def below(self, shapes: Iterable[Term]) -> set[Term]:
        """These shapes and all that they call on, however deeply."""
        found, pending = set[Term](), list(shapes)
        while pending:
            if (shape := pending.pop()) not in found:
                found.add(shape)
                pending += self.children(shape)
        return found

    def parameters(self, component: Term) -> dict[Term, bool]:
        """The predicate of each parameter of a constraint component, and whether it is optional."""
        return {
            predicate: is_set(self.graph, parameter, SH.optional)
            for parameter in objects(self.graph, component, SH.parameter)
            for predicate in objects(self.graph, parameter, SH.path)
        }

    def components_of(self, shape: Term) -> Iterator[Term]:
        for component in self.components:
            needed = [p for p, optional in self.parameters(component).items() if not optional]
            if needed and all(holds(self.graph, shape, p, None) for p in needed):
                yield component

    def uses_sparql(self, shape: Term) -> bool:
        return holds(self.graph, shape, SH.sparql, None) or any(self.components_of(shape))
