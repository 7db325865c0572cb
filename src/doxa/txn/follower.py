"""Keep the index at the head of the log: after a start, a failure, or another node's write."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from doxa.errors import DoxaError, Unavailable
from doxa.settings import Settings
from doxa.store.backup import verify
from doxa.store.failures import SIDE_DAMAGED, Damaged
from doxa.store.index.index import OUTDATED, Position
from doxa.store.log.commits import Commit
from doxa.store.log.log import Log
from doxa.store.workers.children import JobControl, check
from doxa.txn.replica_set import ReplicaSet
from doxa.txn.requests import catch_up

logger = logging.getLogger("doxa")

_POLL_SECONDS = 0.01
_BRIEF_SECONDS = 5.0
_LIMITS = {"resources-exceeded": "writer_memory_mb", "timeout": "load_timeout"}
_FAULTS_OF_A_REPLAY = "internal-error", "resources-exceeded", "too-large"
"""A rebuild may get past these, as it would not past a full disk, a lost log or a deadline."""


class Follower:
    def __init__(self, log: Log, replicas: ReplicaSet, settings: Settings) -> None:
        self.head: Commit | None = None
        """The log's latest commit, when this node last caught up or wrote."""
        self.repairs = 0
        self._log = log
        self._replicas = replicas
        self._settings = settings
        self._lock = threading.Lock()
        self._in_doubt = False
        self._is_rebuilding = False
        self._replay_began = math.inf

    @property
    def is_ready(self) -> bool:
        """False while a read would have to wait long, as it would after another node's load."""
        return self._replicas.trusted and time.monotonic() < self._replay_began + _BRIEF_SECONDS

    def latest(self) -> int:
        """The latest commit of any node, without catching up with it."""
        self._replicas.require_open()
        head = self._log.head() if self._settings.log_url else self.head
        return head.number if head else 0

    def sync(self, control: JobControl) -> None:
        """Return once the index holds every commit that any node has acknowledged."""
        before = self._replicas.position
        wanted = self._log.head() if self._settings.log_url else self.head
        while not self._has(wanted, before):
            if self._lock.acquire(timeout=_POLL_SECONDS):
                try:
                    return self._catch_up()
                finally:
                    self._lock.release()
            check(control, self._settings)
        return None

    @contextmanager
    def leading(self, control: JobControl) -> Iterator[None]:
        """Have the writer to oneself, at the log's head. Take the log's lock first."""
        with self._turn(control):
            if self._settings.log_url or not self._has(self.head, self._replicas.position):
                self._catch_up()
            yield

    @contextmanager
    def holding_draft(self) -> Iterator[None]:
        """After a failure in here, the writer and the log may each hold more than the index."""
        try:
            yield
        except BaseException:
            self._in_doubt = True
            self._replicas.forget_draft()
            raise

    def repair(self, damage: Damaged, repairs_before: int, control: JobControl) -> None:
        """Throw away what is damaged, unless another request has done so since."""
        with self._turn(control):
            if self.repairs == repairs_before:
                self._discard(damage)

    def warm_writer(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                self._replicas.writer.warm()
            finally:
                self._lock.release()

    @contextmanager
    def _turn(self, control: JobControl) -> Iterator[None]:
        while not self._lock.acquire(timeout=_POLL_SECONDS):
            check(control, self._settings)
        try:
            yield
        finally:
            self._lock.release()

    def _has(self, head: Commit | None, before: Position) -> bool:
        """The index may pass a head that was just read. If it stood beyond it even `before`,
        then the log has gone back, as it does in a failover to a standby that lagged."""
        if self._in_doubt or not self._replicas.trusted:
            return False
        number, digest = (head.number, head.hash) if head else (0, "")
        now = self._replicas.position
        return now.hash == digest or before.commit <= number < now.commit

    def _catch_up(self) -> None:
        self._replay_began = time.monotonic()
        try:
            self._replay_or_rebuild()
        except Damaged as damage:
            self._discard(damage)
            self._replay()
        finally:
            self._replay_began = math.inf

    def _replay_or_rebuild(self) -> None:
        for _ in range(2):  # The first writer may only have been killed.
            try:
                return self._replay()
            except DoxaError as failure:
                if failure.code not in _FAULTS_OF_A_REPLAY or self._is_rebuilding:
                    raise
        verify(self._log)  # Beside a damaged log, the index may be all that is left.
        logger.warning("The index failed to catch up with the log. Rebuilding it.")
        self._rebuild()
        return self._replay()

    def _replay(self) -> None:
        """A request that starts this sees it through, whatever its own deadline."""
        replicas = self._replicas
        self.head = head = self._log.head()
        replicas.open()
        is_at_head = replicas.position.hash == (head.hash if head else "")
        if not is_at_head and replicas.position.commit < self._log.last_erasure():
            replicas.purge()
        elif replicas.position.hash == OUTDATED:
            logger.warning("Rebuilding the index for this release of Doxa. Nothing is lost.")
            self._rebuild()
        elif not is_at_head and not self._agrees():
            logger.warning("The index disagrees with the log. Rebuilding it.")
            self._rebuild()
        if head and replicas.position.commit < head.number:
            self._advance(head.number)
        replicas.trusted, self._in_doubt, self._is_rebuilding = True, False, False

    def _advance(self, commit: int) -> None:
        replicas = self._replicas
        self._is_rebuilding = not replicas.position.commit
        if self._is_rebuilding:
            verify(self._log)  # Or a damaged log would give a smaller store, in silence.
        control = JobControl(time.monotonic() + self._settings.load_timeout, "load_timeout")
        try:
            replicas.publish(replicas.writer.call(partial(catch_up, commit), control))
            if not replicas.trusted:
                replicas.flush()  # So that a delta that the index cannot take fails here.
        except BaseException as failure:
            replicas.trusted = False
            replicas.forget_draft()
            if isinstance(failure, DoxaError) and (limit := _LIMITS.get(failure.code)):
                raise Unavailable(
                    failure.code,
                    f"The index could not be brought up to commit {commit} within "
                    f"{self._settings.cite(limit)}. Nothing was lost. Raise that limit.",
                ) from None
            raise

    def _agrees(self) -> bool:
        number, digest, _ = self._replicas.position
        commit = self._log.commit(number)
        return digest == (commit.hash if commit else "")

    def _discard(self, damage: Damaged) -> None:
        if damage.code == SIDE_DAMAGED:
            logger.warning("A side index is damaged. Rebuilding it from the log.")
            self.repairs += 1
            self._replicas.discard_side_indexes()
        else:
            logger.warning("Rebuilding the index from the log.")
            self._rebuild()

    def _rebuild(self) -> None:
        self.repairs += 1
        self._replicas.discard_index()
