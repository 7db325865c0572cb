"""Let the sender of an upload hear how the work on it is going, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import replace
from typing import Any, Generic, TypeVar

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from doxa.store.failures import explain
from doxa.txn.session import Session
from doxa.web.documents import accept_of

R = TypeVar("R")

EVENTS = "text/event-stream"


async def with_progress(
    request: Request, session: Session, work: Callable[[Session], Coroutine[Any, Any, R]]
) -> R | Response:
    """The work's result, or a stream for a request that accepts nothing else.

    The stream opens at the first progress, so an earlier refusal keeps its status.
    """
    if accept_of(request).strip().lower() != EVENTS:
        return await work(session)
    loop, heard = asyncio.get_running_loop(), asyncio.Queue[int | str | None]()

    def hear(progress: int | str) -> None:
        loop.call_soon_threadsafe(heard.put_nowait, progress)

    working = asyncio.create_task(work(replace(session, on_progress=hear)))
    working.add_done_callback(lambda _: heard.put_nowait(None))
    if (first := await heard.get()) is None:
        return working.result()
    return _Stream(working, first, heard, session.settings.changes_heartbeat)


class _Stream(StreamingResponse, Generic[R]):
    def __init__(
        self,
        working: asyncio.Task[R],
        first: int | str,
        heard: asyncio.Queue[int | str | None],
        heartbeat: float,
    ) -> None:
        self._working, self._heard, self._heartbeat = working, heard, heartbeat
        headers = {"Vary": "Accept", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(self._events(first), headers=headers, media_type=EVENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """If the client goes, the work notices, and the request lasts until it has tidied up."""
        try:
            await super().__call__(scope, receive, send)
        finally:
            await asyncio.gather(self._working, return_exceptions=True)

    async def _events(self, progress: int | str | None) -> AsyncIterator[str]:
        while progress is not None:
            yield _event("step" if isinstance(progress, str) else "read", progress)
            while True:
                try:
                    async with asyncio.timeout(self._heartbeat):
                        progress = await self._heard.get()
                    break
                except TimeoutError:
                    yield ": working\n\n"  # Or a proxy would take a long step for a dead server.
        try:
            result = self._working.result()
        except Exception as error:
            refusal = explain(error)
            yield _event("error", {"status": refusal.status, "body": refusal.as_json()})
        else:
            yield _event("result", result)


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
