"""One request of the client's, from its arrival to its result, with the questions on the way.

Before 2026-07-28 a question is a request of the server's own. Since then a request ends with the
question, and the client sends it again with the answer. Meanwhile its work waits here, under a
state that is good once, and only for the same request. So the work never starts twice.
"""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import anyio
from anyio.abc import TaskGroup
from mcp import MCPError, types
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from doxa.api.mcp.elicitation import Context

_KEY = "question"
_ENVELOPE = ("_meta", "inputResponses", "requestState")
_RESULTS: dict[str, type[types.InputResponse]] = {
    "elicitation/create": types.ElicitResult,
    "sampling/createMessage": types.CreateMessageResultWithTools,
    "roots/list": types.ListRootsResult,
}


@dataclass
class _Question:
    request: types.InputRequest
    answered: anyio.Event = field(default_factory=anyio.Event)
    answer: types.InputResponse | None = None


class Conversation:
    def __init__(self, context: Context) -> None:
        self.context = context
        """Of the request that is open now."""
        self.scope = anyio.CancelScope()
        self._offset = 0
        self.turns = asyncio.Queue[_Question | types.Result | Exception]()
        """What the client is still to be given."""

    @property
    def is_modern(self) -> bool:
        return self.context.protocol_version in MODERN_PROTOCOL_VERSIONS

    @property
    def params(self) -> dict[str, Any]:
        """As the client sent them, less what belongs to its own connection."""
        meta = {
            key: value
            for key, value in ((self.context.params or {}).get("_meta") or {}).items()
            if key != "progressToken" and not key.startswith("io.modelcontextprotocol/")
        }
        return _payload(self.context) | ({"_meta": meta} if meta else {})

    async def ask(self, request: types.InputRequest) -> types.InputResponse:
        """Raises `MCPError` if the client will not answer."""
        if not self.is_modern:
            return await ask_directly(self.context.session, request)
        self.turns.put_nowait(question := _Question(request))
        await question.answered.wait()
        if question.answer is None:
            raise MCPError(types.INVALID_PARAMS, "The client did not answer the question.")
        return question.answer

    async def report_waiting(self, message: str) -> None:
        self._offset += 1
        await self.context.session.report_progress(self._offset, None, message)

    async def report(self, progress: float, total: float | None, message: str | None) -> None:
        """Progress must rise, so the tool's is counted on from that of the wait before it."""
        total = None if total is None else total + self._offset
        await self.context.session.report_progress(progress + self._offset, total, message)


Work: TypeAlias = Callable[[Conversation], Awaitable[types.Result]]


class Conversations:
    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        self._paused: dict[tuple[str, str], tuple[Conversation, _Question]] = {}

    async def answer(self, work: Work, context: Context, params: Any) -> types.Result:
        """A handler for the SDK's server, once it is given its `work`."""
        if state := getattr(params, "request_state", None):
            conversation = self._resume(context, state, params.input_responses or {})
        else:
            conversation = Conversation(context)
            self._tasks.start_soon(_carry_out, work, conversation)
        try:
            turn = await conversation.turns.get()
        except anyio.get_cancelled_exc_class():
            conversation.scope.cancel()
            raise
        if isinstance(turn, Exception):
            raise turn
        if not isinstance(turn, _Question):
            return turn
        state = secrets.token_urlsafe()
        self._paused[state, _identity(context)] = conversation, turn
        return types.InputRequiredResult(input_requests={_KEY: turn.request}, request_state=state)

    def _resume(self, context: Context, state: str, answers: types.InputResponses) -> Conversation:
        if not (paused := self._paused.pop((state, _identity(context)), None)):
            raise MCPError(
                types.INVALID_PARAMS,
                "This requestState was used already, or is that of another request. "
                "Nothing was done with it.",
            )
        conversation, question = paused
        conversation.context = context
        question.answer = answers.get(_KEY)
        question.answered.set()
        return conversation


async def ask_directly(session: ServerSession, request: types.InputRequest) -> types.InputResponse:
    answer: types.InputResponse = await session.send_request(request, _RESULTS[request.method])
    return answer


async def _carry_out(work: Work, conversation: Conversation) -> None:
    with conversation.scope:
        try:
            conversation.turns.put_nowait(await work(conversation))
        except Exception as error:
            conversation.turns.put_nowait(error)


def _payload(context: Context) -> dict[str, Any]:
    return {key: value for key, value in (context.params or {}).items() if key not in _ENVELOPE}


def _identity(context: Context) -> str:
    return json.dumps([context.method, _payload(context)], sort_keys=True)
