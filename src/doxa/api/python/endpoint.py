"""A server as one caller sees it: the three kinds of request, and their answers as JSON."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Any
from urllib.parse import quote

import httpx2

from doxa.api.python.connections import Connection
from doxa.api.servers import credentials
from doxa.errors import BadInput, DoxaError

_CONNECT_SECONDS = 5.0
_LARGEST_PAGE = 1000


@dataclass(frozen=True)
class Endpoint:
    connection: Connection
    token: str
    speaker: str | None
    timeout: float | None
    at: str | None = None

    def __repr__(self) -> str:
        return f"Endpoint({self.connection.url!r})"  # Tracebacks that show locals omit the token.

    async def read(self, path: str, method: str = "GET", **options: Any) -> Any:
        """A request that is safe to repeat as it is."""
        return await self._json(method, path, repeatable=True, **options)

    async def write(
        self, path: str, method: str = "POST", key: str | None = None, **options: Any
    ) -> Any:
        """A request that its idempotency key makes safe to repeat."""
        headers = options.pop("headers", {})
        headers["Idempotency-Key"] = new_key() if key is None else key
        return await self._json(method, path, repeatable=True, headers=headers, **options)

    async def write_once(self, path: str, **options: Any) -> Any:
        """A request whose answer holds a secret, which the server cannot give again."""
        return await self._json("POST", path, repeatable=False, **options)

    async def listing(self, path: str, limit: int, offset: int, **options: Any) -> list[Any]:
        """As many pages as `limit` takes."""
        items: list[Any] = []
        while (size := min(limit - len(items), _LARGEST_PAGE)) > 0:
            params = options.get("params", {}) | {"limit": size, "offset": offset + len(items)}
            items += (page := await self.read(path, **options | {"params": params}))
            if len(page) < size:
                break
        return items

    async def send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool = True,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        spool: IO[bytes] | None = None,
        patient: bool = False,
        **body: Any,
    ) -> httpx2.Response:
        """A `patient` request waits for its answer without a limit. `body` is httpx2's."""
        seconds = None if patient else self.timeout
        connecting = min(_CONNECT_SECONDS, self.timeout or _CONNECT_SECONDS)
        given = {name.encode(): value.encode() for name, value in (headers or {}).items()}
        query = {k: v for k, v in {"at": self.at, **(params or {})}.items() if v is not None}
        request = httpx2.Request(
            method,
            _url(self.connection.url + path, query),
            headers=credentials(self.token, self.speaker) | given,
            extensions={"timeout": httpx2.Timeout(seconds, connect=connecting).as_dict()},
            **body,
        )
        return await self.connection.send(request, repeatable, spool)

    async def _json(self, method: str, path: str, exact: bool = False, **options: Any) -> Any:
        """Where an answer holds the caller's own numbers, they are `exact`."""
        response = await self.send(method, path, **options)
        try:
            return json.loads(response.content, parse_float=Decimal if exact else None)
        except ValueError:
            raise DoxaError("bad-response", f"{response.url} did not answer with JSON.") from None


def _url(address: str, query: Mapping[str, Any]) -> httpx2.URL:
    try:
        return httpx2.URL(address, params=query)
    except (httpx2.InvalidURL, UnicodeEncodeError) as error:
        raise BadInput(
            "bad-url", f"This does not fit in a URL: {error}. Give shorter text, in valid Unicode."
        ) from None


def new_key() -> str:
    return uuid.uuid4().hex


def step(name: object) -> str:
    """A name as one step of a path. A bare `..` would lead to another route."""
    return quote(str(name), safe="").replace(".", "%2E")
