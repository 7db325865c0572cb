"""The forms of answers that /openapi.json describes. A child's JSON is sent as it comes, so that a
deep proof is not walked again."""

from typing import Any

from pydantic import BaseModel, Field


class Statement(BaseModel):
    """A triple, with its terms as in N-Triples."""

    s: str
    p: str
    o: str


class Stated(Statement):
    """An asserted triple, with where, by whom and when it was last stated."""

    graph: str | None = None
    speaker: str | None = None
    commit: int | None = None
    time: str | None = None


class Proof(Stated):
    """An asserted triple, or one that a rule gives from its premises."""

    rule: str | None = None
    premises: list["Proof"] = []
    absent: list[list[Statement]] = Field([], description="Patterns that nothing matches.")
    unmatched: list[list[Statement]] = Field([], description="The same, with further conditions.")
    cut: str | None = Field(None, description="Why the premises are left out.")


class Explanation(BaseModel):
    holds: bool
    asserted: bool
    kind: str | None = Field(description="Exogenous, Controllable, Static or Derived.")
    proof: Proof | None


class Clash(BaseModel):
    rule: str
    premises: list[Proof] = Field([], description="Left out if any is hidden from the speaker.")


class Inconsistencies(BaseModel):
    count: int
    clashes: list[Clash]


class Changed(BaseModel):
    """Counts of quads."""

    added: int
    removed: int
    warnings: list[str] = Field([], description="Only where axioms fall outside OWL 2 RL.")


class Loaded(BaseModel):
    read: int = Field(description="Quads in the files.")
    inferred: int
    graph: str = Field(description="Where triples without a graph went.")
    created: bool
    warnings: list[str]
    clash_count: int
    clashes: list[Clash]


class Installed(BaseModel):
    name: str
    digest: str
    changed: bool
    warnings: list[str]


class Difference(BaseModel):
    start: int = Field(alias="from")
    to: int
    added: list[Statement]
    removed: list[Statement]


class Stale(BaseModel):
    stale: list[Stated]
    derived: list[Statement] = Field(description="What rests on the stale facts.")


def answering(model: type[BaseModel], *statuses: int) -> dict[str, Any]:
    """A route's options, to describe its answer."""
    return {"response_model": None, "responses": {s: {"model": model} for s in statuses or [200]}}
