"""Children that are started as they are needed, and replaced when they are spent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from doxa.errors import Unavailable
from doxa.settings import Settings
from doxa.storage.children import Child, Watch, check

_GLANCE_SECONDS = 0.1
_DELTA_OVERHEAD = 20
_MAX_BACKLOG = 2000


class Turnstile:
    """Lets a few in at a time, and only so many wait."""

    def __init__(self, places: int, settings: Settings) -> None:
        self._places = threading.Semaphore(places)
        self._waiting = threading.Semaphore(settings.max_waiting)
        self._settings = settings

    @contextmanager
    def passing(self, watch: Watch) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            self._wait(watch)
        try:
            yield
        finally:
            self._places.release()

    def _wait(self, watch: Watch) -> None:
        if not self._waiting.acquire(blocking=False):
            limit = self._settings.cite("max_waiting")
            raise Unavailable("busy", f"Too many requests are waiting ({limit}). Try again soon.")
        try:
            while not self._places.acquire(timeout=_GLANCE_SECONDS):
                check(watch, self._settings)
        finally:
            self._waiting.release()


class Pool:
    def __init__(self, spawn: Callable[[], Child], lock: threading.RLock, max_drift: int) -> None:
        """`lock` is held while the index changes, so a child gets each delta exactly once."""
        self._spawn = spawn
        self._lock = lock
        self._max_drift = max_drift
        self._children: list[Child] = []
        self._idle: list[Child] = []

    def call(self, job: Callable[[Any], Any], watch: Watch) -> Any:
        with self._lock:
            self._stop_spent()
            if not self._idle:
                self._children.append(new := self._spawn())
                self._idle.append(new)
            child = self._idle.pop()
            backlog, child.backlog = child.backlog, []
        try:
            return child.call(job, backlog, watch)
        finally:
            with self._lock:
                self._idle.append(child)
                if child.retired:
                    self._stop_spent()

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

    def _stop_spent(self) -> None:
        for child in [child for child in self._idle if not child.is_usable]:
            self._idle.remove(child)
            self._children.remove(child)
            child.stop()
