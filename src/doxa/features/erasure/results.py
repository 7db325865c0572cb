"""Erasures, as callers get them."""

from typing import Literal

from doxa.results import Result, Warned


class Extent(Result):
    id: str
    """An entity's id, or an IRI."""
    quads: int
    """Asserted quads, present and past."""
    commits: int
    """Commits that held any of them."""
    first_commit: int | None
    """The first commit whose hash changes."""
    records: dict[str, int]
    """Records that are removed or emptied, by kind."""


class Erased(Extent, Warned):
    status: Literal["erased", "dry-run"]
    nodes: list[str]
    """What goes with all its facts, aside from parts, relations and blank nodes."""
    references: list[str]
    """What stays, and loses a reference, its owner or, as a stored action, its text."""
    verdicts: list[str]
    """Verdicts that lose their contents."""


class PastErasure(Extent):
    commit: int
    """The commit that it made."""
    speaker: str | None
    """Who erased it. Null for the operator."""
    time: str
