"""The glossary, its gaps, and governed runs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.responses import Response

from doxa.entities.listing import LARGEST_OFFSET, LARGEST_PAGE, PAGE
from doxa.glossary import gaps, runs, terms
from doxa.http.context import RequestSession
from doxa.http.helpers import Parameter

router = APIRouter(tags=["glossary"])

Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET)]


class GlossaryTerm(BaseModel):
    term: str
    definition: str
    source_of_truth: str | None
    parameters: list[Parameter] = Field(description="The filters that its query takes.")
    synonyms: list[str]
    meanings: list[str] = Field(description="The terms that it may stand for, if it is ambiguous.")
    helper: str | None = Field(description="Its query, as GET /helpers names it.")
    pack: str


class Gap(BaseModel):
    id: str
    term: str
    count: int = Field(description="How often it was asked for.")
    first_asked: str
    last_asked: str
    speaker: str | None = Field(description="Who asked last.")
    run: str | None = Field(description="The run that asked last, if it was a run.")


class Run(BaseModel):
    id: str
    speaker: str
    started: str
    halted: bool
    reason: str | None
    halted_at: str | None
    ended: str | None
    meanings: dict[str, str] = Field(description="What the person chose for ambiguous terms.")


class NewRun(Run):
    token: str = Field(description="Good only at /mcp. It is shown only this once.")


@router.get("/glossary", response_model=list[GlossaryTerm])
def list_terms(session: RequestSession) -> Any:
    """List the glossary's terms. They change only with a pack."""
    return session.read(terms.listing)


@router.get("/glossary/gaps", response_model=list[Gap])
def list_gaps(session: RequestSession, limit: Limit = PAGE, offset: Offset = 0) -> Any:
    """List the terms that were asked for and are still undefined, the latest first. Admins only."""
    return session.read(gaps.page, limit, offset)


@router.delete("/glossary/gaps/{id}")
def dismiss_gap(session: RequestSession, id: str) -> dict[str, Any]:
    """Take a gap off the list without defining its term. Admins only."""
    return session.write(gaps.dismiss, id)


@router.get("/glossary/{term:path}", response_model=GlossaryTerm)
def get_term(session: RequestSession, term: str) -> Any:
    """Give a term, by its name or an approved synonym. Case and spacing do not matter."""
    return session.read(terms.one, term)


@router.post("/runs", response_model=NewRun)
def start_run(session: RequestSession, response: Response) -> Any:
    """Start a governed run of the calling speaker, and give its token."""
    response.headers["Cache-Control"] = "no-store"
    return runs.start(session)


@router.get("/runs", response_model=list[Run])
def list_runs(
    session: RequestSession,
    halted: Annotated[bool, Query(description="List only the halted ones.")] = False,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Any:
    """List the caller's runs, or everyone's for an admin, the latest first."""
    return session.read(runs.page, halted, limit, offset)


@router.get("/runs/{id}", response_model=Run)
def get_run(session: RequestSession, id: str) -> Any:
    """Tell whether a run is halted, and why. For its speaker and for admins."""
    return session.read(runs.one, id)


@router.post("/runs/{id}/resume", response_model=Run)
def resume_run(session: RequestSession, id: str) -> Any:
    """Let a halted run go on. Admins only."""
    return session.write(runs.resume, id)


@router.delete("/runs/{id}", response_model=Run)
def end_run(session: RequestSession, id: str) -> Any:
    """End a run for good, so that its token does nothing more. For its speaker and for admins."""
    return session.write(runs.end, id)
