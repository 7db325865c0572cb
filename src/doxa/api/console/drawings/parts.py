"""Boxes, and the curves between them. Lengths are in CSS pixels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from doxa.rdf.terms import Term

Point = tuple[float, float]

_LETTER = 7.4
"""A generous width for one letter. Only the browser knows the font."""
_LONGEST = 24
_PADDING = 14


class Box(NamedTuple):
    term: Term
    text: str
    x: float
    y: float
    """With `x`, its centre."""
    width: float


def clipped(text: str) -> str:
    """A phrase loses its end. A name loses its middle, as its end often sets it apart."""
    text = " ".join(text.split())
    if len(text) <= _LONGEST:
        return text
    end = "" if " " in text else text[-_LONGEST // 3 :]
    return f"{text[: _LONGEST - len(end) - 1].rstrip()}…{end}"


def width_of(text: str) -> int:
    """The room that a text needs, with its margins."""
    return round(sum(map(_breadth, text)) * _LETTER) + 2 * _PADDING


def _breadth(letter: str) -> float:
    return 1.8 if east_asian_width(letter) in "WF" else 1.2 if letter.isupper() else 1


def curve(points: Sequence[Point], vertical: bool = False) -> str:
    """An SVG path that passes each point level, or upright if it is `vertical`."""
    path = "M{:.1f} {:.1f}".format(*points[0])
    for (x1, y1), (x2, y2) in pairwise(points):
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        controls = (x1, y, x2, y) if vertical else (x, y1, x, y2)
        path += " C" + " ".join(f"{number:.1f}" for number in (*controls, x2, y2))
    return path
