"""Requests to a server, sent again where that is safe.

The client is written once, as coroutines. On a `BlockingConnection` nothing that they await ever
suspends, so `finish` runs one to its end without an event loop.
"""

import random
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from itertools import count
from typing import IO, Any, TypeVar, cast

import anyio
import httpx2
from anyio.lowlevel import RunVar

from doxa.api.servers import DEFAULT_URL, refusal_in, unreachable
from doxa.errors import BadInput, DoxaError, TooManyRequests, Unavailable

R = TypeVar("R")

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0
_TOO_COSTLY = ("timeout", "resources-exceeded")
"""The request would only fail again, at the same cost."""


def finish(coroutine: Coroutine[Any, Any, R]) -> R:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(R, end.value)
    raise AssertionError("A blocking connection never suspends.")


class Connection:
    def __init__(self, url: str, retries: int) -> None:
        self.url = _checked(url).rstrip("/")
        self.retries = retries
        self._pool = RunVar[httpx2.AsyncClient]("pool")  # A socket belongs to one event loop.

    @cached_property
    def blocking(self) -> "BlockingConnection":
        """The same server, for code that cannot await."""
        return BlockingConnection(self.url, self.retries)

    async def send(
        self, request: httpx2.Request, repeatable: bool, spool: IO[bytes] | None = None
    ) -> httpx2.Response:
        """Raises a refusal. The body of a success goes to the `spool`, if there is one."""
        for attempt in count():
            try:
                response = await self._exchange(request, spool)
            except httpx2.LocalProtocolError:  # Its text would quote the token.
                raise BadInput(
                    "bad-header",
                    "A token, a speaker or an idempotency key must be one line of text, with no "
                    "space at either end.",
                ) from None
            except httpx2.RequestError as error:
                refusal: DoxaError | None = unreachable(self.url, error)
                asked = 0.0
            else:
                refusal, asked = refusal_in(response), _retry_after(response)
            if refusal is None:
                break
            if not (repeatable and attempt < self.retries and _may_pass(refusal, asked)):
                raise refusal
            await self.pause(attempt, asked)
        return response

    async def pause(self, attempt: int, at_least: float = 0) -> None:
        """Longer after each attempt, and uneven, so that callers who collided part."""
        usual = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE)
        await self.sleep(max(at_least, usual * random.uniform(0.5, 1)))

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def aside(self, work: Callable[[], R]) -> R:
        """Do work that would hold up an event loop."""
        return await anyio.to_thread.run_sync(work)

    async def close(self) -> None:
        await self.blocking.close()
        if pool := self._pool.get(None):
            await pool.aclose()

    async def _exchange(self, request: httpx2.Request, spool: IO[bytes] | None) -> httpx2.Response:
        if (pool := self._pool.get(None)) is None or pool.is_closed:
            self._pool.set(pool := httpx2.AsyncClient())
        response = await pool.send(request, stream=True)
        try:
            if spool and response.is_success:
                _empty(spool)
                async for chunk in response.aiter_bytes():
                    spool.write(chunk)
            else:
                await response.aread()
        finally:
            await response.aclose()
        return response


class BlockingConnection(Connection):
    _sockets: httpx2.Client | None = None

    @property
    def blocking(self) -> "BlockingConnection":
        return self

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def aside(self, work: Callable[[], R]) -> R:
        return work()

    async def close(self) -> None:
        if self._sockets:
            self._sockets.close()

    async def _exchange(self, request: httpx2.Request, spool: IO[bytes] | None) -> httpx2.Response:
        if self._sockets is None or self._sockets.is_closed:
            self._sockets = httpx2.Client()
        response = self._sockets.send(request, stream=True)
        try:
            if spool and response.is_success:
                _empty(spool)
                spool.writelines(response.iter_bytes())
            else:
                response.read()
        finally:
            response.close()
        return response


def _checked(url: str) -> str:
    with suppress(httpx2.InvalidURL):
        parts = httpx2.URL(url)
        if parts.scheme in ("http", "https") and parts.host and not (parts.query or parts.fragment):
            return url
    raise BadInput("bad-url", f"{url!r} is not a server's URL. Give one like {DEFAULT_URL}.")


def _empty(spool: IO[bytes]) -> None:
    spool.seek(0)
    spool.truncate()


def _may_pass(refusal: DoxaError, asked: float) -> bool:
    is_passing = isinstance(refusal, Unavailable | TooManyRequests)
    return is_passing and refusal.code not in _TOO_COSTLY and asked <= _LONGEST_PAUSE


def _retry_after(response: httpx2.Response) -> float:
    """Doxa gives seconds, and a proxy may give a date."""
    if text := response.headers.get("retry-after"):
        with suppress(ValueError):
            return float(text)
        with suppress(ValueError, TypeError):
            return (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    return 0
