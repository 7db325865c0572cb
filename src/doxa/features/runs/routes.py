"""Start, list, resume and end runs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from doxa.access.speakers import Scope
from doxa.features.runs import runs
from doxa.features.runs.results import NewRun, Run
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["runs"], route_class=JsonRoute)


class Launch(BaseModel, extra="forbid"):
    facts: dict[str, Any] = Field({}, description="Such as the signed-in customer.")
    allow: list[Scope] | None = Field(
        None, min_length=1, description="Scopes for its token, if fewer than the caller's."
    )


@router.post("/runs", response_model=NewRun)
def start_run(session: RequestSession, launch: Launch | None = None) -> Response:
    """Start a governed run of the calling speaker, and give its token."""
    run = runs.start(session, launch.facts, launch.allow) if launch else runs.start(session)
    return JSONResponse(run, headers={"Cache-Control": "no-store"})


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
