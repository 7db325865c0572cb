"""Proofs and clashes."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from doxa.http.answers import Explanation, Inconsistencies, answering
from doxa.http.context import Doxa

router = APIRouter(tags=["reasoning"])

TermText = Annotated[str, Query(description="A term as in N-Triples, or a prefixed name.")]


@router.get("/explain", **answering(Explanation))
def explain(doxa: Doxa, s: TermText, p: TermText, o: TermText) -> dict[str, Any]:
    """Say whether a triple holds, with a proof tree down to asserted quads."""
    return doxa.graphs.explain(s, p, o)


@router.get("/inconsistencies", **answering(Inconsistencies))
def inconsistencies(doxa: Doxa, offset: Annotated[int, Query(ge=0)] = 0) -> dict[str, Any]:
    """Count the logical clashes in the caller's view, and list a page of them with proofs."""
    return doxa.graphs.inconsistencies(offset)
