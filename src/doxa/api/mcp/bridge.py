"""Serve a running server's tools over standard input and output.

Each call goes on as one request of the protocol that has no sessions, whichever protocol the local
client speaks. So any number of bridges may share a server, and each outlives its restarts.
"""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import httpx2
from mcp import Client, ClientSession, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server
from mcp.server.stdio import stdio_server

from doxa.api.mcp import INSTRUCTIONS
from doxa.api.mcp.elicitation import Context, Outcome, can_ask, with_answers
from doxa.errors import DoxaError, Unavailable

_PROTOCOL = "2026-07-28"


async def relay(url: str, headers: Mapping[bytes, bytes]) -> None:
    """Until standard input ends."""
    hooks = {"response": [_raise_refusal]}
    async with httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http:
        bridge = _Bridge(url, http)
        server = Server(
            "doxa",
            version=version("doxa"),
            instructions=INSTRUCTIONS,
            on_list_tools=bridge.list_tools,
            on_call_tool=bridge.call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _Bridge:
    def __init__(self, url: str, http: httpx2.AsyncClient) -> None:
        self._url = url
        self._http = http

    async def list_tools(
        self, context: Context, _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        try:
            async with self._connected(context) as remote:
                return types.ListToolsResult(tools=(await remote.list_tools()).tools)
        except DoxaError as error:
            raise MCPError(types.INTERNAL_ERROR, error.detail) from None

    async def call_tool(self, context: Context, call: types.CallToolRequestParams) -> Outcome:
        async def attempt(answers: types.InputResponses) -> Outcome:
            async with self._connected(context) as remote:
                return await remote.call_tool(
                    call.name, call.arguments, input_responses=answers, allow_input_required=True
                )

        try:
            return await with_answers(context, call, attempt)
        except DoxaError as error:
            text = types.TextContent(text=json.dumps(error.as_json()))
            return types.CallToolResult(
                content=[text], structured_content=error.as_json(), is_error=True
            )

    @asynccontextmanager
    async def _connected(self, context: Context) -> AsyncIterator[ClientSession]:
        """It tells the server that it can ask the person only if the local client can."""
        client = Client(
            streamable_http_client(self._url, http_client=self._http),
            mode=_PROTOCOL,
            elicitation_callback=_never_called if can_ask(context) else None,
            validate_tool_results=False,
        )
        try:
            async with client:
                yield client.session
        except ExceptionGroup as group:
            cause: Exception = group
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            if isinstance(cause, httpx2.RequestError):
                fault = f"No answer from {self._url}: {cause}. Is `doxa serve` running there?"
                raise Unavailable("unreachable", fault) from None
            raise cause from None


async def _never_called(context: Any, params: Any) -> types.ElicitResult:
    """Having it declares the capability. Questions come back in results, and are passed on."""
    return types.ElicitResult(action="cancel")


async def _raise_refusal(response: httpx2.Response) -> None:
    """The SDK would report a wrong token, say, without Doxa's reason."""
    if response.is_error and response.headers.get("content-type") == "application/json":
        await response.aread()
        if "code" in (body := response.json()):
            raise DoxaError(body["code"], str(body["detail"]))
