"""Try an action, and read the rules."""

import secrets
from typing import Annotated, Any

from fastapi import Form
from starlette.responses import RedirectResponse, Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.reads.outcomes import judged_under
from doxa.api.console.reads.samples import sample_actions
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import DoxaError
from doxa.features.actions import submitting
from doxa.store.views.schema import read_schema
from doxa.txn.session import fingerprint_of

router = guarded_router()

Text = Annotated[str, Form()]


@router.get("/gate")
def action_form(visit: Visiting, example: str = "", judged: str = "") -> Response:
    if not judged:
        return _form(visit, {}, example=example)
    try:
        tried = visit.present.read(judged_under, visit.session.caller.name, _key(judged))
    except DoxaError as error:
        return _form(visit, {"error": error.as_json()}, error.status)
    return _form(visit, dict(tried))


@router.post("/gate")
def judge(visit: Visiting, action: Text = "", once: Text = "") -> Response:
    """Keeps one verdict, however often the form is sent, and leads to an address that shows it."""
    judged = fingerprint_of([once or secrets.token_urlsafe(), action])[:32]
    try:
        session = visit.writer().using(idempotency_key=_key(judged), fingerprint=judged)
        submitting.validate(session, action)
    except DoxaError as error:
        return _form(visit, {"action": action, "error": error.as_json()}, error.status)
    format = visit.request.query_params.get("format")
    return RedirectResponse(link("gate", judged=judged, format=format), 303)


def _key(judged: str) -> str:
    """An address must not lead to what a program sent under a key of its own."""
    return f"console-{fingerprint_of([judged])}"


def _form(visit: Visit, data: dict[str, Any], status: int = 200, example: str = "") -> Response:
    samples = visit.present.read(sample_actions)
    data = {"action": samples[example].text if example in samples else ""} | data
    once = secrets.token_urlsafe()
    return visit.page("gate", data, status, samples=samples, example=example, once=once)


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
