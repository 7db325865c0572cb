"""A directed graph from top to bottom, after Sugiyama.

The steps: turn the edges that close a cycle, put each node below all that lead to it, give a long
edge a lane in each layer that it crosses, and order each layer by where its neighbours are.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

from doxa.api.console.drawings.parts import Box, Point, curve
from doxa.rdf.terms import Term, Triple

Pair: TypeAlias = tuple[Term, Term]
Slot: TypeAlias = Term | tuple[Pair, int]
"""A node, or a lane: where the edges between a pair of nodes cross a layer."""

HEIGHT = 46
_LAYER, _GAP, _LANE, _MARGIN, _STRAND = 96, 28, 36, 32, 14
_SWEEPS = 4


class Layout(NamedTuple):
    boxes: dict[Term, Box]
    paths: dict[Triple, str]
    bounds: tuple[int, int, int, int]
    """Left, top, width and height."""


def lay_out(texts: Mapping[Term, str], edges: Sequence[Triple], width: int) -> Layout:
    """Earlier edges are surer to point down. There must be a node, and each is `width` wide."""
    pairs = _downward((s, o) for s, _, o in edges if s != o)
    depths = _depths(texts, pairs)
    routes: dict[Pair, list[Slot]] = {
        (a, b): [a, *(((a, b), depth) for depth in range(depths[a] + 1, depths[b])), b]
        for a, b in pairs
    }
    places = _places(depths, routes.values(), width)
    strands = defaultdict[Pair, list[Triple]](list)
    for s, p, o in edges:
        strands[(s, o) if (s, o) in routes else (o, s)].append((s, p, o))

    paths = {}
    for pair, bundle in strands.items():
        for number, edge in enumerate(bundle):
            if pair in routes:
                shift = (number - (len(bundle) - 1) / 2) * _STRAND
                points = _points([places[slot] for slot in routes[pair]], shift, width)
                paths[edge] = curve(points[:: 1 if edge[0] == pair[0] else -1], vertical=True)
            else:
                x, y = places[pair[0]]
                reach = _GAP + number * _STRAND
                paths[edge] = f"M{x + width / 2} {y - 8} c{reach} -18 {reach} 34 0 16"

    xs, ys = zip(*places.values(), strict=True)
    left, top = min(xs) - width / 2 - _MARGIN, -_MARGIN
    bounds = left, top, max(xs) + width / 2 + _MARGIN - left, max(ys) + 2 * _MARGIN
    boxes = {term: Box(term, text, *places[term], width) for term, text in texts.items()}
    return Layout(boxes, paths, (round(bounds[0]), top, round(bounds[2]), round(bounds[3])))


def _downward(pairs: Iterable[Pair]) -> list[Pair]:
    below = defaultdict[Term, set[Term]](set)
    kept: dict[Pair, None] = {}

    def leads(start: Term, end: Term) -> bool:
        seen, frontier = set[Term](), {start}
        while frontier and end not in seen:
            seen |= frontier
            frontier = {lower for node in frontier for lower in below[node]} - seen
        return end in seen

    for a, b in pairs:
        upper, lower = (b, a) if leads(b, a) else (a, b)
        below[upper].add(lower)
        kept[upper, lower] = None
    return list(kept)


def _depths(nodes: Iterable[Term], pairs: Iterable[Pair]) -> dict[Term, int]:
    above: dict[Term, list[Term]] = {node: [] for node in nodes}
    for upper, lower in pairs:
        above[lower].append(upper)
    depths: dict[Term, int] = {}
    for node in TopologicalSorter(above).static_order():
        depths[node] = max((depths[upper] + 1 for upper in above[node]), default=0)
    return depths


def _places(
    depths: Mapping[Term, int], routes: Iterable[list[Slot]], width: int
) -> dict[Slot, Point]:
    layers: list[list[Slot]] = [[] for _ in range(max(depths.values()) + 1)]
    above, below = defaultdict[Slot, list[Slot]](list), defaultdict[Slot, list[Slot]](list)
    for node, depth in sorted(depths.items()):
        layers[depth].append(node)
    for route in routes:
        for upper, lower in pairwise(route):
            above[lower].append(upper)
            below[upper].append(lower)
            if isinstance(lower, tuple):
                layers[lower[1]].append(lower)

    xs: dict[Slot, float] = {slot: 0 for layer in layers for slot in layer}
    for order, neighbours in [(layers, above), (layers[::-1], below)] * _SWEEPS:
        for layer in order:
            wishes = {slot: fmean([xs[n] for n in neighbours[slot] or [slot]]) for slot in layer}
            layer.sort(key=wishes.__getitem__)
            xs |= _spread(layer, wishes, width)
    return {slot: (xs[slot], n * _LAYER) for n, layer in enumerate(layers) for slot in layer}


def _spread(layer: list[Slot], wishes: Mapping[Slot, float], width: int) -> dict[Slot, float]:
    """As near to its wish as each slot can be: the mean of pushing right, and of pushing left."""

    def pushed(side: int) -> dict[Slot, float]:
        places, edge = {}, float("-inf")
        for slot in layer[::side]:
            half = (_LANE if isinstance(slot, tuple) else width + _GAP) / 2
            places[slot] = max(side * wishes[slot], edge + half)
            edge = places[slot] + half
        return places

    right, left = pushed(1), pushed(-1)
    return {slot: round((right[slot] - left[slot]) / 2, 1) for slot in layer}


def _points(centres: list[Point], shift: float, width: int) -> list[Point]:
    """From the foot of the first box to the head of the last, each on the side that it faces."""

    def port(own: Point, other: Point) -> float:
        return own[0] + max(-width / 3, min(width / 3, (other[0] - own[0]) / 3))

    first, *lanes, last = centres
    points = [(port(first, centres[1]), first[1] + HEIGHT / 2)]
    points += [(x, y + half) for x, y in lanes for half in (-HEIGHT / 2, HEIGHT / 2)]
    points += [(port(last, centres[-2]), last[1] - HEIGHT / 2)]
    return [(x + shift, y) for x, y in points]
