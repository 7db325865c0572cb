"""Verdicts, as callers get them. A `Verdict` is also a stored format."""

from typing import Any, Literal, NotRequired, TypeAlias

from doxa.results import Result

VERDICT = "verdict"
"""The kind of record that holds one."""

ApprovalStatus: TypeAlias = Literal["waiting", "approved", "declined", "withdrawn"]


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
    held: NotRequired[list[str]]
    """The verdicts of the held calls that it was judged beside."""


class Assessment(Result):
    conforms: bool
    violations: list[Violation]
    summary: str
    warnings: list[str]
    approval_for: NotRequired[list[Violation]]
    """The results of shapes that ask for a person's approval."""


class Verdict(Assessment):
    """Its `summary` is for a model: a line for each failed shape."""

    id: str
    committed: bool
    pins: Pins
    approval: NotRequired[str]
    """Present if this verdict left the action to wait for an admin."""
    action_id: NotRequired[str]
    """The IRI of a committed action."""
    erased: NotRequired[bool]
    """Present once an erasure has taken its action and its messages."""


class StoredVerdict(Verdict):
    type: str | None
    speaker: str | None
    time: str
    action: Any
    """The action as it was proposed."""
    run: NotRequired[str | None]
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
    erased: NotRequired[str]
    """Present if it is not the same, and data that it may have needed is gone."""
