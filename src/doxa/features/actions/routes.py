"""Actions, verdicts and approvals."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, StrictBool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.features.actions import approvals, audit, submitting, trials
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import Approval, Declined, Replay, Stats, StoredVerdict, Verdict
from doxa.rdf.formats.negotiation import negotiate
from doxa.txn.session import Session
from doxa.web.context import RequestBody, RequestSession
from doxa.web.documents import accept_of
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["actions"], route_class=JsonRoute)

_JSON, _JSON_LD, _TURTLE = "application/json", "application/ld+json", "text/turtle"
_VARY = {"Vary": "Accept"}


class Decision(BaseModel, extra="forbid"):
    approve: StrictBool


Selected = Annotated[Selection, Depends()]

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
def validate_action(session: RequestSession, request: Request, body: RequestBody) -> Response:
    """Judge an action and change no data. `Accept: text/turtle` gives the SHACL report."""
    return _judge(submitting.validate, session, request, body)


@router.post("/actions", responses=_JUDGED | _WAITING, **_JUDGING)
def propose_action(session: RequestSession, request: Request, body: RequestBody) -> Response:
    """Judge an action and commit its effects. One that needs approval answers 202."""
    return _judge(submitting.propose, session, request, body)


@router.get("/verdicts", response_model=list[StoredVerdict])
def list_verdicts(session: RequestSession, selection: Selected, page: RequestPage) -> Response:
    """The caller's verdicts, or everyone's for admins and agents, the latest first."""
    return _cut(session.read(audit.page, selection, page.limit + 1, page.offset), page)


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
def list_approvals(session: RequestSession, page: RequestPage) -> Response:
    """The actions that wait for approval, the latest first. Admins only."""
    return _cut(session.read(approvals.waiting, page.limit + 1, page.offset), page)


@router.get("/approvals/{id}")
def get_approval(session: RequestSession, id: str) -> Approval:
    """What became of an action that asked for approval: `waiting`, `approved` or `declined`."""
    return session.read(approvals.state, id)


@router.post("/approvals/{id}", response_model=Verdict | Declined, responses=_REFUSED)
def settle_approval(session: RequestSession, id: str, decision: Decision) -> Response:
    """Decline an action, or approve it, so that it is judged again and committed. Admins only."""
    answer = session.write(approvals.settle, id, decision.approve)
    return JSONResponse(answer, 200 if answer.get("conforms", True) else 422)


def _judge(
    decide: Callable[[Session, bytes], Verdict], session: Session, request: Request, body: bytes
) -> Response:
    media_type = negotiate(accept_of(request), [_JSON, _TURTLE, _JSON_LD])
    verdict = decide(session, body)
    status = 422 if not verdict["conforms"] else 202 if "approval" in verdict else 200
    headers = _VARY | {"Doxa-Verdict": verdict["id"]}
    if media_type == _TURTLE:
        report = session.using().read(audit.report_just_given, verdict["id"])
        return Response(report, status, headers, _TURTLE)
    return JSONResponse(verdict, status, headers)


def _cut(items: list[StoredVerdict], page: RequestPage) -> Response:
    headers = page.link_to_next() if len(items) > page.limit else None
    return JSONResponse(items[: page.limit], headers=headers)
