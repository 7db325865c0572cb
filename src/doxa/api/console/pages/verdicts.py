"""Look back on verdicts, and on what shadow mode let through."""

from dataclasses import replace
from typing import Annotated, Literal, get_args

from fastapi import Query
from starlette.responses import Response

from doxa.api.console.filters import Filtered
from doxa.api.console.guard import guarded_router
from doxa.api.console.reads import outcomes, people, shadow
from doxa.api.console.reads.outcomes import Outcome
from doxa.api.console.visits import Visit, Visiting
from doxa.features.actions import audit, trials
from doxa.features.actions.audit import Selection

router = guarded_router()

Offset = Annotated[int, Query(ge=0, lt=2**31)]


@router.get("/verdicts")
def verdicts(
    visit: Visiting,
    selection: Filtered,
    outcome: Outcome | Literal[""] = "",
    conforms: bool | None = None,
    offset: Offset = 0,
) -> Response:
    """The counts and the chart follow every filter but the outcome."""
    size = visit.session.settings.console_page
    listed = replace(selection, conforms=conforms)
    found = visit.session.read(outcomes.page, listed, outcome or None, size + 1, offset)
    data = {
        "stats": visit.session.read(audit.stats, selection),
        "verdicts": found[:size],
        "more": len(found) > size,
        "labels": visit.speaker_labels(found),
    }
    choices = {**_choices(visit), "outcome": [(it, it.capitalize()) for it in get_args(Outcome)]}
    return visit.page(
        "verdicts", data, choices=choices, conforms=conforms, offset=offset, size=size
    )


@router.get("/verdicts/{id}")
def verdict(
    visit: Visiting, id: str, replay: Literal["pinned", "current"] | None = None
) -> Response:
    found = visit.session.read(outcomes.one, id)
    decision = found.get("decision")
    decider, led_to = (decision["by"], decision["verdict"]) if decision else (None, None)
    data = {
        "verdict": found,
        "led_to": visit.session.read(outcomes.one, led_to) if led_to else None,
        "labels": visit.speaker_labels([found, {"speaker": decider}]),
        "replay": visit.session.read(trials.replay, id, replay == "current") if replay else None,
    }
    return visit.page("verdict", data, shapes=replay)


@router.get("/shadow")
def shadow_mode(
    visit: Visiting, selection: Filtered, rule: str = "", offset: Offset = 0
) -> Response:
    size = visit.session.settings.console_page
    report = visit.present.read(shadow.report, selection, rule, size + 1, offset)
    calls = report["calls"]
    data = {
        **report,
        "calls": calls[:size],
        "more": len(calls) > size,
        "labels": visit.speaker_labels(calls),
    }
    return visit.page("shadow", data, choices=_choices(visit), rule=rule, offset=offset, size=size)


def _choices(visit: Visit) -> dict[str, list[tuple[str, str]]]:
    """What each filter offers, as values and their words. A user has no choice of speaker."""
    types = visit.present.read(audit.stats, Selection())["by_type"]
    choices = {"type": [(name, name) for name in sorted(types)]}
    if visit.viewer.speaker.is_staff:
        choices["speaker"] = [(it["id"], it["label"]) for it in visit.present.read(people.speakers)]
    return choices
