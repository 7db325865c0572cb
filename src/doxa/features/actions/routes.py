"""Actions and verdicts."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.features.actions import audit, submitting, trials
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import Replay, Stats, StoredVerdict, Verdict
from doxa.rdf.formats.negotiation import negotiate
from doxa.txn.session import Session
from doxa.web.context import RequestBody, RequestSession
from doxa.web.documents import accept_of
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["actions"], route_class=JsonRoute)

_JSON, _JSON_LD, _TURTLE = "application/json", "application/ld+json", "text/turtle"
_VARY = {"Vary": "Accept"}


Selected = Annotated[Selection, Depends()]

_ACTION = {"schema": {"type": "object"}}
_REPORT = {_TURTLE: {"schema": {"type": "string", "description": "The SHACL report."}}}


def refusal_of(*results: str) -> dict[int | str, dict[str, Any]]:
    """Describes a 422 that is either one of these results or an error."""
    schema = {"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in (*results, "Error")]}
    description = "The action does not conform, or the request is invalid."
    return {422: {"description": description, "content": {_JSON: {"schema": schema}}}}


_REFUSED = refusal_of("Verdict")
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
    return page.of(session.read(audit.page, selection, page.limit + 1, page.offset))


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
