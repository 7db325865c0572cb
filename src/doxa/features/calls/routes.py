"""Hold a call, settle it, and look it up."""

from typing import Annotated, Any, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, StrictBool, model_validator
from starlette.responses import JSONResponse, Response

from doxa.features.actions.routes import refusal_of
from doxa.features.calls import holding, listing, settling
from doxa.features.calls.holding import for_calls
from doxa.features.calls.results import Call, Status, ToolRules
from doxa.rdf.json_text import to_json
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(tags=["calls"], route_class=JsonRoute)


class NewCall(BaseModel, extra="forbid"):
    tool: str | None = Field(None, description="A name that a pack gives with doxa:tool.")
    arguments: dict[str, Any] | None = Field(None, description="As the tool will get them.")
    action: dict[str, Any] | None = Field(None, description="In place of a tool and arguments.")
    run: str | None = Field(None, description="One of the caller's runs.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.tool is None) == (self.action is None) or (self.action and self.arguments):
            raise ValueError('Give either "tool" and "arguments", or "action"')
        return self


class Success(BaseModel, extra="forbid"):
    result: Any = Field(None, description="What the tool returned.")
    effect: StrictBool = Field(True, description="An admin gives false to change no data.")


class Failure(BaseModel, extra="forbid"):
    error: Any = Field(None, description="What the tool said.")


JUDGED: dict[int | str, dict[str, Any]] = {
    202: {"model": Call, "description": "The call waits for approval."},
    **refusal_of("Call"),
}


def answer_for(call: Call) -> Response:
    status = {"refused": 422, "waiting": 202}.get(call["status"], 200)
    return JSONResponse(call, status, {"Doxa-Verdict": call["id"]})


@router.post("/calls", response_model=Call, responses=JUDGED)
def hold_call(session: RequestSession, new: NewCall) -> Response:
    """Judge a call before its tool runs. Run the tool only if the status is `held`."""
    if new.tool is None:
        return answer_for(holding.call_action(session, to_json(new.action), new.run))
    return answer_for(holding.call_tool(session, new.tool, new.arguments or {}, new.run))


@router.get("/calls", response_model=list[Call])
def list_calls(
    session: RequestSession,
    page: RequestPage,
    status: Status | None = None,
    run: Annotated[str | None, Query(description="A run's id.")] = None,
) -> Response:
    """The caller's calls, or everyone's for admins and agents, the latest first."""
    return page.of(for_calls(session).read(listing.page, status, run, page.limit + 1, page.offset))


@router.get("/calls/tools")
def list_tools(session: RequestSession) -> list[ToolRules]:
    """The tools that the packs name, each with its rules in words."""
    return for_calls(session).read(listing.tools)


@router.get("/calls/{id}")
def get_call(session: RequestSession, id: str) -> Call:
    """One call, with its status and its history."""
    return for_calls(session).read(listing.one, id)


@router.delete("/calls/{id}")
def withdraw_call(session: RequestSession, id: str) -> Call:
    """Withdraw a call that waits for approval."""
    return for_calls(session).write(holding.withdraw, id)


@router.post("/calls/{id}/done")
def report_done(session: RequestSession, id: str, success: Success | None = None) -> Call:
    """The tool worked: run the effect, and store the result. If that fails, it is `unknown`."""
    if success and not success.effect:
        return session.write(settling.done_without_effect, id)
    return for_calls(session).write(settling.done, id, success and success.result)


@router.post("/calls/{id}/failed")
def report_failure(session: RequestSession, id: str, failure: Failure | None = None) -> Call:
    """The tool did nothing: free what was held."""
    error = failure and failure.error
    text = error if error is None or isinstance(error, str) else to_json(error)
    return for_calls(session).write(settling.failed, id, text)
