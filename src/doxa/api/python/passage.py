"""One guarded call's way through Doxa: hold, wait for approval, settle.

It is written once, as coroutines. In a `blocking` passage none of them ever suspends.
"""

from __future__ import annotations

import inspect
import logging
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio

from doxa.api.python.doubt import is_in_doubt
from doxa.api.python.endpoint import new_key
from doxa.api.python.values import as_text
from doxa.errors import Conflict, Refused

if TYPE_CHECKING:
    from doxa.features.calls.results import Call

_log = logging.getLogger("doxa.guard")

_FIRST_POLL, _LONGEST_POLL = 0.05, 1.0
_GIVING_UP_SECONDS = 10
"""How long a server that does not answer may put off a cancellation."""


@dataclass(frozen=True)
class Terms:
    """The options of one `guard`."""

    tool: str
    confirm: Callable[[Call], Any] | None
    wait: float
    fails_on: type[BaseException] | tuple[type[BaseException], ...]
    run: str | Callable[[], str | None] | None


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        getattr(type(function), "__call__", None)  # noqa: B004
    )


class Passage:
    def __init__(self, store: Any, terms: Terms, *, blocking: bool) -> None:
        """`store` is a `KnowledgeBase`, a `Client` or an `AsyncClient`."""
        self._store, self._terms, self._blocking = store, terms, blocking
        self._earlier_error = sys.exception()

    async def hold(self, arguments: dict[str, Any]) -> Call:
        """The call, once it is held. Any other outcome is raised."""
        tool, run = self._terms.tool, self._terms.run
        options = {"run": run() if callable(run) else run, "idempotency_key": new_key()}
        ask = partial(self._do, self._store.call, tool, arguments, **options)
        call: Call | None = None
        try:
            call = await ask()
            assert call is not None
            if call["status"] == "waiting":
                call = await self._decided(call)
        except BaseException as error:
            if call or not isinstance(error, Exception):
                with self._tidying("give up a call", _GIVING_UP_SECONDS):
                    # If the request was interrupted, its key finds the call that it may have made.
                    await self._give_up(call or await ask())
            raise
        if call["status"] != "held":
            raise Refused(call)
        return call

    async def act(self, call: Call, tool: Callable[[], Awaitable[Any]]) -> Any:
        try:
            result = await tool()
        except BaseException as error:
            await self.raised(call, error)
            raise
        await self.returned(call, result)
        return result

    async def returned(self, call: Call, result: Any) -> None:
        with self._tidying(f"settle the call {call['call']} as done"):
            settled = await self._do(self._store.call_done, call["call"], result)
            if settled["status"] != "done":
                self._warn(
                    f"Doxa could not store the result of {call['call']}", settled.get("error")
                )

    async def raised(self, call: Call, error: BaseException) -> None:
        cause = as_text(f"{type(error).__name__}: {error}".removesuffix(": "))
        is_sure = call["lookup"] or isinstance(error, self._terms.fails_on)
        if not is_sure and is_in_doubt(error, self._earlier_error):
            self._warn(f"the call {call['call']} stays held, since it may have worked", cause)
            return
        with self._tidying(f"settle the call {call['call']} as failed"):
            await self._do(self._store.call_failed, call["call"], cause)

    async def _decided(self, call: Call) -> Call:
        """Only True approves. Text is a reason to decline, and None leaves it to an admin."""
        id, confirm = call["call"], self._terms.confirm
        if confirm is None or (answer := await self._do(confirm, call)) is None:
            return await self._decided_by_an_admin(call)
        reason = answer if isinstance(answer, str) else None
        decide = partial(self._store.confirm_call, id, approve=answer is True, reason=reason)
        call = await self._unless_overtaken(id, decide)
        if answer is True or call["status"] != "held":
            return call
        # An admin approved meanwhile, but the tool does not run against the person's word.
        said = f"The person declined, and the tool did not run. {reason or ''}".strip()
        failed: Call = await self._do(self._store.call_failed, id, said)
        return {**failed, "summary": said}

    async def _decided_by_an_admin(self, call: Call) -> Call:
        id, deadline, pause = call["call"], time.monotonic() + self._terms.wait, _FIRST_POLL
        while call["status"] == "waiting":
            if (left := deadline - time.monotonic()) <= 0:
                return await self._unless_overtaken(id, partial(self._store.withdraw_call, id))
            await self._do(time.sleep if self._blocking else anyio.sleep, min(pause, left))
            call, pause = await self._do(self._store.get_call, id), min(pause * 2, _LONGEST_POLL)
        return call

    async def _unless_overtaken(self, id: str, decide: Callable[[], Any]) -> Call:
        """An admin may decide first, and then that stands."""
        try:
            call: Call = await self._do(decide)
        except Conflict:
            if (call := await self._do(self._store.get_call, id))["status"] == "waiting":
                raise
        return call

    async def _give_up(self, call: Call) -> None:
        id = call["call"]
        if call["status"] == "waiting":
            call = await self._unless_overtaken(id, partial(self._store.withdraw_call, id))
        if call["status"] == "held":
            await self._do(self._store.call_failed, id, "It was given up before the tool ran.")

    async def _do(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call a function of either kind, and hold up no event loop."""
        work = partial(function, *args, **kwargs)
        if is_async(function):
            return await work()
        if self._blocking:
            return work()
        result = await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        return await result if inspect.isawaitable(result) else result

    @contextmanager
    def _tidying(self, aim: str, seconds: float | None = None) -> Iterator[None]:
        """Doxa must hear of the outcome even in a cancelled task. If it cannot, what the tool
        gave or raised still matters more to the caller."""
        try:
            with nullcontext() if self._blocking else anyio.fail_after(seconds, shield=True):
                yield
        except Exception as error:
            self._warn(f"could not {aim}", error)

    def _warn(self, what: str, cause: object) -> None:
        _log.warning("%s: %s (%s)", self._terms.tool, what, cause)
