"""What a route is given: the request's session, and its body."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection, Request

from doxa.txn.session import Session


async def _session_of(request: HTTPConnection) -> Session:
    session: Session = request.scope["doxa"]
    return session


RequestSession = Annotated[Session, Depends(_session_of)]
"""A route's parameter: the session, speaking as the request's caller."""


async def _body_of(request: Request) -> bytes:
    return await request.body()


RequestBody = Annotated[bytes, Depends(_body_of)]
"""A route's parameter: the body, for a job to parse."""
