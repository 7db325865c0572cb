"""A guarded tool's call: hold, act, settle.

Whatever tells Doxa the truth about a call is shielded from cancellation.
"""

import json
import logging
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from doxa.api.gateway.approvals import Approvals, Undecided
from doxa.api.gateway.conversations import Conversation
from doxa.api.gateway.tools import described, text_of, tool_error, value_of
from doxa.api.gateway.upstream import Upstream, shows_no_act
from doxa.api.python.async_client import AsyncClient
from doxa.errors import BadInput, Conflict, DoxaError, Unavailable, unknown
from doxa.features.calls.results import Call

_log = logging.getLogger(__name__)
_NOT_RUN = "The tool did not run."


@dataclass(frozen=True)
class Guard:
    doxa: AsyncClient
    upstream: Upstream
    approvals: Approvals

    async def list_tools(self, conversation: Conversation) -> types.ListToolsResult:
        """Many clients list only once, so the tools are given even while Doxa is away."""
        tools = await self.upstream.tools()
        try:
            rules = {entry["tool"]: entry["rules"] for entry in await self.doxa.tools()}
            tools = [described(tool, rules.get(tool.name)) for tool in tools]
        except DoxaError as error:
            _log.warning("The tools are listed without their rules. %s", error)
        if not conversation.is_modern:
            tools = [_for_old_client(tool) for tool in tools]
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, conversation: Conversation) -> types.CallToolResult:
        name, arguments = conversation.params["name"], conversation.params.get("arguments") or {}
        try:
            tools = await self.upstream.tools_with(name)
            if not (tool := tools.get(name)):
                return tool_error(unknown("tool", name, tools))
            call = await self._hold(name, arguments, conversation)
        except Unavailable as error:
            return tool_error(f"Doxa could not check this call. {_NOT_RUN} {error}")
        except (DoxaError, MCPError, Undecided) as error:
            return tool_error(f"{error} {_NOT_RUN}")
        if call["status"] != "held":
            return tool_error(_why_not(call))
        result = await self._act(call, tool, conversation)
        if not (conversation.is_modern or isinstance(result.structured_content, dict | None)):
            return types.CallToolResult(
                content=result.content, is_error=result.is_error, _meta=result.meta
            )
        return result

    async def _hold(self, name: str, arguments: dict[str, Any], conversation: Conversation) -> Call:
        _require_finite(arguments)
        with anyio.CancelScope(shield=True):
            call = await self.doxa.call(name, arguments)
        try:
            if call["status"] == "waiting":
                call = await self.approvals.decided(call, conversation)
            await anyio.lowlevel.checkpoint_if_cancelled()
        except BaseException as error:
            await self._give_up(call)
            if isinstance(error, Undecided):
                need = f"This call needs approval. {call['summary']}"
                raise Undecided(f"{need}\n{error} The call was withdrawn.") from None
            raise
        return call

    async def _act(
        self, call: Call, tool: types.Tool, conversation: Conversation
    ) -> types.CallToolResult:
        try:
            with anyio.fail_after(self.upstream.timeout):
                result = await self.upstream.forward(types.CallToolResult, conversation)
        except anyio.get_cancelled_exc_class():
            await self._in_doubt(call, "The call was cancelled")
            raise
        except Exception as error:
            if not shows_no_act(error):
                return tool_error(await self._in_doubt(call, self._cause(error)))
            await self._fail(call, str(error))
            if type(error) is MCPError:
                raise
            return tool_error(f"{error} {_NOT_RUN}")
        if result.is_error:
            await self._fail(call, text_of(result))
        else:
            await self._finish(call, value_of(result, tool))
        return result

    def _cause(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            seconds = self.upstream.timeout
            return f"The guarded server gave no answer within {seconds:g} s (--timeout)"
        if isinstance(error, ConnectionClosedError):
            return "The guarded server exited or hung up in the middle of the call"
        if isinstance(error, MCPError):
            return f"The call ended in an error: {error.message.rstrip('.')}"
        _log.warning("The guarded server's answer cannot be read: %s", error)
        return "The guarded server's answer cannot be read"

    async def _in_doubt(self, call: Call, cause: str) -> str:
        """Gives what the model is told. A lookup changes nothing, so it is safe to call failed."""
        if call["lookup"]:
            await self._fail(call, f"{cause}.")
            return f"{cause}. This lookup may be tried again."
        _log.warning("%s. The call %s stays held.", cause, call["call"])
        return (
            f"{cause}, so the tool may or may not have acted. Do not call it again. "
            f"The call {call['call']} stays held until an admin settles it."
        )

    async def _finish(self, call: Call, value: object) -> None:
        with anyio.CancelScope(shield=True):
            try:
                settled = await self.doxa.call_done(call["call"], value)
            except (DoxaError, ValueError) as error:
                _log.warning("The call %s ran, and is not settled. %s", call["call"], error)
                if call["lookup"] and not isinstance(error, Unavailable):
                    await self._fail(call, str(error))
                return
            if settled["status"] != "done":
                _log.warning(
                    "The result of %s is not stored. %s", call["call"], settled.get("error")
                )

    async def _fail(self, call: Call, reason: str) -> None:
        with anyio.CancelScope(shield=True):
            try:
                await self.doxa.call_failed(call["call"], reason or None)
            except DoxaError as error:
                _log.warning("The call %s failed, and is not settled. %s", call["call"], error)

    async def _give_up(self, call: Call) -> None:
        """Free a call that was never sent, even if it was approved in the last moment."""
        if call["status"] not in ("waiting", "held"):
            return
        with anyio.CancelScope(shield=True):
            try:
                await self.doxa.withdraw_call(call["call"])
            except Conflict:
                await self._fail(call, "The gateway gave the call up before the tool ran.")
            except DoxaError as error:
                _log.warning("The call %s is not withdrawn. %s", call["call"], error)


def _why_not(call: Call) -> str:
    if call["status"] == "refused":
        return call["summary"]
    reason = f" The reason given: {reason}" if (reason := call.get("reason")) else ""
    return f"This call was {call['status']}. {_NOT_RUN} Do not make it again unasked.{reason}"


def _require_finite(arguments: dict[str, Any]) -> None:
    """The SDK reads 1e999 as infinity, and would send that on as null."""
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        raise BadInput("bad-arguments", "A number is too large, or not a number.") from None


def _for_old_client(tool: types.Tool) -> types.Tool:
    """Before 2026-07-28 only an object can be a structured result."""
    if tool.output_schema is None or tool.output_schema.get("type") == "object":
        return tool
    return tool.model_copy(update={"output_schema": None})
