"""Changes, as callers get them."""

from typing import NotRequired

from doxa.results import Result
from doxa.store.views.results import Statement


class ViewChange(Result):
    """What one commit did to the caller's view, inferences included."""

    commit: int
    time: str
    speaker: str | None
    """Who made the commit. Only admins and agents are told."""
    added: list[Statement]
    removed: list[Statement]
    incomplete: NotRequired[str]
    """Why triples are left out. Whoever keeps a copy of the view must read it afresh."""


class Changes(Result):
    changes: list[ViewChange]
    """The earliest first."""
    next: int
    """The last commit that was looked at. Give it as `after` to go on."""
    more: bool
    """Whether later commits exist already."""
