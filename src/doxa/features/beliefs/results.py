"""Snapshots, history and stale beliefs, as callers get them."""

from typing import Literal

from typing_extensions import TypedDict

from doxa.results import Result
from doxa.store.views.results import Stated, Statement


class Snapshot(Result):
    name: str
    graph: str
    """The named graph that holds it."""
    commit: int
    time: str
    source: str | None
    """The one graph that it froze, if not the view."""


class DeletedSnapshot(Result):
    status: Literal["deleted"]
    name: str


class Commit(Result):
    number: int
    hash: str
    time: str
    speaker: str | None
    added: int
    removed: int
    reaffirmed: int


Difference = TypedDict(
    "Difference", {"from": int, "to": int, "added": list[Statement], "removed": list[Statement]}
)


class Stale(Result):
    stale: list[Stated]
    derived: list[Statement]
    """What rests on the stale facts."""
