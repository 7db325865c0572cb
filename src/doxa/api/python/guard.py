"""`guard`: a function that runs only once Doxa holds its call, and then settles it."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from doxa.api.python.arguments import Arguments
from doxa.api.python.connections import finish
from doxa.api.python.passage import Passage, Terms, is_async
from doxa.errors import Refused

if TYPE_CHECKING:
    from doxa.features.calls.results import Call

F = TypeVar("F", bound=Callable[..., Any])

Failures: TypeAlias = type[BaseException] | Iterable[type[BaseException]]
OnRefusal: TypeAlias = Callable[[Refused], Any]
Confirm: TypeAlias = Callable[["Call"], bool | str | Awaitable[bool | str | None] | None]
Run: TypeAlias = str | Callable[[], str | None]


class Guarding:
    @overload
    def guard(
        self,
        function: F,
        /,
        *,
        tool: str | None = ...,
        on_refusal: OnRefusal | None = ...,
        confirm: Confirm | None = ...,
        wait: float = ...,
        fails_on: Failures = ...,
        ignore: Iterable[str] = ...,
        run: Run | None = ...,
    ) -> F: ...

    @overload
    def guard(
        self,
        /,
        *,
        tool: str | None = ...,
        on_refusal: OnRefusal | None = ...,
        confirm: Confirm | None = ...,
        wait: float = ...,
        fails_on: Failures = ...,
        ignore: Iterable[str] = ...,
        run: Run | None = ...,
    ) -> Callable[[F], F]: ...

    def guard(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        tool: str | None = None,
        on_refusal: OnRefusal | None = None,
        confirm: Confirm | None = None,
        wait: float = 60,
        fails_on: Failures = (),
        ignore: Iterable[str] = (),
        run: Run | None = None,
    ) -> Any:
        """Decorate a function, sync or async, so that it runs only if Doxa holds its call.

        `tool` is its name in a pack, by default the function's. A refusal is raised as `Refused`,
        or given to `on_refusal`, whose result is returned. A call that needs approval is put to
        `confirm`, or waits `wait` seconds for an admin. An exception among `fails_on` means that
        the tool surely did nothing. Parameters in `ignore` are not sent. `run` is a run's id, or
        a function that gives it.
        """

        def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
            _require_guardable(function, confirm, on_refusal)
            arguments = Arguments(function, ignore)
            failures = fails_on if isinstance(fails_on, type) else tuple(fails_on)
            terms = Terms(tool or _name_of(function), confirm, wait, failures, run)
            awaited = partial(Passage, self, terms, blocking=False)
            if is_async(function):
                return _async_guard(function, arguments, awaited, on_refusal)
            blocking = partial(Passage, self._without_a_loop(), terms, blocking=True)
            return _sync_guard(function, arguments, blocking, awaited, on_refusal)

        return decorate if function is None else decorate(function)

    def _without_a_loop(self) -> object:
        """The same store, for a function that cannot await."""
        return self


def _sync_guard(
    function: Callable[..., Any],
    arguments: Arguments,
    blocking: Callable[[], Passage],
    awaited: Callable[[], Passage],
    on_refusal: OnRefusal | None,
) -> Callable[..., Any]:
    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        passage = blocking()
        try:
            call = finish(passage.hold(arguments.of(args, kwargs)))
        except Refused as refusal:
            if on_refusal is None:
                raise
            return on_refusal(refusal)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            finish(passage.raised(call, error))
            raise
        if inspect.isawaitable(result):  # An async function, behind a decorator that hides it.
            return awaited().act(call, lambda: result)
        finish(passage.returned(call, result))
        return result

    return guarded


def _async_guard(
    function: Callable[..., Any],
    arguments: Arguments,
    awaited: Callable[[], Passage],
    on_refusal: OnRefusal | None,
) -> Callable[..., Any]:
    @wraps(function)
    async def guarded(*args: Any, **kwargs: Any) -> Any:
        passage = awaited()
        try:
            call = await passage.hold(arguments.of(args, kwargs))
        except Refused as refusal:
            if on_refusal is None:
                raise
            answer = on_refusal(refusal)
            return await answer if inspect.isawaitable(answer) else answer
        return await passage.act(call, lambda: function(*args, **kwargs))

    return guarded


def _require_guardable(function: object, *callbacks: object) -> None:
    if not callable(function) or isinstance(function, staticmethod):
        raise TypeError(
            f"`guard` takes a function, not {function!r}. Put it directly above the `def`, below "
            "any other decorator, and give a tool's name as `tool=`."
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("A generator has no one outcome to settle. Return a list instead.")
    if not is_async(function) and any(map(is_async, filter(None, callbacks))):
        raise TypeError("`confirm` and `on_refusal` can be async only if the function is.")


def _name_of(function: Callable[..., Any]) -> str:
    if not (name := getattr(function, "__name__", "")).isidentifier():
        raise TypeError(f"{function!r} has no name of its own. Give one as `tool=`.")
    return name
