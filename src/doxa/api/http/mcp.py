"""`/mcp`. The SDK is slow to import, so the MCP server starts with its first request."""

import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import anyio.to_thread
from anyio.abc import TaskStatus
from starlette.types import ASGIApp, Receive, Scope, Send

from doxa.settings import Settings


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._starting = anyio.Lock()
        self._app: ASGIApp | None = None

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._starting:
            app = self._app = self._app or await self._tasks.start(self._serve)
        await app(scope, receive, send)

    async def _serve(self, task_status: TaskStatus[ASGIApp]) -> None:
        server = await anyio.to_thread.run_sync(importlib.import_module, "doxa.api.mcp.server")
        async with server.serving(self._settings) as app:
            task_status.started(app)
            await anyio.sleep_forever()
