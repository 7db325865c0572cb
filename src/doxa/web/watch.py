"""Let requests wait for a commit, without a thread each. One task looks out for them all."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool

from doxa.errors import DoxaError, TooManyRequests
from doxa.txn.engine import Engine

_LOOK_UP_SECONDS = 1.0
"""How often a waiting request asks whether there is still a reason to wait."""


class Watch:
    """Used from the event loop only."""

    def __init__(self, engine: Engine) -> None:
        self.is_stopping = False
        self._engine = engine
        self._places = Counter[str]()
        self._latest = 0
        self._news = asyncio.Event()
        self._lookout: asyncio.Task[None] | None = None

    @contextmanager
    def place_for(self, party: str) -> Iterator[None]:
        """A request waits only within this."""
        settings = self._engine.settings
        if self._places[party] >= settings.max_followers:
            raise TooManyRequests(
                "too-many-followers",
                f"This speaker has {settings.cite('max_followers')} waits and streams open "
                "already. Close one, or raise the limit.",
                retry_after=1,
            )
        self._places[party] += 1
        if self._lookout is None or self._lookout.done():
            self._latest, self._lookout = 0, asyncio.create_task(self._look_out())
        try:
            yield
        finally:
            self._places -= Counter([party])

    async def until_after(self, commit: int, deadline: float, is_over: Callable[[], bool]) -> None:
        """Return once there is a later commit, or at the deadline."""
        while self._latest <= commit and not is_over():
            if (left := deadline - time.monotonic()) <= 0:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(left, _LOOK_UP_SECONDS))

    def stop(self) -> None:
        """Or the server would wait for every stream."""
        self.is_stopping = True
        self._wake()

    async def _look_out(self) -> None:
        while self._places and not self.is_stopping:
            try:
                latest = await run_in_threadpool(self._engine.follower.latest)
            except DoxaError:
                latest = 0  # Each request meets the failure itself, when it next reads.
            if latest != self._latest:
                self._latest = latest
                self._wake()
            await asyncio.sleep(self._engine.settings.changes_poll)

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
