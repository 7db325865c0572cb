"""The client, as the guarded server meets it: what it can do, and how to ask or tell it things."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus
from mcp.shared.subscriptions import ResourceUpdated, event_from_wire, event_to_notification

from doxa.api.gateway.conversations import Conversation, ask_directly
from doxa.api.mcp.elicitation import Context

_log = logging.getLogger(__name__)


class Downstream:
    def __init__(self, opening: str) -> None:
        """From the client's first message, which gives its capabilities in either protocol."""
        self.is_modern, self.capabilities = _introduction(opening)
        self.events = InMemorySubscriptionBus()
        self.subscribed = set[str]()
        self._session: ServerSession | None = None
        self._initialized = anyio.Event()
        self._forwarded: list[Conversation] = []

    async def on_initialized(self, context: Context, _: types.NotificationParams) -> None:
        self._session = context.session
        self._initialized.set()

    def client_options(self) -> dict[str, Any]:
        """For the SDK's client, so that it claims to do only what this one can."""
        can = self.capabilities
        return {
            "client_info": types.Implementation(name="doxa-guard", version=version("doxa")),
            "message_handler": self._tell,
            "elicitation_callback": can.elicitation and self._elicit,
            "elicitation_capabilities": can.elicitation,
            "sampling_callback": can.sampling and self._sample,
            "sampling_capabilities": can.sampling,
            "list_roots_callback": can.roots and self._list_roots,
        }

    @contextmanager
    def forwarding(self, conversation: Conversation) -> Iterator[None]:
        """While the guarded server works on a request, its questions may travel with that."""
        self._forwarded.append(conversation)
        try:
            yield
        finally:
            self._forwarded.remove(conversation)

    async def _elicit(self, _: Any, params: types.ElicitRequestParams) -> types.InputResponse:
        return await self._ask(types.ElicitRequest(params=params))

    async def _sample(self, _: Any, params: Any) -> types.InputResponse:
        return await self._ask(types.CreateMessageRequest(params=params))

    async def _list_roots(self, _: Any) -> types.InputResponse:
        return await self._ask(types.ListRootsRequest())

    async def _ask(self, request: types.InputRequest) -> types.InputResponse:
        """The old protocol does not say which request a question is about. Any can carry it."""
        if not self.is_modern:
            await self._initialized.wait()
            assert self._session
            return await ask_directly(self._session, request)
        if not self._forwarded:
            raise MCPError(types.INVALID_REQUEST, "This client takes questions only in a request.")
        return await self._forwarded[-1].ask(request)

    async def _tell(self, message: types.ServerNotification | Exception) -> None:
        if isinstance(message, Exception):
            return
        if isinstance(message, types.LoggingMessageNotification):
            _log.warning(
                "The guarded server logs, %s: %s", message.params.level, message.params.data
            )
        elif isinstance(message, types.ElicitCompleteNotification) and self._session:
            await self._session.send_notification(message)
        elif event := event_from_wire(message.method, message.model_dump().get("params")):
            await self.events.publish(event)
            is_wanted = not isinstance(event, ResourceUpdated) or event.uri in self.subscribed
            if self._session and is_wanted:
                await self._session.send_notification(event_to_notification(event, {}))


def _introduction(opening: str) -> tuple[bool, types.ClientCapabilities]:
    try:
        params = json.loads(opening)["params"]
        modern = params.get("_meta", {}).get(types.CLIENT_CAPABILITIES_META_KEY)
        stated = params["capabilities"] if modern is None else modern
        return modern is not None, types.ClientCapabilities.model_validate(stated)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False, types.ClientCapabilities()
