"""Wait for a change in the caller's view. A commit that changes nothing there ends no wait."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from doxa.errors import BadInput, Unauthenticated
from doxa.features.changes import feed
from doxa.features.changes.results import Changes
from doxa.settings import Settings
from doxa.txn.session import Session
from doxa.web.paging import LARGEST_PAGE, PAGE
from doxa.web.watch import Watch, latest_commit


def changes(
    session: Session, after: int | None = None, *, wait: float = 0, limit: int = PAGE
) -> Changes:
    """For a caller in this process, whose own thread does the waiting."""
    check(session.settings, wait, limit)
    deadline = time.monotonic() + wait
    page = session.read(feed.page, after, limit)
    while not page["changes"] and (left := deadline - time.monotonic()) > 0:
        if latest_commit(session.engine) > page["next"]:
            page = session.read(feed.page, page["next"], limit)
        else:
            time.sleep(min(left, session.settings.changes_poll))
    return page


def check(settings: Settings, wait: float, limit: int) -> None:
    if math.isnan(wait) or not 0 <= wait <= settings.max_wait:
        raise BadInput(
            "bad-wait",
            f"`wait` is from 0 to {settings.cite('max_wait')} seconds. To wait longer, ask again.",
        )
    if not 1 <= limit <= LARGEST_PAGE:
        raise BadInput("bad-limit", f"`limit` is from 1 to {LARGEST_PAGE} commits.")


@dataclass(frozen=True)
class Follower:
    """For a request, which holds no thread and no reader while it waits."""

    session: Session
    watch: Watch
    authenticate: Callable[[], Awaitable[object]]
    limit: int

    async def read(self, after: int | None) -> Changes:
        """The token is checked last, so that nothing committed after its revocation goes out."""
        page = await run_in_threadpool(self.session.read, feed.page, after, self.limit)
        if await self.authenticate() != self.session.caller:
            raise Unauthenticated("unauthenticated", "This token has been revoked.")
        return page

    async def wait(self, page: Changes, seconds: float) -> Changes:
        """The first page from this one on that has changes, or an empty one when time is up."""
        deadline = time.monotonic() + seconds
        while not page["changes"] and time.monotonic() < deadline and not self.is_over():
            await self.watch.until_after(page["next"], deadline, self.is_over)
            if not self.is_over():
                page = await self.read(page["next"])
        return page

    def is_over(self) -> bool:
        """Whether the server is stopping, or the caller has gone."""
        abandoned = self.session.abandoned
        return self.watch.is_stopping or bool(abandoned and abandoned())
