"""Hold request bodies to their limit, fingerprint them, and notice a client that has gone away."""

import asyncio
from dataclasses import replace

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa.api.http.authentication import MCP
from doxa.api.http.errors import response_for
from doxa.errors import TooLarge
from doxa.txn.session import Session, fingerprint_of
from doxa.web.bodies import limited

_UPLOADS = ("/store/", "/loads/")
"""Routes that stream their bodies to disk, under a limit of their own."""


class BodyMiddleware:
    """Stands behind `ContextMiddleware`, so nothing is read from a caller who is turned away."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        session: Session = scope["doxa"]
        client = _Client(receive)
        request = Request(scope, client.receive)
        try:
            if scope["method"] == "GET" or not f"{scope['path']}/".startswith(_UPLOADS):
                chunks = limited(request, session.settings, "max_body_bytes")
                try:
                    client.body = b"".join([chunk async for chunk in chunks])
                except TooLarge as error:
                    return await response_for(error)(scope, receive, send)
            session = _with_key(session, request, client.body or b"")
            scope["doxa"] = replace(session, abandoned=client.is_gone)
            await self._app(scope, client.receive, send)
        except ClientDisconnect:
            pass
        finally:
            client.forget()


def _with_key(session: Session, request: Request, body: bytes) -> Session:
    """A key stands for one write. MCP takes none, because one tool call may make several."""
    key, path = request.headers.get("idempotency-key"), request.scope["path"]
    if key is None or path.rstrip("/") == MCP:
        return session
    asked = [request.method, path, sorted(request.query_params.multi_items())]
    return replace(session, idempotency_key=key, fingerprint=fingerprint_of(asked, body))


class _Client:
    """Listens for a disconnection only once a job asks, so that a quick request pays nothing."""

    def __init__(self, receive: Receive) -> None:
        self.body: bytes | None = None
        """Read already, and still to be handed to the route."""
        self._receive = receive
        self._loop = asyncio.get_running_loop()
        self._may_listen = False
        self._listener: asyncio.Future[Message] | None = None

    async def receive(self) -> Message:
        if self.body is not None:
            body, self.body = self.body, None
            return {"type": "http.request", "body": body}
        message = await self._receive()
        self._may_listen = not message.get("more_body")
        return message

    def is_gone(self) -> bool:
        """Called from the thread that waits for a child."""
        if listener := self._listener:
            return listener.done()
        self._loop.call_soon_threadsafe(self._listen)
        return False

    def forget(self) -> None:
        listener, self._listener, self._may_listen = self._listener, None, False
        if listener:
            listener.cancel()

    def _listen(self) -> None:
        # After the body, the only message that can come is the disconnection.
        if self._may_listen and not self._listener:
            self._listener = asyncio.ensure_future(self._receive())
