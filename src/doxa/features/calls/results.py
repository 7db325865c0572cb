"""Calls and tools, as callers get them."""

from typing import Any, Literal, NotRequired, TypeAlias

from doxa.features.actions.results import StoredVerdict
from doxa.results import Result

Status: TypeAlias = Literal[
    "held", "waiting", "done", "failed", "unknown", "refused", "declined", "withdrawn"
]


class Event(Result):
    status: Status
    time: str
    by: str | None
    """The speaker who brought it about."""


class Call(StoredVerdict):
    """Its latest verdict, and what has become of it. Run the tool only if it is `held`."""

    call: str
    status: Status
    tool: str | None
    arguments: dict[str, Any]
    lookup: bool
    shadow: bool
    """Whether it went ahead whatever its verdict."""
    history: list[Event]
    result: NotRequired[Any]
    error: NotRequired[str]
    """Why it failed, or why its result could not be stored."""
    reason: NotRequired[str]
    """Why it was declined."""


class ToolRules(Result):
    tool: str
    action: str
    lookup: bool
    description: str
    rules: list[str]
