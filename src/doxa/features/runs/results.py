"""Runs, as callers get them."""

from typing import Any, NotRequired

from doxa.results import Result


class Run(Result):
    id: str
    speaker: str
    started: str
    halted: bool
    reason: str | None
    halted_at: str | None
    ended: str | None
    meanings: dict[str, str]
    """What the person chose for ambiguous terms."""
    facts: NotRequired[dict[str, Any]]
    """What it was started with, for shapes to read of `$run`."""


class NewRun(Run):
    token: str
    """Good only at /mcp and /calls. It is shown only this once."""
