"""Children that are started as they are needed, and replaced when they are spent."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from doxa.errors import Unavailable
from doxa.settings import Settings
from doxa.store.workers.children import Child, JobControl, check

_POLL_SECONDS = 0.1
_DELTA_OVERHEAD = 20
_MAX_BACKLOG = 2000


class FairSemaphore:
    """Lets a few in at a time, in the order that they came, and only so many wait."""

    def __init__(self, places: int, settings: Settings) -> None:
        self._places = places
        self._settings = settings
        self._lock = threading.Lock()
        self._line: deque[threading.Event] = deque()
        """A ticket for each caller. The first few are inside."""

    @property
    def busy(self) -> int:
        return min(len(self._line), self._places)

    @property
    def waiting(self) -> int:
        return max(len(self._line) - self._places, 0)

    @contextmanager
    def acquire(self, control: JobControl) -> Iterator[None]:
        ticket = threading.Event()
        try:
            if not self._join(ticket):
                while not ticket.wait(_POLL_SECONDS):
                    check(control, self._settings)
            yield
        finally:
            self._leave(ticket)

    def _join(self, ticket: threading.Event) -> bool:
        """Whether there was a place free."""
        with self._lock:
            if self.waiting >= self._settings.max_waiting:
                limit = self._settings.cite("max_waiting")
                raise Unavailable(
                    "busy", f"Too many requests are waiting ({limit}). Try again soon."
                )
            self._line.append(ticket)
            return not self.waiting

    def _leave(self, ticket: threading.Event) -> None:
        with self._lock:
            if ticket in self._line:
                self._line.remove(ticket)
            if len(self._line) >= self._places:
                self._line[self._places - 1].set()


class Pool:
    def __init__(self, spawn: Callable[[], Child], lock: threading.RLock, max_drift: int) -> None:
        """`lock` is held while the index changes, so a child gets each delta exactly once."""
        self.started = 0
        self._spawn = spawn
        self._lock = lock
        self._max_drift = max_drift
        self._children: list[Child] = []
        self._idle: list[Child] = []

    def call(self, job: Callable[[Any], Any], control: JobControl) -> Any:
        with self._lock:
            self._stop_spent()
            if not self._idle:
                self._start_one()
            child = self._idle.pop()
            backlog, child.backlog = child.backlog, []
        try:
            return child.call(job, backlog, control)
        finally:
            with self._lock:
                self._idle.append(child)
                if child.retired:
                    self._stop_spent()

    def warm(self) -> None:
        """Start a child if there is none, so that the next job need not wait for one.

        One that has died is left for that job to replace, or a child that cannot start would be
        started without end.
        """
        with self._lock:
            if not self._children:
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

    def _start_one(self) -> None:
        self._children.append(child := self._spawn())
        self._idle.append(child)
        self.started += 1

    def _stop_spent(self) -> None:
        for child in [child for child in self._idle if not child.is_usable]:
            self._idle.remove(child)
            self._children.remove(child)
            child.stop()
