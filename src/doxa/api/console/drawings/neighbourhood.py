"""A resource in the middle, what points at it on the left, and what it points at on the right.

Upright, for a phone, they are above it and below it. Each edge has a row of its own, so no two
labels can meet.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from doxa.api.console.drawings.parts import Box, Point, clipped, curve, width_of
from doxa.api.console.wording import Names
from doxa.rdf.terms import Term

Fact = Mapping[str, Any]

_EDGES_A_SIDE = 12
_BOX_HEIGHT, _ROW, _BETWEEN, _MARGIN = 32, 26, 14, 16
_FAN, _FUNNEL = 56, 30
"""Room for the edges to spread from the middle, and to gather at a neighbour."""
_UPRIGHT_FAN, _UPRIGHT_GAP = 20.0, 58.0
"""Upright, how far to the side the edges spread, and how far from the middle the rows begin."""


class Edge(NamedTuple):
    fact: Fact
    path: str
    text: str
    x: float
    y: float


@dataclass
class Neighbourhood:
    """The middle is at the origin."""

    middle: Box
    left_out: int
    upright: bool
    boxes: list[Box] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        boxes = [self.middle, *self.boxes]
        left = min(box.x - box.width / 2 for box in boxes) - _MARGIN
        right = max(box.x + box.width / 2 for box in boxes) + _MARGIN
        rows = [0, *(edge.y for edge in self.edges)]
        top, bottom = min(rows) - _ROW - _MARGIN / 2, max(rows) + _ROW + _MARGIN / 2
        return round(left), round(top), round(right - left), round(bottom - top)


def draw(
    term: Term, incoming: Sequence[Fact], outgoing: Sequence[Fact], names: Names, upright: bool
) -> Neighbourhood:
    text = clipped(names.brief(term))
    left_out = sum(max(len(facts) - _EDGES_A_SIDE, 0) for facts in (incoming, outgoing))
    drawing = Neighbourhood(Box(term, text, 0, 0, width_of(text) + 12), left_out, upright)
    for facts, side in ((incoming, -1), (outgoing, 1)):
        if facts:
            _draw_side(drawing, _varied(facts), side, names)
    return drawing


def _varied(facts: Sequence[Fact]) -> list[Fact]:
    """Those that fit: one of each predicate before a second of any, and asserted ones first."""
    seen = Counter[tuple[Term, bool]]()

    def turn(fact: Fact) -> tuple[int, bool]:
        seen[kind := (fact["p"], fact["inferred"])] += 1
        return seen[kind], fact["inferred"]

    return sorted(facts, key=turn)[:_EDGES_A_SIDE]


def _draw_side(drawing: Neighbourhood, facts: list[Fact], side: int, names: Names) -> None:
    groups = defaultdict[Term, list[Fact]](list)
    for fact in sorted(facts, key=lambda fact: (fact["inferred"], fact["p"])):
        groups[fact["o" if side > 0 else "s"]].append(fact)
    labels = {fact["p"]: clipped(names.brief(fact["p"])) for fact in facts}
    texts = {neighbour: clipped(names.brief(neighbour)) for neighbour in groups}
    width = max(map(width_of, texts.values()))

    height = len(facts) * _ROW + (len(groups) - 1) * _BETWEEN - _ROW
    if drawing.upright:
        towards, start = 1, _MARGIN - drawing.middle.width / 2
        level, y = start + _UPRIGHT_FAN, _UPRIGHT_GAP if side > 0 else -_UPRIGHT_GAP - height
    else:
        towards, start = side, drawing.middle.width / 2
        level, y = start + _FAN, -height / 2
    gather = level + max(map(width_of, labels.values())) * 0.8
    end = gather + _FUNNEL
    for neighbour, group in groups.items():
        centre = y + (len(group) - 1) * _ROW / 2
        box = Box(neighbour, texts[neighbour], towards * (end + width / 2), centre, width)
        drawing.boxes.append(box)
        for fact in group:
            row = [(towards * x, y) for x, y in ((level, y), (gather, y), (end, centre))]
            if drawing.upright:
                path = _elbow((start, side * _BOX_HEIGHT / 2), row, side)
            else:
                path = curve([(side * start, 0), *row][::side])
            middle = towards * (level + gather) / 2
            drawing.edges.append(Edge(fact, path, labels[fact["p"]], middle, y))
            y += _ROW
        y += _BETWEEN


def _elbow(start: Point, row: list[Point], side: int) -> str:
    """Upright from the middle, round a corner and along the row, or the same way back."""
    x, y = start
    corner = f"Q{x:.1f} {row[0][1]:.1f}"
    if side > 0:
        return f"M{x:.1f} {y:.1f} {corner} {curve(row).removeprefix('M')}"
    return f"{curve(row[::-1])} {corner} {x:.1f} {y:.1f}"
