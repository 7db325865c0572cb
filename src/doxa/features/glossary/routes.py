"""The glossary, its gaps, and governed runs."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import JSONResponse, Response

from doxa.features.glossary import gaps, runs, terms
from doxa.features.glossary.results import Dismissed, Gap, GlossaryTerm, NewRun, Run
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


@router.post("/runs", response_model=NewRun)
def start_run(session: RequestSession) -> Response:
    """Start a governed run of the calling speaker, and give its token."""
    return JSONResponse(runs.start(session), headers={"Cache-Control": "no-store"})


@router.get("/runs")
def list_runs(
    session: RequestSession,
    page: RequestPage,
    halted: Annotated[bool, Query(description="List only the halted ones.")] = False,
) -> list[Run]:
    """List the caller's runs, or everyone's for an admin, the latest first."""
    return session.read(runs.page, halted, page.limit, page.offset)


@router.get("/runs/{id}")
def get_run(session: RequestSession, id: str) -> Run:
    """Tell whether a run is halted, and why. For its speaker and for admins."""
    return session.read(runs.one, id)


@router.post("/runs/{id}/resume")
def resume_run(session: RequestSession, id: str) -> Run:
    """Let a halted run go on. Admins only."""
    return session.write(runs.resume, id)


@router.delete("/runs/{id}")
def end_run(session: RequestSession, id: str) -> Run:
    """End a run for good, so that its token does nothing more. For its speaker and for admins."""
    return session.write(runs.end, id)


def _with_bounds(term: GlossaryTerm) -> GlossaryTerm:
    """These routes give null for the bounds of a parameter that has none."""
    for parameter in term["parameters"]:
        parameter.setdefault("minimum", None)
        parameter.setdefault("maximum", None)
    return term
