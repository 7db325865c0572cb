"""Verdicts and approvals, as callers get them. A `Verdict` is also a stored format."""

from typing import Any, Literal, NotRequired

from doxa.results import Result


class Violation(Result):
    shape: str
    constraint: str
    focus: str
    path: str | None
    value: str | None
    message: str


class Pins(Result):
    commit: int
    """The commit that the action was judged against."""
    shapes: str
    """The digest of the installed packs."""
    clock: str


class Assessment(Result):
    conforms: bool
    violations: list[Violation]
    summary: str
    warnings: list[str]


class Verdict(Assessment):
    """Its `summary` is for a model: a line for each failed shape."""

    id: str
    committed: bool
    pins: Pins
    approval: NotRequired[str]
    """Present while the action waits for an admin."""
    action_id: NotRequired[str]
    """The IRI of a committed action."""


class StoredVerdict(Verdict):
    type: str | None
    speaker: str | None
    time: str
    action: Any
    """The action as it was proposed."""
    approved_by: NotRequired[str | None]


class Stats(Result):
    total: int
    conforming: int
    refused: int
    committed: int
    by_type: dict[str, int]
    by_shape: dict[str, int]
    by_field: dict[str, int]


class Replay(Result):
    same: bool
    verdict: NotRequired[Verdict]
    """For admins and agents."""


class Approval(StoredVerdict):
    status: Literal["waiting", "approved", "declined"]
    verdict: NotRequired[str | None]
    """The id of the verdict that an approval led to."""
    decided_by: NotRequired[str | None]


class Declined(Result):
    id: str
    status: Literal["declined"]
    committed: bool
