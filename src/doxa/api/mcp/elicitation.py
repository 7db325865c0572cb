"""Put a tool's questions to the person, in whichever way the client's protocol has.

Since 2026-07-28 a call ends with its questions, and the client calls again with the answers.
Before that, the server sends a request of its own in the middle of the call.
"""

from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

Context: TypeAlias = ServerRequestContext[Any, Any]
Outcome: TypeAlias = types.CallToolResult | types.InputRequiredResult
Attempt: TypeAlias = Callable[[types.InputResponses], Awaitable[Outcome]]


def can_ask(context: Context) -> bool:
    """A client that names no mode of elicitation has forms."""
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


async def with_answers(
    context: Context, call: types.CallToolRequestParams, attempt: Attempt
) -> Outcome:
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return await attempt(call.input_responses or {})
    answers: types.InputResponses = {}
    while isinstance(outcome := await attempt(answers), types.InputRequiredResult):
        for key, request in (outcome.input_requests or {}).items():
            answers[key] = await _ask(context, request)
    return outcome


async def _ask(context: Context, request: types.InputRequest) -> types.ElicitResult:
    within_call = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        return await context.session.send_request(request, types.ElicitResult, metadata=within_call)
    except MCPError:
        return types.ElicitResult(action="cancel")
