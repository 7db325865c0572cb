"""`KnowledgeBase`'s methods on a server, as coroutines."""

import copy
import os
from dataclasses import replace
from typing import Any, Self

from doxa.api.python.connections import Connection
from doxa.api.python.endpoint import Endpoint
from doxa.api.python.remote_calls import RemoteCalls
from doxa.api.servers import DEFAULT_URL, address, default_token


class AsyncClient(RemoteCalls):
    """A running server, with the methods of `KnowledgeBase` as coroutines.

    `url`, `token` and `speaker` default to DOXA_URL, DOXA_TOKEN and DOXA_SPEAKER. An answer may
    take `timeout` seconds, and a request that is safe to repeat is sent up to `retries` more times.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        speaker: str | None = None,
        timeout: float | None = 120,
        retries: int = 3,
    ) -> None:
        url = address(url or os.environ.get("DOXA_URL") or DEFAULT_URL).rstrip("/")
        self._server = Endpoint(
            Connection(url, retries),
            default_token() if token is None else token,
            os.environ.get("DOXA_SPEAKER") if speaker is None else speaker,
            timeout,
        )

    async def close(self) -> None:
        await self._server.connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def speaking_as(self, speaker: str | None) -> Self:
        """The same server and token, with another speaker's name, or with none."""
        return self._using(speaker=speaker)

    def _using(self, **changes: Any) -> Self:
        other = copy.copy(self)
        other._server = replace(self._server, **changes)
        return other
