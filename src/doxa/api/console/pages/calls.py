"""Calls on tools, the runs that they belong to, and an admin's word on their outcome."""

from typing import Annotated, Any, Literal, get_args

from fastapi import Form, Query
from starlette.responses import Response

from doxa.api.console.clicks import act
from doxa.api.console.guard import guarded_router
from doxa.api.console.reads import timelines
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import BadInput, TooLarge
from doxa.features.calls import listing, settling
from doxa.features.calls.results import Status
from doxa.rdf.json_text import parse_json

router = guarded_router()

Offset = Annotated[int, Query(ge=0, lt=2**31)]

_AROUND = 9
"""Calls in the timeline on one call's page."""


@router.get("/calls")
def calls(
    visit: Visiting, status: Status | None = None, run: str | None = None, offset: Offset = 0
) -> Response:
    size = visit.session.settings.console_page
    found = visit.present.read(listing.page, status, run, size + 1, offset)
    labels = visit.speaker_labels(found)
    data = {"calls": found[:size], "more": len(found) > size, "labels": labels}
    choices = {"statuses": get_args(Status), "chosen": status, "run": run}
    return visit.page("calls", data, 200, offset=offset, size=size, **choices)


@router.get("/calls/{id}")
def call(visit: Visiting, id: str) -> Response:
    return _call(visit, id)


@router.post("/calls/{id}")
def settle(
    visit: Visiting,
    id: str,
    outcome: Annotated[Literal["done", "done-without-effect", "failed"], Form()],
    result: Annotated[str, Form()] = "",
) -> Response:
    session = visit.writer()
    if outcome == "failed":
        return act(lambda: session.write(settling.failed, id, None), "calls", id)
    if outcome == "done-without-effect":
        return act(lambda: session.write(settling.done_without_effect, id), "calls", id)
    try:
        given = parse_json(result, session.settings) if result.strip() else None
    except (BadInput, TooLarge) as error:
        return _call(visit, id, error.status, error=error.as_json(), typed=result)
    return act(lambda: session.write(settling.done, id, given), "calls", id)


def _call(visit: Visit, id: str, status: int = 200, **extras: Any) -> Response:
    found = visit.present.read(listing.one, id)
    speakers = [found, *({"speaker": event["by"]} for event in found["history"])]
    run = found.get("run")
    data = {
        "call": found,
        "timeline": visit.present.read(timelines.around, run, id, _AROUND) if run else None,
        "labels": visit.speaker_labels(speakers),
    }
    return visit.page("call", data, status, **extras)


@router.get("/runs")
def list_runs(visit: Visiting, offset: Offset = 0) -> Response:
    size = visit.session.settings.console_page
    found = visit.present.read(timelines.runs_with_counts, size + 1, offset)
    labels = visit.speaker_labels(found)
    data = {"runs": found[:size], "more": len(found) > size, "labels": labels}
    return visit.page("runs", data, offset=offset, size=size)


@router.get("/runs/{id}")
def run(visit: Visiting, id: str, offset: Offset = 0) -> Response:
    size = visit.session.settings.console_page
    timeline = visit.present.read(timelines.of_run, id, size, offset)
    calls = [span["call"] for span in timeline["spans"]]
    labels = visit.speaker_labels([timeline["run"]] if timeline["run"] else calls)
    return visit.page("run", {"timeline": timeline, "labels": labels}, offset=offset, size=size)
