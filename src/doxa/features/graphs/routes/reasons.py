"""Proofs and clashes."""

from typing import Annotated

from fastapi import APIRouter, Query

from doxa.features.graphs import reasons
from doxa.features.graphs.results import Explanation, Inconsistencies
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["reasoning"], route_class=JsonRoute)

TermText = Annotated[str, Query(description="A term as in N-Triples, or a prefixed name.")]


@router.get("/explain")
def explain(session: RequestSession, s: TermText, p: TermText, o: TermText) -> Explanation:
    """Say whether a triple holds, with a proof tree down to asserted quads."""
    return session.read(reasons.explain, s, p, o)


@router.get("/inconsistencies")
def inconsistencies(
    session: RequestSession, offset: Annotated[int, Query(ge=0)] = 0
) -> Inconsistencies:
    """Count the logical clashes in the caller's view, and list a page of them with proofs."""
    return session.read(reasons.inconsistencies, offset)
