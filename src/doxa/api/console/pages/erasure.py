"""Erase something for good, after a dry run that shows what would go.

A form carries the dry run that its page showed. So however often it is sent, and however late, it
erases that or nothing.
"""

import hashlib
import json
from threading import Lock
from typing import Annotated, Any

from fastapi import Form
from starlette.responses import RedirectResponse, Response

from doxa.access.speakers import Tier
from doxa.api.console.guard import guarded_router
from doxa.api.console.kept import kept_texts
from doxa.api.console.links import link
from doxa.api.console.paging import Offset
from doxa.api.console.reads import erasures
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import BadInput, Conflict, Forbidden, Invalid, NotFound
from doxa.features.erasure import erasing
from doxa.features.erasure.results import Erased

router = guarded_router()

_ERASING = Lock()
"""A second click waits here for the first, and then finds its work done."""


@router.get("/erasure")
def dry_run(visit: Visiting, id: str = "", changed: bool = False, offset: Offset = 0) -> Response:
    _require_admin(visit)
    session, size = visit.present, visit.session.settings.console_page
    past = session.read(erasing.page, size + 1, offset)
    data: dict[str, Any] = {"id": id, "erasures": past[:size], "more": len(past) > size}
    status, names = 200, list[str]()
    if id.strip():
        try:
            plan = erasing.erase(
                session, session.read(erasures.spelt_out, id.strip()), dry_run=True
            )
            data |= {"plan": plan, "digest": _digest(plan), "commit": session.trace.commit}
            others = session.read(erasures.namesakes, plan["id"])
            data["namesakes"] = [name for name in others if name not in plan["nodes"]]
            names = [*plan["nodes"], *plan["references"]]
        except (BadInput, Conflict, Invalid, NotFound) as error:
            status, data["error"] = error.status, error.as_json()
            names = data["alike"] = session.read(erasures.alike, id) if status != 409 else []
    data |= session.read(erasures.named, names, visit.languages)
    data["labels"] |= visit.speaker_labels(past[:size])
    return visit.page("erasure", data, status, changed=changed, offset=offset)


@router.post("/erasure")
def erase(
    visit: Visiting,
    id: Annotated[str, Form()],
    digest: Annotated[str, Form()],
    commit: Annotated[int, Form(ge=0)],
) -> Response:
    """`commit` is the one that the dry run saw."""
    _require_admin(visit)
    session = visit.writer().using(abandoned=None)  # A second click abandons the first request.
    with _ERASING:
        if not (done := session.read(erasures.first_since, id, commit)):
            if _digest(erasing.erase(session, id, dry_run=True)) != digest:
                return RedirectResponse(link("erasure", id=id, changed="true"), 303)
            warnings = erasing.erase(session, id).get("warnings", [])
            done, kept = session.trace.commit, kept_texts(visit)
            kept.keep(visit.viewer.speaker.id, json.dumps(warnings), key=f"erasure-{done}")
    return RedirectResponse(link("erasure", str(done)), 303)


@router.get("/erasure/{commit}")
def receipt(visit: Visiting, commit: int) -> Response:
    _require_admin(visit)
    done = visit.present.read(erasures.made_by, commit)
    warnings = kept_texts(visit).find(visit.viewer.speaker.id, f"erasure-{commit}") or "[]"
    data = {
        "erasure": done,
        "warnings": json.loads(warnings),
        "namesakes": visit.present.read(erasures.namesakes, done["id"]),
        "labels": visit.speaker_labels([done]),
    }
    return visit.page("erased", data)


def _require_admin(visit: Visit) -> None:
    if visit.viewer.speaker.tier is not Tier.ADMIN:
        raise Forbidden("forbidden", "This page is for admins.")


def _digest(plan: Erased) -> str:
    shown = [plan["id"], plan["quads"], plan["nodes"], plan["references"], plan["verdicts"]]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()
