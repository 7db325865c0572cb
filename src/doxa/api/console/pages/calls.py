"""Calls on tools, and an admin's word on those whose outcome is unknown."""

from typing import Annotated, Literal, get_args

from fastapi import Form, Query
from starlette.responses import RedirectResponse, Response

from doxa.access.speakers import Tier
from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.visits import Visiting
from doxa.features.calls import listing, settling
from doxa.features.calls.results import Status
from doxa.rdf.json_text import parse_json

router = guarded_router()

_PAGE = 25


@router.get("/calls")
def calls(
    visit: Visiting,
    status: Status | None = None,
    run: str | None = None,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Response:
    found = visit.present.read(listing.page, status, run, _PAGE + 1, offset)
    labels = visit.speaker_labels(found)
    data = {"calls": found[:_PAGE], "more": len(found) > _PAGE, "labels": labels}
    choices = {"statuses": get_args(Status), "chosen": status, "run": run}
    return visit.page("calls", data, 200, offset=offset, size=_PAGE, **choices)


@router.get("/calls/{id}")
def call(visit: Visiting, id: str) -> Response:
    found = visit.present.read(listing.one, id)
    speakers = [found, *({"speaker": event["by"]} for event in found["history"])]
    data = {"call": found, "labels": visit.speaker_labels(speakers)}
    return visit.page("call", data, may_settle=visit.viewer.speaker.tier is Tier.ADMIN)


@router.post("/calls/{id}")
def settle(
    visit: Visiting,
    id: str,
    outcome: Annotated[Literal["done", "done-without-effect", "failed"], Form()],
    result: Annotated[str, Form()] = "",
) -> Response:
    session = visit.writer()
    if outcome == "failed":
        session.write(settling.failed, id, None)
    elif outcome == "done-without-effect":
        session.write(settling.done_without_effect, id)
    else:
        given = parse_json(result, session.settings) if result.strip() else None
        session.write(settling.done, id, given)
    return RedirectResponse(link("calls", id), 303)
