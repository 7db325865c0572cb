"""Proofs and clashes."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from doxa.graphs import reasons
from doxa.http.answers import Explanation, Inconsistencies, answering
from doxa.http.context import RequestSession

router = APIRouter(tags=["reasoning"])

TermText = Annotated[str, Query(description="A term as in N-Triples, or a prefixed name.")]


@router.get("/explain", **answering(Explanation))
def explain(session: RequestSession, s: TermText, p: TermText, o: TermText) -> dict[str, Any]:
    """Say whether a triple holds, with a proof tree down to asserted quads."""
    return session.read(reasons.explain, s, p, o)


@router.get("/inconsistencies", **answering(Inconsistencies))
def inconsistencies(
    session: RequestSession, offset: Annotated[int, Query(ge=0)] = 0
) -> dict[str, Any]:
    """Count the logical clashes in the caller's view, and list a page of them with proofs."""
    return session.read(reasons.inconsistencies, offset)
