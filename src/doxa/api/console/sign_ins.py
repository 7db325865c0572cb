"""Who has signed in. A browser holds a random key, and never the token that it stands for."""

import secrets
import time
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from doxa.api.console.links import link
from doxa.errors import Unauthenticated


class SignedOut(Unauthenticated):
    """The request came with a sign-in that no longer holds."""


@dataclass
class SignIn:
    token: str | None
    """Checked at every request, so that revoking it ends the sign-in."""
    speaker: str | None
    expires: float = 0
    viewing_as: str | None = None


class SignIns:
    """Kept in this process's memory."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._open: dict[str, SignIn] = {}

    def find(self, request: Request) -> SignIn | None:
        found = self._open.get(request.cookies.get(_cookie(request), ""))
        return found if found and found.expires > time.time() else None

    def begin(self, request: Request, response: Response, token: str, speaker: str) -> None:
        self.forget(request)
        key = secrets.token_urlsafe()
        self._open[key] = SignIn(token or None, speaker or None, time.time() + self._seconds)
        secure = request.url.scheme == "https"
        response.set_cookie(_cookie(request), key, path=link(), secure=secure, httponly=True)

    def end(self, request: Request, response: Response) -> None:
        self.forget(request)
        response.delete_cookie(_cookie(request), path=link())

    def forget(self, request: Request) -> None:
        expired = [key for key, it in self._open.copy().items() if it.expires <= time.time()]
        for key in (*expired, request.cookies.get(_cookie(request), "")):
            self._open.pop(key, None)


def _cookie(request: Request) -> str:
    """Browsers share cookies between the ports of a host, where two stores may be served."""
    return f"doxa-console-{request.url.port or 0}"
