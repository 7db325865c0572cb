"""Name the caller of a request, or turn it away."""

import base64
import ipaddress
from collections.abc import Collection

from starlette.concurrency import run_in_threadpool
from starlette.types import Scope

from doxa.access.speakers import Caller
from doxa.api.console.links import ROOT as CONSOLE
from doxa.api.http.root_path import route_path
from doxa.errors import BadInput, Forbidden
from doxa.features.credentials.keyring import Keyring

OPEN_PATHS = ("/health", "/openapi.json")
MCP = "/mcp"

Headers = dict[bytes, bytes]


class Authenticator:
    def __init__(self, keyring: Keyring, host: str, origins: Collection[str]) -> None:
        """`host` is the name that the server listens under, and pages of `origins` may call it."""
        self._keyring = keyring
        self._host = host.lower()
        self._origins = origins

    async def authenticate(self, scope: Scope) -> Caller:
        headers: Headers = dict(scope["headers"])
        scheme, token = _credentials(headers)
        status = self._keyring.recall(token) or await run_in_threadpool(
            self._keyring.look_up, token
        )
        if not status.guarded:
            self._check_host(headers)
        # A browser adds Basic credentials and cookies by itself, but never a bearer token.
        if not (scheme == b"bearer" and status.holder):
            self._check_origin(scope["method"], headers)
        path = route_path(scope)
        is_for_runs = path.removesuffix("/") in (MCP, *OPEN_PATHS) or f"{path}/".startswith(
            "/calls/"
        )
        if status.holder and not is_for_runs:
            status.holder.refuse_run()
        if f"{path}/".startswith(f"{CONSOLE}/"):
            # Its pages sign people in themselves, and use these only for those who have not.
            scope["credentials"] = token, _speaker_name(scope)
            return Caller()
        if path in OPEN_PATHS or (path == "/" and b"text/html" in headers.get(b"accept", b"")):
            return Caller()
        return status.caller(_speaker_name(scope))

    def _check_host(self, headers: Headers) -> None:
        """A page whose own name has been pointed at this machine still sends that name."""
        host = _host_name(headers.get(b"host", b"localhost"))
        if host != self._host and not _is_local(host):
            raise Forbidden(
                "foreign-host",
                f"Without credentials, Doxa answers only as localhost, not as {host!r}. "
                "Set DOXA_API_TOKEN, or run `doxa token create`.",
            )

    def _check_origin(self, method: str, headers: Headers) -> None:
        origin = headers.get(b"origin", b"").decode("latin-1")
        site = headers.get(b"sec-fetch-site")
        if site is None:
            is_own = not origin or origin.partition("://")[2].encode() == headers.get(b"host")
        else:
            is_link = method == "GET" and headers.get(b"sec-fetch-dest") == b"document"
            is_own = is_link or site in (b"same-origin", b"none")
        if not (is_own or origin in self._origins or (origin and "*" in self._origins)):
            raise Forbidden(
                "foreign-origin",
                f"A page at {origin or 'another origin'} may not call this server. "
                "To allow it, add its origin to DOXA_CORS_ORIGINS.",
            )


def _credentials(headers: Headers) -> tuple[bytes, str | None]:
    """The scheme, and the token. With Basic that is the password, whatever the user name."""
    scheme, _, value = headers.get(b"authorization", b"").partition(b" ")
    scheme = scheme.lower()
    if scheme == b"basic":
        try:
            value = base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return scheme, None
    elif scheme != b"bearer":
        return scheme, None
    return scheme, value.strip().decode(errors="surrogateescape")


def _speaker_name(scope: Scope) -> str | None:
    names: set[bytes] = {value for key, value in scope["headers"] if key == b"x-speaker-id"}
    if len(names) > 1:
        raise BadInput("bad-speaker", "X-Speaker-Id is given twice. Name one speaker.")
    try:
        return b"".join(names).decode().strip() or None
    except UnicodeDecodeError:
        raise BadInput("bad-speaker", "X-Speaker-Id is not UTF-8. Send its UTF-8 bytes.") from None


def _host_name(header: bytes) -> str:
    host = header.decode("latin-1").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"
