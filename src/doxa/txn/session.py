"""One caller's way to the engine. A feature hands it a function, and that runs in a child."""

import hashlib
import json
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, cast

from doxa.access.speakers import OPERATOR, Caller, Scope, Speaker
from doxa.errors import BadInput
from doxa.settings import Settings
from doxa.store.views.reading import Reading
from doxa.store.workers.children import JobControl, Notify, check
from doxa.txn.beside import write_beside
from doxa.txn.draft import Draft
from doxa.txn.engine import Engine
from doxa.txn.jobs import always_current, is_always_current, limit_of, needs, scopes_of
from doxa.txn.outcome import Outcome, PickledDelta
from doxa.txn.rehearsal import Plan, Stale, bearing_on
from doxa.txn.requests import ReadRequest, WriteRequest
from doxa.txn.shares import SLOW_SECONDS

P = ParamSpec("P")
R = TypeVar("R")

_REHEARSALS = 3


def fingerprint_of(request: Sequence[object], body: bytes = b"") -> str:
    """The log keeps this for later releases to compare, so give only what the caller sent."""
    return hashlib.sha256(json.dumps(request).encode() + body).hexdigest()


class Writing(Protocol):
    def __call__(
        self, job: Callable[Concatenate[Draft, P], R], *args: P.args, **_: P.kwargs
    ) -> R: ...


