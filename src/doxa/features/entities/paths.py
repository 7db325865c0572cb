"""A shortest chain of relations between two entities."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import TypeAlias

from doxa.features.entities import lookup
from doxa.features.entities.relations import between
from doxa.features.entities.results import Step
from doxa.rdf.terms import Term
from doxa.store.views.reading import Reading

Neighbours: TypeAlias = Callable[[Term], Iterable[Term]]
Trails: TypeAlias = dict[Term, list[Term]]
"""The way to each node that a search has reached."""


def shortest(
    reading: Reading, neighbours: Neighbours, start: Term, goal: Term, depth: int
) -> list[Step]:
    """The steps after `start`, or none if no chain is short enough."""
    entity = cache(partial(lookup.visible, reading))

    def entities_beside(node: Term) -> Iterator[Term]:
        return filter(entity, neighbours(node))

    steps: list[Step] = []
    chain = filter(None, map(entity, _search(entities_beside, start, goal, depth)))
    for here, there in pairwise(chain):
        relation, direction = between(reading, here, there)
        steps.append(
            {
                "relation": relation,
                "direction": direction,
                "entity_id": there.id,
                "entity_type": there.home.type.name,
            }
        )
    return steps


def _search(neighbours: Neighbours, start: Term, goal: Term, depth: int) -> list[Term]:
    """Breadth first from both ends, always widening the narrower, so that a hub costs little."""
    trails: list[Trails] = [{start: [start]}, {goal: [goal]}]
    fronts = [[start], [goal]]
    for _ in range(depth if start != goal else 0):
        side = int(len(fronts[1]) < len(fronts[0]))
        near, far, reached = trails[side], trails[1 - side], []
        for node in fronts[side]:
            for other in neighbours(node):
                if other in far:
                    chain = near[node] + far[other][::-1]
                    return chain[::-1] if side else chain
                if other not in near:
                    near[other] = [*near[node], other]
                    reached.append(other)
        fronts[side] = reached
    return []
