"""The guarded server. A connection that has ended is made again for the next request."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, MCPError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel

from doxa.api.gateway.conversations import Conversation
from doxa.api.gateway.downstream import Downstream
from doxa.api.gateway.transports import Transport, TurnedAway, watched

T = TypeVar("T")
R = TypeVar("R", bound=types.Result)

_log = logging.getLogger(__name__)
_AS_SENT = RootModel[dict[str, Any]]
_PAUSE_SECONDS = 0.25
_BEFORE_ANY_TOOL = {
    types.METHOD_NOT_FOUND,
    types.INVALID_PARAMS,
    types.HEADER_MISMATCH,
    types.MISSING_REQUIRED_CLIENT_CAPABILITY,
    types.UNSUPPORTED_PROTOCOL_VERSION,
    types.URL_ELICITATION_REQUIRED,
}


class Unreachable(MCPError):
    """The request was not delivered."""

    def __init__(self, cause: BaseException) -> None:
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        cause = cause.__cause__ or cause if isinstance(cause, MCPError) else cause
        reason = str(cause).rstrip(".") or type(cause).__name__
        super().__init__(types.INTERNAL_ERROR, f"Cannot reach the guarded server: {reason}.")


def shows_no_act(error: Exception) -> bool:
    """Whether a request that ended so was turned down before a tool could act on it."""
    return isinstance(error, Unreachable | SessionNotFoundError) or (
        isinstance(error, MCPError) and error.code in _BEFORE_ANY_TOOL
    )


@dataclass
class _Connection:
    client: Client
    tasks: TaskGroup
    ended: anyio.Event
    watching: set[str] = field(default_factory=set)

    @property
    def is_modern(self) -> bool:
        return self.client.protocol_version in MODERN_PROTOCOL_VERSIONS


class Upstream:
    def __init__(
        self,
        transport: Callable[[], Transport],
        downstream: Downstream,
        tasks: TaskGroup,
        timeout: float,
    ) -> None:
        self.timeout = timeout
        self._transport = transport
        self._downstream = downstream
        self._tasks = tasks
        self._connection: _Connection | None = None
        self._connecting = anyio.Lock()
        self._tools: dict[str, types.Tool] = {}
        self._watched = set[str]()
        downstream.events.subscribe(lambda _: self._tools.clear())

    async def client(self) -> Client:
        return (await self._connected()).client

    async def tools(self) -> list[types.Tool]:
        """Those of every page."""
        found: dict[str, types.Tool] = {}
        cursors: list[str | None] = [None]
        while len(set(cursors)) == len(cursors):
            page = await self._using(lambda client: client.list_tools(cursor=cursors[-1]))
            found |= {tool.name: tool for tool in page.tools}
            cursors.append(page.next_cursor or None)
        self._tools = found
        return list(found.values())

    async def tools_with(self, name: str) -> dict[str, types.Tool]:
        """As they were last listed, unless that was without this one."""
        await self._connected()
        if name not in self._tools:
            await self.tools()
        return self._tools

    async def forward(self, result_type: type[R], conversation: Conversation) -> R:
        """Send the client's request on, and put to the client whatever the server asks."""
        method, params = conversation.context.method, conversation.params

        async def send(answers: dict[str, Any]) -> dict[str, Any]:
            request = types.Request[dict[str, Any], str](method=method, params=params | answers)
            result = await self._using(
                lambda client: client.session.send_request(
                    request, _AS_SENT, progress_callback=conversation.report
                )
            )
            return result.root

        with self._downstream.forwarding(conversation):
            result = await send({})
            try:
                while result.get("resultType") == "input_required":
                    result = await send(await _answers(conversation, result))
            except MCPError as error:  # It shows nothing of what the earlier rounds did.
                raise MCPError(types.INTERNAL_ERROR, error.message) from None
        return result_type.model_validate(result, by_name=False)

    async def watch(self, uri: str) -> None:
        """Have the server report each change to a resource from now on."""
        await _watch(await self._connected(), uri)
        self._watched.add(uri)

    async def roots_changed(self) -> None:
        if not (connection := await self._connected()).is_modern:
            await connection.client.session.send_notification(types.RootsListChangedNotification())

    async def _using(self, send: Callable[[Client], Awaitable[T]], may_renew: bool = True) -> T:
        """A request is sent again only if the server says that it has forgotten the session."""
        connection = await self._connected()
        try:
            return await send(connection.client)
        except SessionNotFoundError:
            connection.ended.set()
            if not may_renew:
                raise
        except ConnectionClosedError as error:
            if _was_not_delivered(error):
                raise Unreachable(error) from None
            raise
        return await self._using(send, may_renew=False)

    async def _connected(self) -> _Connection:
        async with self._connecting:
            if not self._connection or self._connection.ended.is_set():
                self._tools = {}
                self._connection = await self._connect()
            return self._connection

    async def _connect(self) -> _Connection:
        """In the client's own protocol if the server has it, since then nothing is translated."""
        first, second = ("auto", "legacy") if self._downstream.is_modern else ("legacy", "auto")
        try:
            with anyio.fail_after(self.timeout):
                try:
                    connection = await self._tasks.start(self._stay_connected, first)
                except* MCPError:
                    connection = await self._tasks.start(self._stay_connected, second)
        except TimeoutError:
            late = TimeoutError(f"it gave no answer within {self.timeout:g} s (--timeout)")
            raise Unreachable(late) from None
        except Exception as error:
            raise Unreachable(error) from None
        return cast(_Connection, connection)

    async def _stay_connected(self, mode: str, *, task_status: TaskStatus[_Connection]) -> None:
        ended = anyio.Event()
        client = Client(
            watched(self._transport(), ended),
            mode=mode,
            cache=None,
            **self._downstream.client_options(),
        )
        is_started = False
        try:
            async with client, anyio.create_task_group() as tasks:
                connection = _Connection(client, tasks, ended)
                await self._subscribe(connection)
                task_status.started(connection)
                is_started = True
                await ended.wait()
                tasks.cancel_scope.cancel()
        except Exception:
            if not is_started:
                raise
            _log.exception("The connection to the guarded server failed.")
        finally:
            ended.set()

    async def _subscribe(self, connection: _Connection) -> None:
        can = connection.client.server_capabilities
        offered = {"tools": can.tools, "prompts": can.prompts, "resources": can.resources}
        lists = {
            f"{name}_list_changed": True for name, c in offered.items() if c and c.list_changed
        }
        if connection.is_modern and lists:
            await connection.tasks.start(_listen, connection.client, lists)
        for uri in list(self._watched):
            with suppress(MCPError):
                await _watch(connection, uri)


