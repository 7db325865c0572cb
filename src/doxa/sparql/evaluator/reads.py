"""The look-ups that judging a node can make, so that a change can be traced back to it."""

from dataclasses import dataclass

from doxa.rdf.paths import HERE, Path, steps
from doxa.rdf.terms import Term


@dataclass(frozen=True)
class Read:
    predicate: Term | None
    """`None` is any predicate."""
    route: Path | None
    """From the focus node to the triple's subject. Without one, every focus node may read it."""
    backward: bool = False
    """The route leads to the triple's object instead."""
    only: Term | None = None
    """The one object that matters, if there is one."""


def reads_along(path: Path, route: Path | None) -> list[Read]:
    """What it takes to follow a path from the end of a route."""
    return [
        Read(step.predicate, route and before, step.backward)
        for before, step in steps(path, route or HERE)
    ]
