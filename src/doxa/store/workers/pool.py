"""Children that are started as they are needed, and replaced when they are spent."""

import threading
import time
from collections.abc import Callable
from typing import Any

from doxa.store.workers.children import Child, JobControl

_DELTA_OVERHEAD = 20
_MAX_BACKLOG = 2000
_LONG_SECONDS = 0.5
_LOWERED_IDLE_SECONDS = 10.0


class Pool:
    def __init__(self, spawn: Callable[[], Child], lock: threading.RLock, max_drift: int) -> None:
        """`lock` is held while the index changes, so a child gets each delta exactly once."""
        self.started = 0
        self._spawn = spawn
        self._lock = lock
        self._max_drift = max_drift
        self._children: list[Child] = []
        self._idle: list[Child] = []

    def call(self, job: Callable[[Any], Any], control: JobControl, party: str | None = None) -> Any:
        """A party gets the child that it slowed down, and the others get one that it did not."""
        with self._lock:
            self._stop_spent()
            if not self._idle:
                self._start_one()
            child = max(
                reversed(self._idle), key=lambda c: (c.lowered_for == party, c.lowered_for is None)
            )
            self._idle.remove(child)
            backlog, child.backlog = child.backlog, []
        try:
            return child.call(job, backlog, control)
        finally:
            with self._lock:
                self._idle.append(child)
                if child.retired:
                    self._stop_spent()

    def warm(self, most: int = 1) -> None:
        """Start a child if slow jobs have taken all that there are, so that the next job need not
        wait for one. A child that has lost its priority goes once it is no longer needed.

        One that has died is left for that job to replace, or a child that cannot start would be
        started without end.
        """
        with self._lock:
            for child in self._idle:
                is_spare = time.monotonic() > child.last_used + _LOWERED_IDLE_SECONDS
                if child.lowered_for is not None and is_spare:
                    child.retired = True
                    self._stop_spent()
                    break
            if len(self._children) < most and all(map(self._is_taken, self._children)):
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

    def _is_taken(self, child: Child) -> bool:
        is_slow = child not in self._idle and child.seconds > _LONG_SECONDS
        return is_slow or child.lowered_for is not None

    def _start_one(self) -> None:
        self._children.append(child := self._spawn())
        self._idle.append(child)
        self.started += 1

    def _stop_spent(self) -> None:
        for child in [child for child in self._idle if not child.is_usable]:
            self._idle.remove(child)
            self._children.remove(child)
            child.stop()
