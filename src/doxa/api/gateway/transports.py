"""How messages come from the client, and reach the guarded server: by a command, or at a URL."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import fields
from typing import Any, TypeAlias

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from doxa.settings import Settings, variable

Streams: TypeAlias = tuple[Any, Any]
Transport: TypeAlias = AbstractAsyncContextManager[Streams]

_SECRETS = {"DOXA_TOKEN", "ONTOLOGY_API_TOKEN"} | {
    variable(setting.name) for setting in fields(Settings) if not setting.repr
}


class StandardInput(anyio.AsyncFile[str]):
    """Unlike the SDK's, it can be looked at first, and does not keep the process from ending."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(0, encoding="utf-8", errors="replace", closefd=False))
        self._lines = asyncio.Queue[str]()
        self._peeked: list[str] = []
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, args=[loop], daemon=True).start()

    async def peek(self) -> str:
        self._peeked.append(await self.readline())
        return self._peeked[0]

    async def readline(self, size: int = -1, /) -> str:
        return self._peeked.pop() if self._peeked else await self._lines.get()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            try:
                for line in self.wrapped:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(self._lines.put_nowait, "")


class TurnedAway(httpx2.RequestError):
    """An HTTP status which shows that the request reached no tool."""


def to_command(command: Sequence[str]) -> Transport:
    """It inherits the environment, but for what would let it speak to Doxa or read its log."""
    kept = {name: text for name, text in os.environ.items() if name not in _SECRETS}
    return stdio_client(StdioServerParameters(command=command[0], args=[*command[1:]], env=kept))


@asynccontextmanager
async def to_url(url: str, headers: Mapping[bytes, bytes]) -> AsyncIterator[Streams]:
    hooks = {"response": [_raise_if_turned_away]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
        streamable_http_client(
            url, http_client=http, keep_open_on_network_error=True, max_sse_event_size=None
        ) as streams,
    ):
        yield streams


async def _raise_if_turned_away(response: httpx2.Response) -> None:
    """The SDK would report these as it does a 500, after which the tool may have acted."""
    if response.request.method == "POST" and response.status_code in (401, 403, 413, 429):
        raise TurnedAway(f"it answered {response.status_code} {response.reason_phrase}")


@asynccontextmanager
async def watched(transport: Transport, ended: anyio.Event) -> AsyncIterator[Streams]:
    """Sets `ended` when the server hangs up, which the SDK tells only to a request."""
    send, receive = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def pass_on(incoming: Any) -> None:
        with send, suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            async for item in incoming:
                _supply_content(item)
                await send.send(item)
        ended.set()

    async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_on, incoming)
        with receive:
            yield receive, outgoing
        tasks.cancel_scope.cancel()


def _supply_content(item: SessionMessage | Exception) -> None:
    """Some servers leave `content` out of a structured result, which the SDK would not read."""
    message = item.message if isinstance(item, SessionMessage) else None
    if isinstance(message, types.JSONRPCResponse) and "structuredContent" in message.result:
        message.result.setdefault("content", [])
