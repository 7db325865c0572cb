"""Wait for a change on the event loop, with no thread and no reader."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from doxa.errors import Unauthenticated
from doxa.features.changes import feed
from doxa.features.changes.results import Changes
from doxa.txn.session import Session
from doxa.web.watch import Watch


@dataclass(frozen=True)
class Listener:
    """One request that follows its caller's view."""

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