@dataclass
class Trace:
    """What the session's latest call saw."""

    commit: int | None = None
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds spent in each step of a write."""


@dataclass(frozen=True)
class Session:
    engine: Engine
    caller: Caller = OPERATOR
    at: str | None = None
    """The commit that reads look at, if not the latest."""
    idempotency_key: str | None = None
    fingerprint: str = ""
    """Stands for the request under its idempotency key. See `fingerprint_of`."""
    limit: str | None = None
    """The setting that gives the deadline, if not the job's own."""
    on_progress: Notify | None = None
    abandoned: Callable[[], bool] | None = None
    trace: Trace = field(default_factory=Trace)
    precondition: Callable[[Reading], None] | None = None
    """Runs with each job, just before it, and may refuse it. A run's token does nothing without."""

    @property
    def settings(self) -> Settings:
        return self.engine.settings

    def using(self, **changes: Any) -> Self:
        """The same store with other fields, such as another caller, and a trace of its own."""
        return replace(self, trace=Trace(), **changes)

    def close(self) -> None:
        """Close the store, for every session on it."""
        self.engine.close()

    def read(self, job: Callable[Concatenate[Reading, P], R], *args: P.args, **_: P.kwargs) -> R:
        """Run a module-level function in a reader. Arguments go by position."""
        self.caller.grant.require(*scopes_of(job, Scope.READ))
        at = None if is_always_current(job) else self.at
        request = ReadRequest(self.caller, self._admitted(job), args, at)
        control = self._control(job, "query_timeout")
        answer, self.trace.commit = self.engine.read(request, self._party(), control)
        return cast(R, answer)

    def write(self, job: Callable[Concatenate[Draft, P], R], *args: P.args, **_: P.kwargs) -> R:
        """Run a module-level function in the writer, and commit what it stages. It returns JSON."""
        self.caller.grant.require(*scopes_of(job, Scope.WRITE))
        request, control = self._request(job, args), self._control(job, "write_timeout")
        return cast(R, self._result(*self.engine.write(request, self._party(), control)))

    def write_beside(
        self, job: Callable[Concatenate[Draft, P], R], *args: P.args, **_: P.kwargs
    ) -> R:
        """Run a long write in the loader, while other writes go on. It runs again from the start
        if one of them changes what it has read or written."""
        self.caller.grant.require(*scopes_of(job, Scope.WRITE))
        request, control = self._request(job, args), self._control(job, "write_timeout")
        return cast(R, self._result(*write_beside(self.engine, request, self._party(), control)))

    def bulk(self, size: int) -> Writing:
        """The way to write this many bytes of input. Starting a loader takes about a second."""
        return self.write if size < self.settings.small_load_bytes else self.write_beside

    def rewrite(self, job: Callable[Concatenate[Draft, P], R], *args: P.args, **_: P.kwargs) -> R:
        """Run a write that may rewrite the log, and rid this node's files of what it replaces."""
        request = replace(self, idempotency_key=None)._request(job, args)
        control = self._control(job, "write_timeout")
        return cast(R, self._result(*self.engine.rewrite(request, self._party(), control)))

    def rehearse(
        self, job: Callable[Concatenate[Draft, P], R | Plan], *args: P.args, **_: P.kwargs
    ) -> R:
        """Run a write in a reader, where it holds nobody up, and the `Plan` that it may return in
        the writer. If a commit has changed what the plan rests on, start again.

        So that a write is not overtaken for ever, the writer does all of it after a few tries, or
        at once if it is quick. One that the writer would stop keeps trying until its deadline.
        """
        self.caller.grant.require(*scopes_of(job, Scope.WRITE))
        request, control = self._request(job, args), self._control(job, "write_timeout")
        engine, party = self.engine, self._party()
        for tries in count(1):
            check(control, self.settings)
            plan = None
            with engine.replicas.watching() as deltas, suppress(Stale):
                outcome, commit = engine.rehearse(request, party, control)
                if not isinstance(plan := outcome.result, Plan):
                    return cast(R, self._result(outcome, commit))
                require_fresh = partial(_require_fresh, plan, commit, deltas)
                require_fresh()  # So that few deltas are left to check while others wait.
                planned = self._request(plan.job, ())
                return cast(R, self._result(*engine.write(planned, party, control, require_fresh)))
            if plan and plan.afresh:
                took = outcome.timings["rehearse"]
                is_due = took < SLOW_SECONDS or tries >= _REHEARSALS
                if is_due and engine.shares.may_hold_writer(party, took):
                    break
        assert plan and plan.afresh
        return cast(R, self._result(*engine.write(self._request(plan.afresh, ()), party, control)))

    def speaker(self) -> Speaker:
        """Who the caller is at the latest commit. Asking leaves no trace."""
        return self.using().read(_speaker_of)

    def _party(self) -> str:
        return self.engine.shares.party_of(self.caller)

    def _request(self, job: Callable[..., Any], args: tuple[Any, ...]) -> WriteRequest:
        if self.at is not None:
            raise BadInput("read-only", "The past cannot be changed. Leave out `at` to write.")
        assert self.fingerprint or self.idempotency_key is None
        key = self.idempotency_key
        return WriteRequest(self.caller, self._admitted(job), args, key, self.fingerprint)

    def _result(self, outcome: Outcome, commit: int) -> Any:
        self.trace.commit, self.trace.timings = commit, outcome.timings
        if outcome.refusal:
            raise outcome.refusal
        return outcome.result

    def _admitted(self, job: Callable[..., R]) -> Callable[..., R]:
        if self.precondition:
            return partial(_provided, self.precondition, job)
        self.caller.refuse_run()
        return job

    def _control(self, job: Callable[..., object], usual: str) -> JobControl:
        limit = self.limit or limit_of(job, usual)
        deadline = time.monotonic() + getattr(self.settings, limit)
        return JobControl(deadline, limit, self.on_progress, self.abandoned)


def _require_fresh(plan: Plan, commit: int, deltas: list[PickledDelta | None]) -> None:
    """Takes the deltas that it has checked off the list."""
    while plan.reads and deltas:
        if not (update := deltas.pop()):
            raise Stale
        if update.end.commit > commit and any(bearing_on(plan.reads, pickle.loads(update.delta))):
            raise Stale


@always_current
@needs(*Scope)
def _speaker_of(reading: Reading) -> Speaker:
    return reading.speaker


def _provided(
    precondition: Callable[[Reading], None], job: Callable[..., R], reading: Reading, *args: Any
) -> R:
    precondition(reading)
    return job(reading, *args)
