"""Children that are started as they are needed, and replaced when they are spent."""

import threading
import time
from collections.abc import Callable
from typing import Any

from doxa.errors import DoxaError
from doxa.store.failures import behind
from doxa.store.workers.children import Child, JobControl

_DELTA_OVERHEAD = 20
_MAX_BACKLOG = 2000
_LOWERED_IDLE_SECONDS = 10.0


class Pool:
    def __init__(
        self, spawn: Callable[[], Child], lock: threading.RLock, max_drift: int, most: int = 1
    ) -> None:
        """`lock` is held while the index changes, so a child gets each delta exactly once."""
        self.started = 0
        self._spawn = spawn
        self._lock = lock
        self._max_drift = max_drift
        self._children: list[Child] = []
        self._idle: list[Child] = []
        self._most = most
        self._spoiler: str | None = None
        """The last party whose job was the end of its child."""

    def call(self, job: Callable[[Any], Any], control: JobControl, party: str | None = None) -> Any:
        with self._lock:
            self._stop_spent()
            child = self._choose(party)
            child.party = party
            self._idle.remove(child)
            backlog, child.backlog = child.backlog, []
        try:
            return child.call(job, backlog, control)
        except DoxaError:
            if child.is_outdated:
                raise behind() from None
            raise
        finally:
            with self._lock:
                self._idle.append(child)
                if child.retired:
                    self._spoiler = party
                    self._stop_spent()

    def warm(self) -> None:
        """Start a child if slow jobs have taken all that there are, so that the next job need not
        wait for one. A child that has lost its priority goes once it is no longer needed.

        One that has died is left for that job to replace, or a child that cannot start would be
        started without end.
        """
        with self._lock:
            for child in self._idle:
                is_spare = time.monotonic() > child.last_used + _LOWERED_IDLE_SECONDS
                if child.is_lowered and is_spare:
                    child.retired = True
                    self._stop_spent()
                    break
            if len(self._children) < self._most and all(map(self._is_taken, self._children)):
                self._start_one()

    def publish(self, delta: bytes | None, size: int) -> None:
        """Pass on a pickled delta, or just count one that the children have applied already."""
        for child in self._children:
            if delta:
                child.backlog.append(delta)
            child.drift += size + _DELTA_OVERHEAD
            if child.drift > self._max_drift or len(child.backlog) > _MAX_BACKLOG:
                child.retired = True
        self._stop_spent()

    @property
    def is_in_use(self) -> bool:
        return bool(self._children)

    def adopt(self, child: Child) -> None:
        """Take in a child that stands where the index does, once it has applied its backlog."""
        self._children.append(child)
        self._idle.append(child)
        self.started += 1

    def retire(self) -> None:
        """Replace every child, each as soon as it is idle."""
        with self._lock:
            for child in self._children:
                child.retired = True
            self._stop_spent()

    def stop(self) -> None:
        """Stop every child now. The job of a busy one fails."""
        with self._lock:
            for child in self._children:
                child.kill()
            self.retire()

    def interrupt(self) -> None:
        """Stop every child now. The job of a busy one runs again, once the index has caught up."""
        with self._lock:
            for child in self._children:
                child.is_outdated = True
            self.stop()

    def _choose(self, party: str | None) -> Child:
        """Slow jobs stay on the child that they slowed down. A party that has a child at work, or
        has ended one, waits for a new one rather than take the one that another party uses."""

        def rank(child: Child) -> tuple[bool, bool, bool]:
            is_own = child.party == party
            return is_own and child.is_lowered and child.is_slow, not child.is_lowered, is_own

        best = max(reversed(self._idle), key=rank, default=None)
        at_work = {child.party for child in self._children if child not in self._idle}
        takes_anothers = best and best.party not in (None, party)
        has_room = len(self._children) < self._most
        if not best or (takes_anothers and has_room and party in (*at_work, self._spoiler)):
            self._start_one()
            return self._idle[-1]
        return best

    def _is_taken(self, child: Child) -> bool:
        return child.is_lowered or (child.is_slow and child not in self._idle)

    def _start_one(self) -> None:
        self.adopt(self._spawn())

    def _stop_spent(self) -> None:
        for child in [child for child in self._idle if not child.is_usable]:
            self._idle.remove(child)
            self._children.remove(child)
            child.stop()
