"""The changes in the caller's view: a page of them, or a stream."""

import json
from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Annotated

from fastapi import APIRouter, Header, Query
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from doxa.errors import DoxaError
from doxa.features.changes.results import Changes
from doxa.features.changes.routes.listening import Listener
from doxa.features.changes.waiting import check
from doxa.web.context import RequestSession
from doxa.web.documents import accept_of
from doxa.web.paging import LARGEST_PAGE, PAGE

router = APIRouter(tags=["changes"])

_EVENTS = "text/event-stream"
_HEADERS = {"Vary": "Accept", "Cache-Control": "no-store"}


@router.get("/changes", response_model=Changes, responses={200: {"content": {_EVENTS: {}}}})
async def follow_changes(
    request: Request,
    session: RequestSession,
    after: Annotated[
        int | None, Query(ge=0, description="A commit. By default, the latest.")
    ] = None,
    wait: Annotated[float, Query(ge=0, description="Seconds to wait, if there is none.")] = 0,
    limit: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most commits.")] = PAGE,
    last_event_id: Annotated[
        int | None, Header(alias="Last-Event-ID", ge=0, description="Replaces `after`.")
    ] = None,
) -> Response:
    """List what the speaker's view gained and lost in each commit after one, inferences included.
    With `Accept: text/event-stream`, each is an event, and the stream stays open."""
    check(session.settings, wait, limit)
    after = after if last_event_id is None else last_event_id
    listener = Listener(session, request.app.state.watch, request.scope["authenticate"], limit)
    is_stream = _EVENTS in accept_of(request).lower()
    with ExitStack() as place:
        if wait or is_stream:
            party = await run_in_threadpool(session.engine.shares.party_of, session.caller)
            place.enter_context(listener.watch.place_for(party))
        page = await listener.read(after)
        if is_stream:
            return _Stream(_events(listener, page, after), place.pop_all())
        page = await listener.wait(page, wait)
    return await run_in_threadpool(JSONResponse, page, headers=_HEADERS)


class _Stream(StreamingResponse):
    """It keeps the listener's place until it ends."""

    def __init__(self, events: AsyncIterator[str], place: ExitStack) -> None:
        unbuffered = _HEADERS | {"X-Accel-Buffering": "no"}
        super().__init__(events, headers=unbuffered, media_type=_EVENTS)
        self._place = place

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._place:
            await super().__call__(scope, receive, send)


async def _events(listener: Listener, page: Changes, last_id: int | None) -> AsyncIterator[str]:
    """An id without data is no event, but moves the point from which a client resumes."""
    heartbeat = listener.session.settings.changes_heartbeat
    try:
        while True:
            for change in page["changes"]:
                last_id = change["commit"]
                yield f"id: {last_id}\ndata: {await run_in_threadpool(json.dumps, change)}\n\n"
            if not page["changes"]:
                yield ": waiting\n\n" if last_id == page["next"] else f"id: {page['next']}\n\n"
                last_id = page["next"]
            if listener.is_over():
                return
            page = await listener.wait({**page, "changes": []}, heartbeat)
    except DoxaError as error:
        yield f"event: error\ndata: {json.dumps(error.as_json())}\n\n"