async def _watch(connection: _Connection, uri: str) -> None:
    if uri in connection.watching:
        return
    if connection.is_modern:
        await connection.tasks.start(_listen, connection.client, {"resource_subscriptions": [uri]})
    else:
        request = types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri))
        await connection.client.session.send_request(request, types.EmptyResult)
    connection.watching.add(uri)


async def _listen(client: Client, wanted: dict[str, Any], *, task_status: TaskStatus[None]) -> None:
    """The events also reach the client's message handler, which passes them on."""
    is_started = False
    with suppress(MCPError, SubscriptionLost):
        async with client.listen(**wanted) as events:
            task_status.started()
            is_started = True
            async for _ in events:
                pass
    if not is_started:
        task_status.started()


async def _answers(conversation: Conversation, result: dict[str, Any]) -> dict[str, Any]:
    """The parameters with which a request that ended in questions goes on."""
    asked = types.InputRequiredResult.model_validate(result, by_name=False)
    if not asked.input_requests:
        await anyio.sleep(_PAUSE_SECONDS)
    answers = {
        key: (await conversation.ask(request)).model_dump(by_alias=True, exclude_none=True)
        for key, request in (asked.input_requests or {}).items()
    }
    given = {"inputResponses": answers, "requestState": asked.request_state}
    return {name: value for name, value in given.items() if value}


def _was_not_delivered(error: ConnectionClosedError) -> bool:
    """A failure to connect can also be that of resuming an answer, which has another message."""
    return error.message.startswith("HTTP request failed") and isinstance(
        error.__cause__, httpx2.ConnectError | TurnedAway
    )
