"""Try an action, look back on verdicts, and read the rules."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query
from starlette.responses import Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.reads.samples import sample_actions
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import DoxaError
from doxa.features.actions import audit, submitting, trials
from doxa.features.actions.audit import Selection
from doxa.store.views.schema import read_schema

router = guarded_router()

_PAGE = 25


@router.get("/gate")
def action_form(visit: Visiting, example: str = "") -> Response:
    return _form(visit, {}, example=example)


@router.post("/gate")
def judge(visit: Visiting, action: Annotated[str, Form()] = "") -> Response:
    """Keeps a verdict, and changes no data."""
    try:
        return _form(
            visit, {"action": action, "verdict": submitting.validate(visit.writer(), action)}
        )
    except DoxaError as error:
        return _form(visit, {"action": action, "error": error.as_json()}, error.status)


def _form(visit: Visit, data: dict[str, Any], status: int = 200, example: str = "") -> Response:
    samples = visit.present.read(sample_actions)
    data = {"action": samples[example].text if example in samples else ""} | data
    extras: dict[str, Any] = {"samples": samples, "example": example}
    if "verdict" in data and visit.viewer.speaker.id:
        extras["json_link"] = link("verdicts", data["verdict"]["id"], format="json")
    return visit.page("gate", data, status, **extras)


@router.get("/verdicts")
def verdicts(
    visit: Visiting, conforms: bool | None = None, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    found = visit.session.read(audit.page, Selection(conforms=conforms), _PAGE + 1, offset)
    data = {
        "stats": visit.session.read(audit.stats, Selection()),
        "verdicts": found[:_PAGE],
        "more": len(found) > _PAGE,
    }
    data["labels"] = visit.speaker_labels(found)
    return visit.page("verdicts", data, conforms=conforms, offset=offset, size=_PAGE)


@router.get("/verdicts/{id}")
def verdict(
    visit: Visiting, id: str, replay: Literal["pinned", "current"] | None = None
) -> Response:
    found = visit.session.read(audit.one, id)
    data = {
        "verdict": found,
        "labels": visit.speaker_labels([found]),
        "replay": visit.session.read(trials.replay, id, replay == "current") if replay else None,
    }
    return visit.page("verdict", data, shapes=replay)


@router.get("/rules")
def rules(visit: Visiting, pack: str | None = None) -> Response:
    """Without a choice, the first pack that has actions."""
    whole = visit.session.read(read_schema, None)
    names = [heading["name"] for heading in whole["packs"]]
    pack = pack or next((action["pack"] for action in whole["actions"]), names[0])
    schema = visit.session.read(read_schema, pack)
    (heading,) = schema["packs"]
    of_actions = [rule for action in schema["actions"] for rule in action["rules"]]
    data = {
        "pack": pack,
        "description": heading["description"],
        "actions": schema["actions"],
        "data_rules": [rule for rule in heading["rules"] if rule not in of_actions],
        "governed": [t for t in schema["classes"] + schema["predicates"] if t["kind"]],
        "acyclic": [predicate for predicate in schema["predicates"] if predicate["acyclic"]],
        "kinds": schema["kinds"],
    }
    return visit.page("rules", data, packs=names)
