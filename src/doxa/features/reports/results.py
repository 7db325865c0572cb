"""What a report answers."""

from typing import NotRequired

from doxa.results import Result


class ResultKind(Result):
    severity: str
    shape: str
    """The failed shape or, if it is a blank node, the nearest named shape above it."""
    path: str | None
    constraint: str


class ResultCount(ResultKind):
    count: int


class ShapeResult(ResultKind):
    focus: str
    value: str | None
    message: str


class ShapeReport(Result):
    conforms: bool
    """False if there is a violation. Warnings leave it true."""
    violation_count: int
    warning_count: int
    counts: list[ResultCount]
    """Violations before warnings, and the commonest first."""
    results: list[ShapeResult]
    """All of them, in the order of `counts`."""
    notes: list[str]
    """What was skipped in the shapes or the files."""
    turtle: NotRequired[str]
    """The same results as an sh:ValidationReport, if that was asked for."""
