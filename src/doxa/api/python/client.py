"""`KnowledgeBase`'s methods on a server. Each is `AsyncClient`'s, on a blocking connection."""

import copy
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from doxa.api.python.async_client import AsyncClient
from doxa.api.python.connections import finish
from doxa.api.python.guard import Guarding

P = ParamSpec("P")
R = TypeVar("R")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["Client", P], R]:
    @wraps(method)
    def blocking(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return finish(method(self._remote, *args, **kwargs))

    blocking.__qualname__ = f"Client.{method.__name__}"
    return blocking


class Client(Guarding):
    """A running server, with the methods of `KnowledgeBase`. Safe to share between threads.

    `url`, `token` and `speaker` default to DOXA_URL, DOXA_TOKEN and DOXA_SPEAKER. An answer may
    take `timeout` seconds, and a request that is safe to repeat is sent up to `retries` more times.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        speaker: str | None = None,
        timeout: float | None = 150,
        retries: int = 3,
    ) -> None:
        remote = AsyncClient(url, token=token, speaker=speaker, timeout=timeout, retries=retries)
        self._remote = remote._without_a_loop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def speaking_as(self, speaker: str | None) -> Self:
        """The same server and token, with another speaker's name, or with none."""
        return self._using(self._remote.speaking_as(speaker))

    def at(self, when: int | str) -> Self:
        """The same server, read-only, as it was at a commit, a snapshot or a time."""
        return self._using(self._remote.at(when))

    @property
    def commit(self) -> int:
        """The number of the latest commit."""
        return finish(self._remote._commit())

    load = _blocking(AsyncClient.load)
    import_records = _blocking(AsyncClient.import_records)
    record = _blocking(AsyncClient.record)
    recall = _blocking(AsyncClient.recall)
    search = _blocking(AsyncClient.search)
    query = _blocking(AsyncClient.query)
    rows = _blocking(AsyncClient.rows)
    dataframe = _blocking(AsyncClient.dataframe)
    update = _blocking(AsyncClient.update)
    export = _blocking(AsyncClient.export)
    explain = _blocking(AsyncClient.explain)
    inconsistencies = _blocking(AsyncClient.inconsistencies)
    report = _blocking(AsyncClient.report)
    install = _blocking(AsyncClient.install)
    uninstall = _blocking(AsyncClient.uninstall)
    check = _blocking(AsyncClient.check)
    schema = _blocking(AsyncClient.schema)
    prompt = _blocking(AsyncClient.prompt)
    validate = _blocking(AsyncClient.validate)
    propose = _blocking(AsyncClient.propose)
    verdicts = _blocking(AsyncClient.verdicts)
    replay = _blocking(AsyncClient.replay)
    approvals = _blocking(AsyncClient.approvals)
    settle = _blocking(AsyncClient.settle)
    call = _blocking(AsyncClient.call)
    call_action = _blocking(AsyncClient.call_action)
    call_done = _blocking(AsyncClient.call_done)
    call_failed = _blocking(AsyncClient.call_failed)
    confirm_call = _blocking(AsyncClient.confirm_call)
    withdraw_call = _blocking(AsyncClient.withdraw_call)
    get_call = _blocking(AsyncClient.get_call)
    calls = _blocking(AsyncClient.calls)
    tools = _blocking(AsyncClient.tools)
    start_run = _blocking(AsyncClient.start_run)
    history = _blocking(AsyncClient.history)
    erase = _blocking(AsyncClient.erase)
    erasures = _blocking(AsyncClient.erasures)
    beliefs = _blocking(AsyncClient.beliefs)
    restore_beliefs = _blocking(AsyncClient.restore_beliefs)
    forget_beliefs = _blocking(AsyncClient.forget_beliefs)
    stale_beliefs = _blocking(AsyncClient.stale_beliefs)
    snapshot = _blocking(AsyncClient.snapshot)
    snapshots = _blocking(AsyncClient.snapshots)
    delete_snapshot = _blocking(AsyncClient.delete_snapshot)
    diff = _blocking(AsyncClient.diff)
    commits = _blocking(AsyncClient.commits)
    changes = _blocking(AsyncClient.changes)
    close = _blocking(AsyncClient.close)

    def _using(self, remote: AsyncClient) -> Self:
        other = copy.copy(self)
        other._remote = remote
        return other
