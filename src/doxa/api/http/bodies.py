"""Hold request bodies to their limit, fingerprint them, and notice a client that has gone away."""

import asyncio
from dataclasses import replace

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa.api.http.authentication import MCP
from doxa.api.http.errors import response_for
from doxa.api.http.root_path import route_path
from doxa.errors import TooLarge
from doxa.txn.session import Session, fingerprint_of
from doxa.web.bodies import limited

_UPLOADS = ("/store/", "/loads/", "/imports/", "/reports/")
"""Routes that stream their bodies to disk, under a limit of their own."""


class BodyMiddleware:
    """Stands behind `ContextMiddleware`, so nothing is read from a caller who is turned away."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        session: Session = scope["doxa"]
        connection = _Connection(receive)
        request = Request(scope, connection.receive)
        try:
            if scope["method"] == "GET" or not f"{route_path(scope)}/".startswith(_UPLOADS):
                chunks = limited(request, session.settings, "max_body_bytes")
                try:
                    connection.body = b"".join([chunk async for chunk in chunks])
                except TooLarge as error:
                    return await response_for(error)(scope, receive, send)
            session = _with_key(session, request, connection.body or b"")
            scope["doxa"] = replace(session, abandoned=connection.is_closed)
            await self._app(scope, connection.receive, send)
        except ClientDisconnect:
            pass
        finally:
            connection.stop_listening()


def _with_key(session: Session, request: Request, body: bytes) -> Session:
    """A key stands for one write. MCP takes none, because one tool call may make several."""
    key, path = request.headers.get("idempotency-key"), route_path(request.scope)
    if key is None or path.rstrip("/") == MCP:
        return session
    asked = [request.method, path, sorted(request.query_params.multi_items())]
    return replace(session, idempotency_key=key, fingerprint=fingerprint_of(asked, body))


class _Connection:
    """A request's incoming messages."""

    def __init__(self, receive: Receive) -> None:
        self.body: bytes | None = None
        """Read already, and still to be handed to the route."""
        self._receive = receive
        self._disconnect: asyncio.Future[Message] | None = None

    async def receive(self) -> Message:
        if self.body is not None:
            body, self.body = self.body, None
            return {"type": "http.request", "body": body}
        message = await self._receive()
        if not (message.get("more_body") or self._disconnect):
            # After the body, the only message that can come is the disconnection.
            self._disconnect = asyncio.ensure_future(self._receive())
        return message

    def is_closed(self) -> bool:
        """Called from the thread that waits for a child."""
        return self._disconnect is not None and self._disconnect.done()

    def stop_listening(self) -> None:
        if self._disconnect:
            self._disconnect.cancel()
