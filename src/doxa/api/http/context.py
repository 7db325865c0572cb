"""Give each request its own view of the store, and stamp each response with what it saw."""

from functools import partial

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa.api.http.authentication import Authenticator
from doxa.api.http.errors import response_for
from doxa.errors import DoxaError
from doxa.txn.session import Session


class ContextMiddleware:
    def __init__(self, app: ASGIApp, session: Session, authenticator: Authenticator) -> None:
        self._app = app
        self._session = session
        self._authenticator = authenticator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            caller = await self._authenticator.authenticate(scope)
        except DoxaError as refusal:
            response = response_for(refusal)
            response.raw_headers += _stamps(self._session.using())
            return await response(scope, receive, send)
        # For a request that lasts, and so has to ask again.
        scope["authenticate"] = partial(self._authenticator.authenticate, scope)
        at = HTTPConnection(scope).query_params.get("at")
        session = scope["doxa"] = self._session.using(caller=caller, at=at)

        async def send_stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_stamps(session)]
            await send(message)

        return await self._app(scope, receive, send_stamped)


def _stamps(session: Session) -> list[tuple[bytes, bytes]]:
    trace = session.trace
    stamps = [(b"doxa-commit", b"%d" % (trace.commit or session.engine.commit))]
    if trace.timings:
        steps = (
            f"{s};dur={trace.timings.get(s, 0) * 1000:.3f}" for s in ("reason", "gate", "commit")
        )
        stamps.append((b"server-timing", ", ".join(steps).encode()))
    return stamps
