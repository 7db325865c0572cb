"""Watch for what bulk work has left to do, and have helpers do it at a low priority."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from doxa.errors import DoxaError
from doxa.features.tidying import sides
from doxa.store.failures import Behind
from doxa.store.side_index import SideIndex
from doxa.store.workers.children import JobControl
from doxa.txn.beside import compact
from doxa.txn.services import Gauge, Service
from doxa.txn.session import Session

logger = logging.getLogger("doxa")

_PAUSE_SECONDS, _PAUSE_AFTER_FAILURE_SECONDS = 1.0, 60.0
_LAG = 5000
"""Quads that the side indexes may lag by. A request makes up for so few in a moment."""


def start(session: Session) -> Service:
    return Tidier(session)


class Tidier:
    def __init__(self, session: Session) -> None:
        self._engine = session.engine
        self._kinds = sides.KINDS
        self._is_compacting = False
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._work, name="tidier", daemon=True)
        self._thread.start()

    def include(self, *kinds: type[SideIndex]) -> None:
        """Side indexes that no feature owns."""
        self._kinds += kinds

    def gauges(self) -> Iterator[Gauge]:
        meaning = "Compactions and side indexes that are due or under way."
        with suppress(DoxaError):
            is_due = self._is_compacting or not self._engine.replicas.is_compacted
            yield Gauge("doxa_background_work", meaning, is_due + self._sides_lag())

    def close(self) -> None:
        self._done.set()
        self._thread.join()

    def _work(self) -> None:
        pause = _PAUSE_SECONDS
        while not self._done.wait(pause):
            pause = _PAUSE_SECONDS
            try:
                self._tidy()
            except DoxaError as failure:
                if not (isinstance(failure, Behind) or self._engine.replicas.closed):
                    logger.warning("Tidying is held up, and will be tried again: %s", failure)
                    pause = _PAUSE_AFTER_FAILURE_SECONDS

    def _tidy(self) -> None:
        """A load would undo a compaction, and has first claim on the processor."""
        engine = self._engine
        control = JobControl(
            math.inf, "load_timeout", abandoned=lambda: engine.shares.loader.busy > 0
        )
        if engine.shares.loader.busy:
            return
        try:
            self._is_compacting = not engine.replicas.is_compacted
            if self._is_compacting:
                compact(engine, control)
            elif self._sides_lag():
                with engine.replicas.helper("reader_memory_mb") as (child, _):
                    child.lower_priority()
                    child.run(partial(sides.catch_up, self._kinds), control)
        except DoxaError as failure:
            if failure.code != "abandoned":
                raise
        finally:
            self._is_compacting = False

    def _sides_lag(self) -> bool:
        reached = sides.reached(self._kinds, self._engine.folder)
        return self._engine.log.size_between(reached, self._engine.commit) > _LAG
