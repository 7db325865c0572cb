"""The admins' queues, and the console as another speaker sees it."""

from typing import Annotated, Any

from fastapi import Form
from starlette.responses import RedirectResponse, Response

from doxa.access.speakers import Tier
from doxa.api.console import clicks
from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.reads import people
from doxa.api.console.visits import Visiting
from doxa.errors import Conflict, Forbidden
from doxa.features.approvals import approvals
from doxa.features.calls import listing
from doxa.features.credentials import tokens
from doxa.features.glossary import gaps
from doxa.features.runs import runs

router = guarded_router()

Text = Annotated[str, Form()]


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
    visit: Visiting, id: str, approve: Annotated[bool, Form()], reason: Text = ""
) -> Response:
    session = visit.writer()

    def decide() -> None:
        try:
            approvals.settle(session, id, approve, reason.strip() or None)
        except Conflict as conflict:
            is_repeat = conflict.extra.get("status") == ("approved" if approve else "declined")
            if not is_repeat:
                raise

    return clicks.act(decide, "verdicts", id)


@router.post("/admin/runs/{id}/resume")
def resume(visit: Visiting, id: str, halted_at: Text = "") -> Response:
    return clicks.act(lambda: visit.writer().write(clicks.resume, id, halted_at), "runs", id)


@router.get("/admin/runs/{id}/end")
def confirm_end(visit: Visiting, id: str) -> Response:
    run = visit.present.read(runs.one, id)
    if run["ended"]:
        return RedirectResponse(link("runs", id), 303)
    return visit.page("end_run", {"run": run, "labels": visit.speaker_labels([run])})


@router.post("/admin/runs/{id}/end")
def end(visit: Visiting, id: str) -> Response:
    return clicks.act(lambda: visit.writer().write(runs.end, id), "runs", id)


@router.post("/admin/gaps/{id}/dismiss")
def dismiss(visit: Visiting, id: str, first_asked: Text = "") -> Response:
    session = visit.writer()
    return clicks.act(lambda: session.write(clicks.dismiss, id, first_asked), "admin", "gaps", id)


@router.get("/admin/gaps/{id}")
def gap(visit: Visiting, id: str) -> Response:
    """Nothing is kept of a gap once it is dismissed."""
    standing = visit.present.read(gaps.page, 2**31, 0)
    return visit.page("gap", {"gap": next((it for it in standing if it["id"] == id), None)})


@router.post("/admin/view-as")
def view_as(visit: Visiting, speaker: Text = "") -> Response:
    """Without a speaker, the admin is themselves again."""
    if not visit.sign_in or (visit.admin or visit.viewer).speaker.tier is not Tier.ADMIN:
        raise Forbidden("forbidden", "Sign in as an admin to view as another speaker.")
    visit.sign_in.viewing_as = speaker or None
    return RedirectResponse(link("browse" if speaker else "admin"), 303)
