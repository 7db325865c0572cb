"""Actions, verdicts and approvals."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, StrictBool
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.features.actions import approvals, audit, submitting, trials
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import Approval, Declined, Replay, Stats, StoredVerdict, Verdict
from doxa.rdf.formats.negotiation import negotiate
from doxa.txn.session import Session
from doxa.web.context import RequestSession
from doxa.web.documents import accept_of
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["actions"], route_class=JsonRoute)

_JSON, _JSON_LD, _TURTLE = "application/json", "application/ld+json", "text/turtle"
_VARY = {"Vary": "Accept"}


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    approve: StrictBool


def _selection(
    since: datetime | None = None,
    until: datetime | None = None,
    speaker: str | None = None,
    type: str | None = None,
    conforms: bool | None = None,
) -> Selection:
    return Selection(since, until, speaker, type, conforms)


Selected = Annotated[Selection, Depends(_selection)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]

_ACTION = {"schema": {"type": "object"}}
_REFUSAL = {"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in ("Verdict", "Error")]}
_REPORT = {_TURTLE: {"schema": {"type": "string", "description": "The SHACL report."}}}
_REFUSED: dict[int | str, dict[str, Any]] = {
    422: {
        "description": "The action does not conform, or the request is invalid.",
        "content": {_JSON: {"schema": _REFUSAL}},
    }
}
_JUDGED: dict[int | str, dict[str, Any]] = {
    200: {"content": _REPORT},
    422: _REFUSED[422] | {"content": _REFUSED[422]["content"] | _REPORT},
}
_WAITING: dict[int | str, dict[str, Any]] = {
    202: {"model": Verdict, "description": "The action waits for approval.", "content": _REPORT}
}
_JUDGING: dict[str, Any] = {
    "response_model": Verdict,
    "openapi_extra": {
        "requestBody": {"required": True, "content": {_JSON: _ACTION, _JSON_LD: _ACTION}}
    },
}


@router.post("/actions/validate", responses=_JUDGED, **_JUDGING)
async def validate_action(request: Request) -> Response:
    """Judge an action and change no data. `Accept: text/turtle` gives the SHACL report."""
    return await run_in_threadpool(_judge, submitting.validate, request, await request.body())


@router.post("/actions", responses=_JUDGED | _WAITING, **_JUDGING)
async def propose_action(request: Request) -> Response:
    """Judge an action and commit its effects. One that needs approval answers 202."""
    return await run_in_threadpool(_judge, submitting.propose, request, await request.body())


@router.get("/verdicts", response_model=list[StoredVerdict])
def list_verdicts(
    session: RequestSession,
    request: Request,
    selection: Selected,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response:
    """The caller's verdicts, or everyone's for admins and agents, the latest first."""
    return _page(request, session.read(audit.page, selection, limit + 1, offset), limit, offset)


@router.get("/verdicts/stats")
def count_verdicts(session: RequestSession, selection: Selected) -> Stats:
    """Count verdicts by action class, by failed shape and by faulted field."""
    return session.read(audit.stats, selection)


@router.get(
    "/verdicts/{id}",
    response_model=StoredVerdict,
    responses={200: {"content": _REPORT | {_JSON_LD: _ACTION}}},
)
def get_verdict(session: RequestSession, request: Request, id: str) -> Response:
    """One verdict: as JSON, as a schema.org Action in JSON-LD, or as a SHACL report in Turtle."""
    media_type = negotiate(accept_of(request), [_JSON, _JSON_LD, _TURTLE])
    if media_type == _TURTLE:
        return Response(session.read(audit.report, id), headers=_VARY, media_type=_TURTLE)
    job = audit.as_schema_org if media_type == _JSON_LD else audit.one
    return JSONResponse(session.read(job, id), headers=_VARY, media_type=media_type)


@router.post("/verdicts/{id}/replay")
def replay_verdict(
    session: RequestSession, id: str, shapes: Literal["pinned", "current"] = "pinned"
) -> Replay:
    """Judge the action again under its pins, or with today's packs. A user gets only `same`."""
    return session.read(trials.replay, id, shapes == "current")


@router.get("/approvals", response_model=list[StoredVerdict])
def list_approvals(
    session: RequestSession, request: Request, limit: Limit = 100, offset: Offset = 0
) -> Response:
    """The actions that wait for approval, the latest first. Admins only."""
    return _page(request, session.read(approvals.waiting, limit + 1, offset), limit, offset)


@router.get("/approvals/{id}")
def get_approval(session: RequestSession, id: str) -> Approval:
    """What became of an action that asked for approval: `waiting`, `approved` or `declined`."""
    return session.read(approvals.state, id)


@router.post("/approvals/{id}", response_model=Verdict | Declined, responses=_REFUSED)
def settle_approval(session: RequestSession, id: str, decision: Decision) -> Response:
    """Decline an action, or approve it, so that it is judged again and committed. Admins only."""
    answer = session.write(approvals.settle, id, decision.approve)
    return JSONResponse(answer, 200 if answer.get("conforms", True) else 422)


def _judge(decide: Callable[[Session, bytes], Verdict], request: Request, body: bytes) -> Response:
    session: Session = request.scope["doxa"]
    media_type = negotiate(accept_of(request), [_JSON, _TURTLE, _JSON_LD])
    verdict = decide(session, body)
    status = 422 if not verdict["conforms"] else 202 if "approval" in verdict else 200
    headers = _VARY | {"Doxa-Verdict": verdict["id"]}
    if media_type == _TURTLE:
        report = session.using().read(audit.report_just_given, verdict["id"])
        return Response(report, status, headers, _TURTLE)
    return JSONResponse(verdict, status, headers)


def _page(request: Request, items: list[StoredVerdict], limit: int, offset: int) -> Response:
    following = request.url.include_query_params(offset=offset + limit)
    headers = {"Link": f'<{following}>; rel="next"'} if len(items) > limit else None
    return JSONResponse(items[:limit], headers=headers)
