"""List what waits for approval, and decide on it."""

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool
from starlette.responses import JSONResponse, Response

from doxa.features.actions.results import StoredVerdict, Verdict
from doxa.features.actions.routes import refusal_of
from doxa.features.approvals import approvals
from doxa.features.approvals.results import Approval, Declined
from doxa.features.calls.results import Call
from doxa.features.calls.routes import answer_for
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["approvals"], route_class=JsonRoute)


class Decision(BaseModel, extra="forbid"):
    approve: StrictBool
    reason: str | None = Field(None, description="For whoever proposed it.")


@router.get("/approvals", response_model=list[StoredVerdict])
def list_approvals(session: RequestSession, page: RequestPage) -> Response:
    """The actions and calls that wait for approval, the latest first. Admins only."""
    return page.of(session.read(approvals.waiting, page.limit + 1, page.offset))


@router.get("/approvals/{id}")
def get_approval(session: RequestSession, id: str) -> Approval:
    """What became of an action that asked for approval: `waiting`, `approved` or `declined`."""
    return session.read(approvals.state, id)


@router.post(
    "/approvals/{id}",
    response_model=Verdict | Call | Declined,
    responses=refusal_of("Verdict", "Call"),
)
def settle_approval(session: RequestSession, id: str, decision: Decision) -> Response:
    """Decline an action, or approve it, so that it is judged again and committed. An approved call
    is held. Admins only."""
    answer = approvals.settle(session, id, decision.approve, decision.reason)
    return JSONResponse(answer, 200 if answer.get("conforms", True) else 422)


@router.post("/calls/{id}/confirm", response_model=Call, responses=refusal_of("Call"))
def confirm_call(session: RequestSession, id: str, decision: Decision) -> Response:
    """Report what the person behind the caller said of a call that waits for approval."""
    return answer_for(approvals.confirm(session, id, decision.approve, decision.reason))
