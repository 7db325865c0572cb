"""A pack while it is being drafted: its shapes, their properties, and names for both."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from doxa.rdf.terms import Term


@dataclass(eq=False)
class Property:
    name: str
    """As its source spells it."""
    datatype: Term | None = None
    nested: "Shape | None" = None
    target: "Shape | None" = None
    """The class whose ids it holds."""
    min_count: int = 0
    max_count: int | None = 1
    keeps_repeats: bool = False
    keyed_by: str | None = None
    limits: list[str] = field(default_factory=list)
    """What else holds of each value, in Turtle."""
    description: str = ""
    note: str = ""
    """For whoever edits the draft."""
    samples: list[Any] = field(default_factory=list)
    """Its single values, in the order of the records."""


@dataclass(eq=False)
class Shape:
    name: str
    properties: dict[str, Property] = field(default_factory=dict)
    is_class: bool = False
    key: list[str] = field(default_factory=list)
    is_text: bool = False
    """Whether its source has no types, as a CSV file has none."""
    tool: str | None = None
    description: str = ""


class Outline:
    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.names = set[str]()

    def add(self, *names: str) -> Shape:
        """A new shape, under the first of these names that is free."""
        name = unused(self.names, *names)
        self.names |= {name, f"{name}Shape"}
        self.shapes.append(Shape(name))
        return self.shapes[-1]

    def add_nested(self, holder: Shape, field_name: str, is_plural: bool) -> Shape:
        name = class_name(singular(field_name) if is_plural else field_name)
        return self.add(name, holder.name + name)

    def local_names(self, shape: Shape) -> dict[str, str]:
        """Of each field's property. A field that needs no other name has the first claim."""
        plain = (n for n in shape.properties if re.fullmatch(r"[a-z_]\w*", n, re.ASCII))
        found = {name: name for name in plain if name not in self.names}
        for name in shape.properties:
            if name not in found:
                wanted = re.sub(r"^(?=\d|$)", "field_", snake(name)).rstrip("_")
                found[name] = unused({*self.names, *found.values()}, wanted)
        return found


def unused(taken: Container[str], *names: str) -> str:
    numbered = (f"{names[-1]}_{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)


def snake(name: str) -> str:
    """`Order No.` and `orderNo` are both `order_no`."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", "".join(letters))
    return "_".join(re.findall("[a-z0-9]+", spaced.lower()))


def class_name(name: str) -> str:
    return re.sub(r"^(?=\d|$)", "Item", "".join(map(str.capitalize, snake(name).split("_"))))


def singular(name: str) -> str:
    """In snake case. It knows only the regular plurals of English."""
    name = re.sub("ies$", "y", snake(name))
    return re.sub("(?:(?<=ss|ch|sh)|(?<=x))es$|(?<![su])s$", "", name)
