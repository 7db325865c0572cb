"""Jobs as they travel to a child, and how each starts there."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from doxa.access.speakers import Caller
from doxa.errors import Invalid
from doxa.store.log.commits import Entry, Record
from doxa.store.log.log import Log
from doxa.store.views.history import advance
from doxa.store.views.reading import Reading
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft
from doxa.txn.idempotency import IDEMPOTENCY, refuse_erased
from doxa.txn.outcome import Outcome, PickledDelta, package
from doxa.txn.pipeline import attempt
from doxa.txn.policy import policies_of
from doxa.txn.rehearsal import Plan, trial


@dataclass(frozen=True)
class ReadRequest:
    caller: Caller
    job: Callable[..., Any]
    arguments: tuple[Any, ...]
    at: str | None

    def __call__(self, replica: Replica) -> tuple[Any, int]:
        """The answer, and the commit that it is true of."""
        reading = Reading(replica, replica.people.identify(self.caller), replica.settings.now())
        if self.at is not None:
            reading = reading.at(self.at)
        return self.job(reading, *self.arguments), reading.commit


@dataclass(frozen=True)
class WriteRequest:
    caller: Caller
    job: Callable[..., Any]
    arguments: tuple[Any, ...]
    key: str | None = None
    """An idempotency key. The job's result is kept under it, so results must be JSON."""
    fingerprint: str = ""
    """Tells this request from another with the same key."""

    def __call__(self, now: datetime, replica: Replica) -> Outcome:
        speaker = replica.people.identify(self.caller)
        return attempt(Draft(replica, speaker, clock(replica, now), now), self.once)

    def rehearse(self, now: datetime, replica: Replica) -> tuple[Outcome, int]:
        """In a reader, which gives the commit that it stood at. The job changes no data: it
        returns a `Plan` for the writer, or else its result, and the records that it kept stand."""
        speaker = replica.people.identify(self.caller)
        with trial(replica, speaker, clock(replica, now), now) as draft:
            with draft.timing("rehearse"):
                result, records = self.once(draft), list[Record]()
            if isinstance(result, Plan):
                result = result.packed()
            else:
                assert not draft.change
                for policy in policies_of(draft):
                    policy.finish(draft)
                records = draft.records
            entry, timings = Entry(None, [], records), dict(draft.timings)
        return Outcome(result, None, entry, None, timings=timings), draft.commit

    def once(self, draft: Draft) -> Any:
        """The job's result, which is an earlier one if its key has been used."""
        if self.key is None:
            return self.job(draft, *self.arguments)
        # By name too, because a speaker who registers has no id until the request has run.
        owners = [f"id {draft.speaker.id}"] if draft.speaker.id or self.caller.operator else []
        keys = [f"{owner}\n{self.key}" for owner in (*owners, f"name {self.caller.name or ''}")]
        if earlier := next(filter(None, (draft.log.record(IDEMPOTENCY, k) for k in keys)), None):
            refuse_erased(earlier, self.key)
            if earlier.body["request"] != self.fingerprint:
                raise Invalid(
                    "idempotency-key-reused",
                    f"The Idempotency-Key {self.key!r} went with another request. Use a new one.",
                )
            return earlier.body["result"]
        result = self.job(draft, *self.arguments)
        draft.keep_answer(
            Record(IDEMPOTENCY, keys[0], {"request": self.fingerprint, "result": result})
        )
        return result


def clock(replica: Replica, logged: datetime) -> datetime:
    """The log's times go on rising while the clock is stopped."""
    return replica.settings.now() if replica.settings.clock else logged


def is_overtaken(entry: Entry, log: Log) -> bool:
    """Whether another request has used a rehearsal's idempotency key meanwhile."""
    return any(
        r.kind == IDEMPOTENCY and r.body and log.record(r.kind, r.key) for r in entry.records
    )


def catch_up(commit: int, replica: Replica) -> PickledDelta | Path:
    """Apply commits that are in the log already."""
    start = replica.index.position
    return package(replica, start, advance(replica, commit))
