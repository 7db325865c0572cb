"""An open store: its log, its index, and the children that read and write clones of it."""

import logging
import pickle
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from doxa.access.graphs import CATALOG, Catalog
from doxa.commit.outcome import Outcome, Parcel
from doxa.commit.requests import Proposal, Question, catch_up
from doxa.errors import DoxaError, Unavailable
from doxa.settings import Settings
from doxa.storage.children import Child, Nursery, Watch
from doxa.storage.folder import Folder
from doxa.storage.index import Index
from doxa.storage.pool import Pool, Turnstile
from doxa.views.replica import settle

logger = logging.getLogger("doxa")


class Engine:
    def __init__(self, folder: Folder, settings: Settings) -> None:
        self.folder = folder
        self.settings = settings
        self._lock = threading.RLock()
        self._reading, self._writing = Turnstile(settings.readers, settings), Turnstile(1, settings)
        self._readers = self._pool("reader_memory_mb")
        self._writer = self._pool("writer_memory_mb")
        self._closed = False
        self._revisions = Counter[str]()
        with ExitStack() as resources:
            resources.enter_context(folder.lock())
            self.log = folder.open_log(create=True)
            resources.callback(self.log.close)
            self._nursery = Nursery(folder.scratch, settings)
            resources.callback(self._nursery.close)
            self._index = self._open_index()
            resources.callback(lambda: self._index.close())
            resources.callback(self._stop_children)
            head = self.log.head()
            self._head = head.number if head else 0
            self._clock = datetime.fromisoformat(head.time) if head else datetime.now(UTC)
            self._catch_up()
            self._resources = resources.pop_all()

    @property
    def commit(self) -> int:
        return self._head

    @property
    def scratch(self) -> Path:
        """A folder for temporary files, which ends with this process."""
        return self._nursery.path

    def revision_of(self, *kinds: str) -> int | None:
        """Rises whenever records of these kinds change. None where only the log can tell."""
        return sum(self._revisions[kind] for kind in kinds)

    def catalog(self) -> Catalog:
        """The catalog as it stands, without troubling a child."""
        with self._lock:
            return Catalog(quad[:3] for quad in self._index.quads(None, None, None, CATALOG))

    def close(self) -> None:
        self._resources.close()

    def read(self, question: Question, watch: Watch) -> Any:
        if self._index.position.commit < self._head:
            with self._writing.passing(watch):
                self._catch_up()
        with self._reading.passing(watch):
            return self._readers.call(question, watch)

    def write(self, proposal: Proposal, watch: Watch) -> tuple[Outcome, int]:
        """Try a change in the writer; log it; publish it. Returns the commit that stands after."""
        with self._writing.passing(watch):
            self._catch_up()
            self._clock = max(self._clock, datetime.now(UTC))
            outcome: Outcome = self._writer.call(partial(proposal, self._clock), watch)
            start = time.perf_counter()
            if outcome.spoilt:
                self._writer.retire()
            if outcome.entry.commit or outcome.entry.records:
                self._log_and_publish(outcome)
            spent = outcome.timings.get("commit", 0) + time.perf_counter() - start
            return replace(outcome, timings=outcome.timings | {"commit": spent}), self._head

    def _log_and_publish(self, outcome: Outcome) -> None:
        try:
            self.log.append(outcome.entry)
        except BaseException:
            self._writer.retire()
            if isinstance(outcome.update, Path):
                shutil.rmtree(outcome.update)
            raise
        finally:
            self._revisions.update(record.kind for record in outcome.entry.records)
        if outcome.entry.commit and outcome.update:
            try:
                self._publish(outcome.update)
            except DoxaError as error:
                # The commit is durable. No read is answered until the index has caught up.
                logger.error("%s", error)
            finally:
                self._head = outcome.entry.commit.number

    def _catch_up(self) -> None:
        if self._index.position.commit < self._head:
            watch = Watch(time.monotonic() + self.settings.load_timeout, "load_timeout")
            self._publish(self._writer.call(partial(catch_up, self._head), watch))

    def _publish(self, update: Parcel | Path) -> None:
        with self._lock, self._guarding_index():
            if isinstance(update, Parcel):
                self._index.apply_atomically(pickle.loads(update.delta))
                self._readers.publish(update.delta, update.size)
                self._writer.publish(None, update.size)
            else:
                self._swap_in(update)

    def _swap_in(self, staged: Path) -> None:
        self._readers.retire()
        self._writer.retire()
        self._index.close()
        old = self.folder.index.rename(staged.with_suffix(".old"))
        staged.rename(self.folder.index)
        shutil.rmtree(old)
        self._index = Index(self.folder.index)

    @contextmanager
    def _guarding_index(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._writer.retire()
            logger.error("The index failed: %s", error)
            raise Unavailable(
                "storage-failed", "Cannot write the index. Is the disk full? Nothing was lost."
            ) from error

    def _open_index(self) -> Index:
        """An index that is damaged, or that disagrees with the log, is started afresh."""
        try:
            index = Index(self.folder.index)
            number, digest, _ = index.position
            if (commit := self.log.commit(number)) and commit.hash == digest:
                return index
            index.close()
            if number:
                logger.warning("The index disagrees with the log. Rebuilding it.")
        except (OSError, RuntimeError) as error:
            logger.warning("The index is damaged (%s). Rebuilding it from the log.", error)
        for derived in (self.folder.index, self.folder.side):
            shutil.rmtree(derived, ignore_errors=True)
        return Index(self.folder.index)

    def _pool(self, memory: str) -> Pool:
        return Pool(partial(self._spawn, memory), self._lock, self.settings.max_clone_drift)

    def _spawn(self, memory: str) -> Child:
        if self._closed:
            raise Unavailable("closed", "The store has been closed.")
        with self._guarding_index():
            home = Path(tempfile.mkdtemp(dir=self.scratch, prefix="child-"))
            self._index.clone(home / "index")
            return Child(
                self._nursery, home, partial(settle, self.folder, home, self.settings), memory
            )

    def _stop_children(self) -> None:
        self._closed = True
        self._readers.stop()
        self._writer.stop()
