"""Each click acts once, and on what its page showed.

A click leads to the page of what it changed, and never back to a queue, where a second click would
land on the next item's button. A form that is sent twice leads there twice.
"""

from collections.abc import Callable

from starlette.responses import RedirectResponse, Response

from doxa.access.speakers import Tier
from doxa.api.console.links import link
from doxa.errors import Conflict
from doxa.features.glossary import gaps
from doxa.features.runs import runs
from doxa.txn.draft import Draft

_OVERTAKEN = ("already-decided", "already-settled", "page-outdated")


def act(change: Callable[[], object], *page: str) -> Response:
    """The page then says whether the click counted, or had been overtaken by something else."""
    try:
        change()
    except Conflict as conflict:
        if conflict.code not in _OVERTAKEN:
            raise
        return RedirectResponse(link(*page, click="late"), 303)
    return RedirectResponse(link(*page, click="done"), 303)


def resume(draft: Draft, id: str, halted_at: str) -> None:
    """Lift the halt that was shown, and no later one."""
    draft.speaker.require(Tier.ADMIN, "resume a run")
    run = runs.one(draft, id)
    if run["ended"] or (halted_at and run["halted_at"] not in (None, halted_at)):
        raise Conflict("page-outdated", "The run has ended, or has been halted again.")
    runs.resume(draft, id)


def dismiss(draft: Draft, id: str, first_asked: str) -> None:
    """Dismiss the gap that was shown, and not one that has opened again since."""
    draft.speaker.require(Tier.ADMIN, "dismiss a gap")
    if gap := id.isalnum() and draft.log.record(gaps.GAP, id):
        if first_asked not in ("", gap.body["first"]):
            raise Conflict("page-outdated", "The term has been asked for again.")
        gaps.dismiss(draft, id)
