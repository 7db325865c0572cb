"""Wait for a change in the caller's view. A commit that changes nothing there ends no wait."""

import time

from doxa.errors import BadInput
from doxa.features.changes import feed
from doxa.features.changes.results import Changes
from doxa.settings import Settings
from doxa.txn.session import Session
from doxa.web.paging import LARGEST_PAGE, PAGE


def changes(
    session: Session, after: int | None = None, *, wait: float = 0, limit: int = PAGE
) -> Changes:
    """For a caller in this process, whose own thread does the waiting."""
    check(session.settings, wait, limit)
    deadline = time.monotonic() + wait
    page = session.read(feed.page, after, limit)
    while not page["changes"] and (left := deadline - time.monotonic()) > 0:
        if session.engine.follower.latest() > page["next"]:
            page = session.read(feed.page, page["next"], limit)
        else:
            time.sleep(min(left, session.settings.changes_poll))
    return page


def check(settings: Settings, wait: float, limit: int) -> None:
    if not 0 <= wait <= settings.max_wait:
        raise BadInput(
            "bad-wait",
            f"`wait` is from 0 to {settings.cite('max_wait')} seconds. To wait longer, ask again.",
        )
    if not 1 <= limit <= LARGEST_PAGE:
        raise BadInput("bad-limit", f"`limit` is from 1 to {LARGEST_PAGE} commits.")
