"""The session that the server gives each request."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from doxa.txn.session import Session


async def _session_of(request: HTTPConnection) -> Session:
    session: Session = request.scope["doxa"]
    return session


RequestSession = Annotated[Session, Depends(_session_of)]
"""A route's parameter: the session, speaking as the request's caller."""
