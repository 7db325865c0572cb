"""An open store. It lines requests up, has children run them, and logs what they change."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from doxa.access.graphs import Catalog
from doxa.errors import DoxaError, Unavailable
from doxa.settings import Settings
from doxa.store.failures import Behind, Damaged, explain
from doxa.store.folder import Folder
from doxa.store.log.commits import Entry, Record, timestamp
from doxa.store.workers.children import JobControl, check
from doxa.txn.follower import Follower
from doxa.txn.outcome import Outcome
from doxa.txn.rehearsal import Stale
from doxa.txn.replica_set import ReplicaSet
from doxa.txn.requests import ReadRequest, WriteRequest, is_overtaken
from doxa.txn.services import Services
from doxa.txn.shares import Shares

T = TypeVar("T")

_CLOCK = "clock"
"""A record of the time of the latest write that made no commit, such as a refused action."""
_ATTEMPTS = 3
_SCRUB_SECONDS, _SCRUB_RETRY_SECONDS = 10.0, 0.1


class Engine:
    def __init__(self, folder: Folder, settings: Settings, policies: tuple[str, ...]) -> None:
        """`policies` names the modules whose `POLICY` every write keeps."""
        self.folder = folder = replace(folder, settings=settings)
        self.settings = settings
        self._revisions = Counter[str]()
        self._closing = threading.Lock()
        self._erasing = threading.Lock()
        self._scrubbed = 0
        with ExitStack() as resources:
            resources.enter_context(folder.lock())
            # Two connections, so that reading the log never waits for a write.
            self._write_log = resources.enter_context(closing(folder.open_log(create=True)))
            self.log = resources.enter_context(closing(folder.open_log()))
            try:
                self.replicas = resources.enter_context(
                    closing(ReplicaSet(folder, settings, policies))
                )
            except OSError as error:
                raise explain(error) from None
            self.shares = Shares(self.replicas, settings)
            self.follower = Follower(self.log, self.replicas, settings)
            self.catch_up()
            with suppress(Unavailable):  # Upkeep tries again, and says why.
                self.scrub()
            self.services = resources.enter_context(closing(Services()))
            self._resources = resources.pop_all()

    @property
    def commit(self) -> int:
        """The latest commit that this node has taken in."""
        return self.follower.head.number if self.follower.head else 0

    @property
    def scratch(self) -> Path:
        """A folder for temporary files, which ends with this process."""
        return self.replicas.scratch

    def revision_of(self, *kinds: str) -> int | None:
        """Rises whenever records of these kinds change. None where only the log can tell."""
        return None if self.folder.shares_log else sum(self._revisions[kind] for kind in kinds)

    def catalog(self) -> Catalog:
        """The catalog as it stands, without troubling a child."""
        return self.at_head(self._long_control(), self.replicas.catalog)

    def catch_up(self) -> None:
        """Bring the index to the head of the log. Each read and write does so for itself."""
        self.at_head(self._long_control(), lambda: None)

    def read(self, request: ReadRequest, party: str, control: JobControl) -> Any:
        with self.shares.reading(party, control) as control:
            call = self.replicas.readers.call
            return self.at_head(control, partial(call, request, control, party))

    def write(
        self,
        request: WriteRequest,
        party: str,
        control: JobControl,
        require_fresh: Callable[[], None] = lambda: None,
    ) -> tuple[Outcome, int]:
        """Returns the commit that stands after it, too. `require_fresh` is called at the head of
        the log, when no other write can come first."""
        with self.shares.writing(party, control) as control:

            def attempt(now: datetime) -> Outcome:
                require_fresh()
                return self._in_writer(request, control, now)

            return self._mending(control, partial(self._write, attempt, control))

    def commit_with(
        self, conclude: Callable[[datetime], Outcome], party: str, control: JobControl
    ) -> tuple[Outcome, int]:
        """Take the writer's turn for a draft that another child holds."""
        with self.shares.writing(party, control):
            return self._write(conclude, control)

    def rewrite(
        self, request: WriteRequest, party: str, control: JobControl
    ) -> tuple[Outcome, int]:
        """A write that may erase. No record is logged meanwhile, so none slips past it."""

        def write() -> tuple[Outcome, int]:
            with self._erasing:
                return self._write(partial(self._in_writer, request, control), control)

        with self.shares.writing(party, control) as control:
            outcome, commit = self._mending(control, write)
        if not outcome.refusal:
            self.catch_up()
            self.scrub(_SCRUB_SECONDS)
        return outcome, commit

    def scrub(self, patience: float = _SCRUB_RETRY_SECONDS) -> None:
        """Clear the log's own files of what has been erased, unless that is done."""
        if self.folder.shares_log or self._scrubbed == (erasure := self.log.last_erasure()):
            return
        if not self._write_log.database.scrub(erasure, patience):
            raise Unavailable(
                "erasure-unfinished",
                "The erased data is in no answer, but its bytes stay in log.sqlite while another "
                "process, such as a backup, reads that. Send the erasure again when it has ended.",
            )
        self._scrubbed = erasure

    def rehearse(
        self, request: WriteRequest, party: str, control: JobControl
    ) -> tuple[Outcome, int]:
        """Have a reader run a write that changes no data, and log the records that it keeps."""

        def call() -> tuple[datetime, tuple[Outcome, int]]:
            now = self.now()
            return now, self.replicas.readers.call(partial(request.rehearse, now), turn, party)

        with self.shares.reading(party, control) as turn:
            now, (outcome, commit) = self.at_head(control, call)
        if outcome.entry.records:
            # Records alone need no turn, unless for a shared log's lock or to claim a key.
            needs_turn = self.folder.shares_log or request.key is not None
            with self.shares.writing(party, control) if needs_turn else nullcontext():
                self._mending(control, partial(self._keep, outcome.entry, commit, now, control))
        return outcome, commit

    def now(self, *after: str) -> datetime:
        """After the last write, whichever node made it, so that times give the order of writes."""
        times = [last.time for last in (self.follower.head, self.log.record(_CLOCK, "")) if last]
        later = (
            datetime.fromisoformat(last) + timedelta(microseconds=1) for last in (*times, *after)
        )
        return max([self.settings.now(), *later])

    def at_head(self, control: JobControl, work: Callable[[], T]) -> T:
        def attempt() -> T:
            self.follower.sync(control)
            return work()

        return self._mending(control, attempt)

    def close(self) -> None:
        """Requests under way are refused, but for a write that is already being logged."""
        with self._closing:
            self.replicas.stop()
            self._resources.close()

    def _in_writer(self, request: WriteRequest, control: JobControl, now: datetime) -> Outcome:
        return cast(Outcome, self.replicas.writer.call(partial(request, now), control))

    def _write(
        self, attempt: Callable[[datetime], Outcome], control: JobControl
    ) -> tuple[Outcome, int]:
        """Take the log's lock; catch up; try the change; log it; publish it."""
        self.follower.sync(control)  # A node that is far behind must not keep the others waiting.
        with ExitStack() as until_published:
            with self._log_lock(control):
                until_published.enter_context(self.follower.leading(control))
                now = self.now()
                outcome = attempt(now)
                until_published.enter_context(self.follower.holding_draft())
                start = time.perf_counter()
                if outcome.dirty:
                    self.replicas.writer.retire()
                kinds = [record.kind for record in outcome.entry.records]
                until_published.callback(self._revisions.update, kinds)
                self._append(outcome.entry, now)
            self._publish(outcome)
            spent = outcome.timings.get("commit", 0) + time.perf_counter() - start
            return replace(outcome, timings=outcome.timings | {"commit": spent}), self.commit

    def _keep(self, entry: Entry, commit: int, began: datetime, control: JobControl) -> None:
        with self._erasing, self._log_lock(control):
            if is_overtaken(entry, self._write_log) or self._write_log.last_erasure() > commit:
                raise Stale
            head = self.follower.head  # A verdict is never older than the commit that it names.
            now = self.now() if head and head.time >= timestamp(began) else began
            self._append(_restamped(entry, began, now), now)
        self._revisions.update(record.kind for record in entry.records)

    def _log_lock(self, control: JobControl) -> AbstractContextManager[None]:
        """Keeps other nodes from writing. A log of one's own is locked only to append to it."""
        if not self.folder.shares_log:
            return nullcontext()
        return self._write_log.locked(self.settings.log_timeout, partial(self._check, control))

    def _append(self, entry: Entry, now: datetime) -> None:
        """Records of one kind are logged in the order of their times, which others rely on. So
        those that a rehearsal's have overtaken get a later time."""
        if not (entry.commit or entry.records):
            return
        log, stamp = self._write_log, timestamp(now)
        with log.database.transaction():
            kinds = {record.kind for record in entry.records if record.time == stamp}
            later = [r.time for kind in kinds for r in log.records(kind, since=stamp, limit=1)]
            if later:
                began, now = now, self.now(*later)
                entry = _restamped(entry, began, now)
            if later or not entry.commit:
                last = log.record(_CLOCK, "")
                clock = Record(_CLOCK, "", {}, time=max(timestamp(now), last.time if last else ""))
                entry = entry._replace(records=[*entry.records, clock])
            log.append(entry)

    def _publish(self, outcome: Outcome) -> None:
        if outcome.entry.rewrite:
            self.replicas.trusted, self.follower.head = False, outcome.entry.commit
        elif outcome.entry.commit and outcome.update:
            try:
                self.replicas.publish(outcome.update, outcome.successor)
            except DoxaError:
                # The commit is durable. No read is answered until the index has caught up.
                self.replicas.trusted = False
                self.replicas.forget_draft()
            self.follower.head = outcome.entry.commit

    def _mending(self, control: JobControl, work: Callable[[], T]) -> T:
        """Work that meets a damaged index has changed nothing, and runs again on a rebuilt one."""
        attempts = _ATTEMPTS
        while True:
            repairs, attempts = self.follower.repairs, attempts - 1
            try:
                self.replicas.require_open()
                return work()
            except Unavailable as failure:
                if failure.code != "outcome-unknown":
                    self.replicas.require_open()
                if not (attempts and isinstance(failure, Damaged | Behind)):
                    raise
                if isinstance(failure, Damaged):
                    self.follower.repair(failure, repairs, control)

    def _check(self, control: JobControl) -> None:
        self.replicas.require_open()
        check(control, self.settings)

    def _long_control(self) -> JobControl:
        return JobControl(time.monotonic() + self.settings.load_timeout, "load_timeout")


def _restamped(entry: Entry, old: datetime, new: datetime) -> Entry:
    times = {timestamp(old): timestamp(new)}
    return entry._replace(
        records=[r._replace(time=times.get(r.time, r.time)) for r in entry.records]
    )
