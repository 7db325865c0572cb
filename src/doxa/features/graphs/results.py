"""What updates, loads and questions about reasoning answer."""

from typing import NotRequired

from doxa.results import Result, Warned
from doxa.store.views.results import Clash, Proof


class Changed(Warned):
    """Counts of quads."""

    added: int
    removed: int


class Loaded(Result):
    read: int
    """Quads in the files."""
    added: NotRequired[int]
    """Quads that were not there before. Only a result kept from an earlier release lacks it."""
    removed: NotRequired[int]
    inferred: int
    graph: str
    """Where triples without a graph went."""
    created: bool
    warnings: list[str]
    clash_count: int
    clashes: list[Clash]


class Explanation(Result):
    holds: bool
    asserted: bool
    kind: str | None
    """Exogenous, Controllable, Static or Derived."""
    stale: bool
    proof: Proof | None


class Inconsistencies(Result):
    count: int
    clashes: list[Clash]
