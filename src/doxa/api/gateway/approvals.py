"""Get a yes or a no for a call that waits: from the person behind the client, or from an admin."""

import json
from contextlib import suppress
from dataclasses import dataclass

import anyio
from mcp import MCPError, types

from doxa.api.gateway.conversations import Conversation
from doxa.api.mcp.elicitation import can_ask
from doxa.api.python.async_client import AsyncClient
from doxa.errors import Conflict, Unavailable
from doxa.features.calls.results import Call

_POLL_SECONDS = 0.5
_FORM = {
    "type": "object",
    "properties": {
        "confirm": {"type": "boolean", "title": "Go ahead"},
        "reason": {"type": "string", "title": "If not, why not"},
    },
    "required": ["confirm"],
}


class Undecided(Exception):
    """Nobody said yes or no. Its text is for the model."""


@dataclass(frozen=True)
class Approvals:
    doxa: AsyncClient
    timeout: float
    admins_only: bool

    async def decided(self, call: Call, conversation: Conversation) -> Call:
        """The call once it no longer waits."""
        with anyio.move_on_after(self.timeout):
            if can_ask(conversation.context) and not self.admins_only:
                with suppress(MCPError):  # The client could not ask after all.
                    return await self._by_person(call, conversation)
            return await self._by_admin(call, conversation)
        raise Undecided(f"Nobody gave it within {self.timeout:g} s (--approval-timeout).")

    async def _by_person(self, call: Call, conversation: Conversation) -> Call:
        answer = await conversation.ask(_question(call, conversation))
        if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
            raise Undecided("The person closed the question without answering.")
        form = answer.content or {}
        approve = answer.action == "accept" and form.get("confirm") is True
        reason = None if approve else str(form.get("reason") or "") or None
        try:
            return await self.doxa.confirm_call(call["call"], approve=approve, reason=reason)
        except Conflict:
            current = await self.doxa.get_call(call["call"])  # An admin may have answered first.
            if current["status"] == "waiting":
                raise
            if current["status"] == "held" and not approve:
                raise Undecided(f"The person declined. {reason or ''}".strip()) from None
            return current

    async def _by_admin(self, call: Call, conversation: Conversation) -> Call:
        while call["status"] == "waiting":
            await conversation.report_waiting(f"Waiting for an admin to approve {call['call']}.")
            await anyio.sleep(_POLL_SECONDS)
            with suppress(Unavailable):  # The call outlives a restart.
                call = await self.doxa.get_call(call["call"])
        return call


def _question(call: Call, conversation: Conversation) -> types.ElicitRequest:
    """Values are shown as JSON, so that none can pass for a line of the question."""
    arguments = conversation.params.get("arguments") or {}
    shown = json.dumps(arguments, indent=2, ensure_ascii=False, sort_keys=True)
    message = f"Approve {call['tool']}?\n{shown}\n{call['summary']}"
    return types.ElicitRequest(
        params=types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    )
