"""Terms and gaps, as callers get them."""

from typing import Any, Literal

from doxa.packs.results import Parameter
from doxa.results import Result


class Definition(Result):
    term: str
    definition: str
    source_of_truth: str | None


class GlossaryTerm(Definition):
    parameters: list[Parameter]
    """The filters that its query takes."""
    synonyms: list[str]
    meanings: list[str]
    """The terms that it may stand for, if it is ambiguous."""
    helper: str | None
    """Its query, as GET /helpers names it."""
    pack: str


class Metric(Definition):
    as_of: str
    rows: Any
    """Laid out as the query's `@result` says."""


class Gap(Result):
    id: str
    term: str
    count: int
    """How often it was asked for."""
    first_asked: str
    last_asked: str
    speaker: str | None
    """Who asked last."""
    run: str | None
    """The run that asked last, if it was a run."""


class Dismissed(Result):
    status: Literal["dismissed"]
    id: str
