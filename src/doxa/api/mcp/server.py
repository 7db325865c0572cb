"""The MCP server behind `/mcp`. Each message is answered as the caller of its own HTTP request."""

import json
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import TypeVar

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp, Receive, Scope, Send

from doxa.api.mcp import INSTRUCTIONS, dispatch
from doxa.api.mcp.elicitation import Context, Outcome, can_ask, with_answers
from doxa.api.mcp.truncation import truncate
from doxa.errors import DoxaError
from doxa.rdf.json_text import to_json
from doxa.settings import Settings
from doxa.txn.session import Session
from doxa.web.person import Answer, Person, Unanswered
from doxa.web.tools import Refused

T = TypeVar("T")


@asynccontextmanager
async def serving(settings: Settings) -> AsyncIterator[ASGIApp]:
    server = Server(
        "doxa",
        version=version("doxa"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=lambda _: None,  # No argument travels in a header.
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    sessions = StreamableHTTPSessionManager(
        server,
        max_request_body_size=settings.max_body_bytes,
        max_sessions=settings.max_mcp_sessions,
        session_idle_timeout=settings.mcp_session_timeout,
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK keeps a session to the user who opened it, so nobody answers for another.
        caller = repr(scope["doxa"].caller)
        scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=caller, scopes=[]))
        await sessions.handle_request(scope, receive, send)

    async with sessions.run():
        yield app


async def _list_tools(
    context: Context, _: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    try:
        tools = await _in_thread(context, dispatch.tools_of)
    except DoxaError as error:
        raise MCPError(types.INTERNAL_ERROR, error.detail, error.as_json()) from None
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.read_only,
                    destructive_hint=not (tool.read_only or tool.only_adds),
                    open_world_hint=False,
                ),
            )
            for tool in tools.values()
        ]
    )


async def _call_tool(context: Context, call: types.CallToolRequestParams) -> Outcome:
    async def attempt(responses: types.InputResponses) -> Outcome:
        answers = {
            key: Answer(response.action, response.content or {})
            for key, response in responses.items()
            if isinstance(response, types.ElicitResult)
        }
        return await _in_thread(context, partial(_use, call, Person(can_ask(context), answers)))

    return await with_answers(context, call, attempt)


def _use(call: types.CallToolRequestParams, person: Person, session: Session) -> Outcome:
    try:
        result, is_error = dispatch.use(session, person, call.name, call.arguments or {}), False
    except Unanswered as pause:
        question = pause.question
        form = types.ElicitRequestFormParams(
            message=question.message, requested_schema=question.form
        )
        return types.InputRequiredResult(
            input_requests={question.key: types.ElicitRequest(params=form)}
        )
    except Refused as refusal:
        result, is_error = refusal.result, True
    except DoxaError as error:
        result, is_error = error.as_json() | {"detail": error.detail}, True
    text = to_json(truncate(result, session.settings))
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content=json.loads(text),
        is_error=is_error,
    )


async def _in_thread(context: Context, work: Callable[[Session], T]) -> T:
    """A client sends the same URL and headers with every call, so `at` and Idempotency-Key could
    only do harm. The job of a call that is cancelled is given up."""
    assert context.request
    over = threading.Event()
    session: Session = context.request.scope["doxa"]
    session = replace(session, at=None, idempotency_key=None, abandoned=over.is_set)
    try:
        return await anyio.to_thread.run_sync(work, session, abandon_on_cancel=True)
    finally:
        over.set()
