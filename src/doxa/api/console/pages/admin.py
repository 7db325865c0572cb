"""The admins' queues, and the console as another speaker sees it."""

from typing import Annotated, Any

from fastapi import Form
from starlette.responses import RedirectResponse, Response

from doxa.access.speakers import Tier
from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.reads import people
from doxa.api.console.visits import Visiting
from doxa.errors import Forbidden
from doxa.features.approvals import approvals
from doxa.features.calls import listing
from doxa.features.credentials import tokens
from doxa.features.glossary import gaps
from doxa.features.runs import runs

router = guarded_router()


@router.get("/admin")
def queues(visit: Visiting) -> Response:
    if visit.viewer.speaker.tier is not Tier.ADMIN:
        raise Forbidden("forbidden", "This page is for admins.")
    session, limit = visit.present, visit.session.settings.console_rows
    only_halted = True
    data: dict[str, Any] = {
        "approvals": session.read(approvals.waiting, limit, 0),
        "calls": session.read(listing.page, "unknown", None, limit, 0),
        "runs": session.read(runs.page, only_halted, limit, 0),
        "gaps": session.read(gaps.page, limit, 0),
        "tokens": session.read(tokens.listing)[:limit],
    }
    labels = visit.speaker_labels([item for queue in data.values() for item in queue])
    speakers = session.read(people.speakers)
    return visit.page("admin", {**data, "speakers": speakers, "labels": labels}, limit=limit)


@router.post("/admin/approvals/{id}")
def settle(
    visit: Visiting, id: str, approve: Annotated[bool, Form()], reason: Annotated[str, Form()] = ""
) -> Response:
    """An approved action is judged again, so its new verdict is what the admin sees next."""
    answer = approvals.settle(visit.writer(), id, approve, reason.strip() or None)
    return RedirectResponse(link("verdicts", answer["id"]) if approve else link("admin"), 303)


@router.post("/admin/runs/{id}/resume")
def resume(visit: Visiting, id: str) -> Response:
    visit.writer().write(runs.resume, id)
    return RedirectResponse(link("admin"), 303)


@router.post("/admin/runs/{id}/end")
def end(visit: Visiting, id: str) -> Response:
    visit.writer().write(runs.end, id)
    return RedirectResponse(link("admin"), 303)


@router.post("/admin/gaps/{id}/dismiss")
def dismiss(visit: Visiting, id: str) -> Response:
    visit.writer().write(gaps.dismiss, id)
    return RedirectResponse(link("admin"), 303)


@router.post("/admin/view-as")
def view_as(visit: Visiting, speaker: Annotated[str, Form()] = "") -> Response:
    """Without a speaker, the admin is themselves again."""
    if not visit.sign_in or (visit.admin or visit.viewer).speaker.tier is not Tier.ADMIN:
        raise Forbidden("forbidden", "Sign in as an admin to view as another speaker.")
    visit.sign_in.viewing_as = speaker or None
    return RedirectResponse(link("browse" if speaker else "admin"), 303)
