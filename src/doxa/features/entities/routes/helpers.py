"""Helpers: the canned queries of the installed packs."""

from typing import Annotated, Any

from fastapi import Path, Query
from starlette.requests import Request
from starlette.responses import Response

from doxa.features.entities import helpers
from doxa.features.entities.as_text import as_text
from doxa.features.entities.results import BlockedTask, Step
from doxa.features.entities.routes.common import answer, entity_router
from doxa.packs.results import Helper
from doxa.web.context import RequestSession

router = entity_router("helpers")

Name = Annotated[str, Path(description="A helper that GET /helpers lists.")]


@router.get("/helpers", response_model=list[Helper])
def list_helpers(session: RequestSession) -> Response:
    """List the canned queries, with their parameters."""
    return answer(session.read(as_text(helpers.catalogue)))


# The shipped helpers have routes of their own only so that /openapi.json can describe them.


@router.get("/helpers/blocked-tasks", response_model=list[BlockedTask])
def get_blocked_tasks(session: RequestSession) -> Response:
    """List the unfinished tasks that an unfinished task holds up."""
    return answer(session.read(as_text(helpers.run), "blocked-tasks", {}))


@router.get("/helpers/workload", response_model=dict[str, int])
def get_workload(session: RequestSession) -> Response:
    """Count each person's open and in-progress tasks. `unassigned` counts those of nobody."""
    return answer(session.read(as_text(helpers.run), "workload", {}))


@router.get("/helpers/project-summary/{id}", response_model=dict[str, int])
def get_project_summary(session: RequestSession, id: str) -> Response:
    """Count a project's tasks by status."""
    return answer(session.read(as_text(helpers.run), "project-summary", {"id": id}))


@router.get("/helpers/path", response_model=list[Step])
def find_path(
    session: RequestSession,
    from_id: str,
    to_id: str,
    depth: Annotated[int | None, Query(description="The most steps: 5, or up to 10.")] = None,
) -> Response:
    """Find a shortest chain of relations between two entities. It is empty if there is none."""
    given = {"from_id": from_id, "to_id": to_id, "depth": depth}
    return answer(session.read(as_text(helpers.run), "path", given))


@router.get("/helpers/{name}", response_model=Any)
def run_helper(session: RequestSession, request: Request, name: Name) -> Response:
    """Run a canned query. Its parameters go in the query string."""
    given = {key: value for key, value in request.query_params.items() if key != "at"}
    return answer(session.read(as_text(helpers.run), name, given))
