"""`doxa:acyclic`: a predicate that may never lead back to where it began."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import TypeAlias

from doxa.rdf.graph import holds, objects
from doxa.rdf.terms import Term, Triples
from doxa.rdf.vocabulary import DOXA
from doxa.shacl.report import Violation, show

Edge: TypeAlias = tuple[Term, Term]
Successors: TypeAlias = Callable[[Term], list[Term]]


def cycles_through(view: Triples, predicate: Term, edges: Iterable[Edge]) -> Iterator[list[Term]]:
    """Cycles that use one of these edges. Their searches share what they have seen."""
    entered = [(s, o) for s, o in edges if holds(view, None, predicate, s)]
    return _cycles(entered, cache(lambda node: objects(view, node, predicate)))


def all_cycles(view: Triples, predicate: Term) -> Iterator[list[Term]]:
    edges = [(s, o) for s, _, o in view.match(None, predicate, None)]
    successors = defaultdict[Term, list[Term]](list)
    for s, o in edges:
        successors[s].append(o)
    return _cycles(edges, successors.__getitem__)


def cycle_violation(predicate: Term, cycle: list[Term], prefixes: Mapping[str, str]) -> Violation:
    way = " → ".join(show(node, prefixes) for node in cycle)
    message = f"{show(predicate, prefixes)} may not form a cycle: {way}."
    return Violation(predicate, DOXA.acyclic, cycle[0], predicate, cycle[1], message)


def _cycles(edges: Collection[Edge], successors: Successors) -> Iterator[list[Term]]:
    """One cycle for each strongly connected component that holds one of these edges."""
    components = _components((o for _, o in edges), successors)
    closing = [(s, o) for s, o in edges if components.get(s) == components[o]]
    reported = set()
    # A transitive predicate gives each node of a cycle a loop, which would explain nothing.
    for s, o in sorted(closing, key=lambda edge: (edge[0] == edge[1], edge)):
        if components[s] not in reported:
            reported.add(components[s])
            yield [s, *_shortest_way(o, s, successors, components)]


def _components(starts: Iterable[Term], successors: Successors) -> dict[Term, int]:
    """Number the strongly connected components in reach, by Gabow's path-based search."""
    components: dict[Term, int] = {}
    order: dict[Term, int] = {}
    unplaced: list[Term] = []
    boundaries: list[int] = []
    trail: list[tuple[Term | None, Iterator[Term]]] = [(None, iter(starts))]
    while trail:
        node, onward = trail[-1]
        if (successor := next(onward, None)) is None:
            trail.pop()
            if node and boundaries[-1] == order[node]:
                boundaries.pop()
                while node not in components:
                    components[unplaced.pop()] = order[node]
        elif successor not in order:
            order[successor] = len(order)
            unplaced.append(successor)
            boundaries.append(order[successor])
            trail.append((successor, iter(successors(successor))))
        elif successor not in components:
            while boundaries[-1] > order[successor]:
                boundaries.pop()
    return components


def _shortest_way(
    start: Term, end: Term, successors: Successors, components: Mapping[Term, int]
) -> list[Term]:
    came_from = {start: start}
    queue = deque([start])
    while end not in came_from:
        node = queue.popleft()
        for successor in sorted(successors(node)):
            if successor not in came_from and components[successor] == components[start]:
                came_from[successor] = node
                queue.append(successor)
    way = [end]
    while way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]
