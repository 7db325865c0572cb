"""Triples and their proofs, as callers get them."""

from typing import NotRequired

from doxa.rdf.terms import Triple
from doxa.results import Result


class Statement(Result):
    """A triple, with its terms as in N-Triples."""

    s: str
    p: str
    o: str


class Provenance(Result, total=False):
    graph: str
    speaker: str | None
    commit: int | None
    time: str | None
    since: str | None


class Stated(Statement, Provenance):
    """An asserted triple, with where, by whom and when it was last stated."""


class Proof(Stated, total=False):
    """An asserted triple, or one that a rule gives from its premises."""

    stale: bool
    rule: str
    premises: list["Proof"]
    absent: list[list[Statement]]
    """Patterns that nothing matches."""
    unmatched: list[list[Statement]]
    """The same, with further conditions."""
    cut: str
    """Why the premises are left out."""


class Clash(Result):
    rule: str
    premises: NotRequired[list[Proof]]
    """Left out if any is hidden from the speaker."""


def statement(triple: Triple) -> Statement:
    s, p, o = triple
    return {"s": s, "p": p, "o": o}
