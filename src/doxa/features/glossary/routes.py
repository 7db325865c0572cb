"""The glossary and its gaps."""

from fastapi import APIRouter

from doxa.features.glossary import gaps, terms
from doxa.features.glossary.results import Dismissed, Gap, GlossaryTerm
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["glossary"], route_class=JsonRoute)


@router.get("/glossary")
def list_terms(session: RequestSession) -> list[GlossaryTerm]:
    """List the glossary's terms. They change only with a pack."""
    return list(map(_with_bounds, session.read(terms.listing)))


@router.get("/glossary/gaps")
def list_gaps(session: RequestSession, page: RequestPage) -> list[Gap]:
    """List the terms that were asked for and are still undefined, the latest first. Admins only."""
    return session.read(gaps.page, page.limit, page.offset)


@router.delete("/glossary/gaps/{id}")
def dismiss_gap(session: RequestSession, id: str) -> Dismissed:
    """Take a gap off the list without defining its term. Admins only."""
    return session.write(gaps.dismiss, id)


@router.get("/glossary/{term:path}")
def get_term(session: RequestSession, term: str) -> GlossaryTerm:
    """Give a term, by its name or an approved synonym. Case and spacing do not matter."""
    return _with_bounds(session.read(terms.one, term))


def _with_bounds(term: GlossaryTerm) -> GlossaryTerm:
    """These routes give null for the bounds of a parameter that has none."""
    for parameter in term["parameters"]:
        parameter.setdefault("minimum", None)
        parameter.setdefault("maximum", None)
    return term
