"""The gateway's own MCP server, on standard input and output. It offers what the other does."""

import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ListenHandler

from doxa.api.gateway.approvals import Approvals
from doxa.api.gateway.calls import Guard
from doxa.api.gateway.conversations import Conversations, Work
from doxa.api.gateway.downstream import Downstream
from doxa.api.gateway.transports import StandardInput, Transport
from doxa.api.gateway.upstream import Unreachable, Upstream
from doxa.api.mcp.elicitation import Context
from doxa.api.python.async_client import AsyncClient
from doxa.errors import Unavailable

_PAGED = types.PaginatedRequestParams
_PASSED_ON: list[tuple[str, str, type[types.RequestParams], type[types.Result]]] = [
    ("resources", "resources/list", _PAGED, types.ListResourcesResult),
    ("resources", "resources/templates/list", _PAGED, types.ListResourceTemplatesResult),
    ("resources", "resources/read", types.ReadResourceRequestParams, types.ReadResourceResult),
    ("prompts", "prompts/list", _PAGED, types.ListPromptsResult),
    ("prompts", "prompts/get", types.GetPromptRequestParams, types.GetPromptResult),
    ("completions", "completion/complete", types.CompleteRequestParams, types.CompleteResult),
]


async def serve(
    doxa: AsyncClient,
    transport: Callable[[], Transport],
    *,
    timeout: float,
    approval_timeout: float,
    admins_only: bool,
) -> None:
    """Until standard input ends, or a signal comes. Either ends the guarded server too."""
    failure = None
    async with doxa, anyio.create_task_group() as tasks:
        tasks.start_soon(_cancel_on_signal, tasks.cancel_scope)
        lines = StandardInput()
        downstream = Downstream(await lines.peek())
        upstream = Upstream(transport, downstream, tasks, timeout)
        guard = Guard(doxa, upstream, Approvals(doxa, approval_timeout, admins_only))
        try:
            guarded = await upstream.client()
        except Unreachable as error:
            failure = Unavailable("unreachable", error.message)
        else:
            server = _server(guarded, guard, downstream, Conversations(tasks))
            changes = NotificationOptions(True, True, True)
            async with stdio_server(lines) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options(changes))
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


def _server(
    guarded: Client, guard: Guard, downstream: Downstream, conversations: Conversations
) -> Server[Any]:
    identity = guarded.server_info or types.Implementation(name="doxa-guard", version="")
    server: Server[Any] = Server(**dict(identity), instructions=guarded.instructions)

    def offer(method: str, params: type[types.RequestParams], work: Work) -> None:
        server.add_request_handler(method, params, partial(conversations.answer, work))

    offer("tools/list", _PAGED, guard.list_tools)
    offer("tools/call", types.CallToolRequestParams, guard.call_tool)
    for capability, method, params, result in _PASSED_ON:
        if getattr(guarded.server_capabilities, capability) is not None:
            offer(method, params, partial(guard.upstream.forward, result))
    _pass_notifications(server, guarded.server_capabilities, guard.upstream, downstream)
    return server


def _pass_notifications(
    server: Server[Any], can: types.ServerCapabilities, upstream: Upstream, downstream: Downstream
) -> None:
    listening = ListenHandler(downstream.events)

    async def listen(context: Context, params: types.SubscriptionsListenRequestParams) -> Any:
        for uri in params.notifications.resource_subscriptions or ():
            with suppress(MCPError):
                await upstream.watch(uri)
        return await listening(context, params)

    async def subscribe(_: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        await upstream.watch(params.uri)
        downstream.subscribed.add(params.uri)
        return types.EmptyResult()

    async def unsubscribe(_: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        downstream.subscribed.discard(params.uri)
        return types.EmptyResult()

    async def roots_changed(*_: Any) -> None:
        await upstream.roots_changed()

    on_request, on_notice = server.add_request_handler, server.add_notification_handler
    on_notice("notifications/initialized", types.NotificationParams, downstream.on_initialized)
    on_notice("notifications/roots/list_changed", types.NotificationParams, roots_changed)
    on_request("subscriptions/listen", types.SubscriptionsListenRequestParams, listen)
    if can.resources and can.resources.subscribe:
        on_request("resources/subscribe", types.SubscribeRequestParams, subscribe)
        on_request("resources/unsubscribe", types.UnsubscribeRequestParams, unsubscribe)


async def _cancel_on_signal(scope: anyio.CancelScope) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        await anext(signals)
        scope.cancel()
