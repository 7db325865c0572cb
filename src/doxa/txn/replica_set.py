"""The index and the children's clones of it, and how each of them follows a commit."""

import pickle
import shutil
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial, reduce
from pathlib import Path
from typing import TypeAlias

from doxa.access.graphs import CATALOG, Catalog
from doxa.access.speakers import Caller, Speaker, Tier
from doxa.errors import DoxaError, Unavailable
from doxa.settings import Settings
from doxa.store.failures import behind, explain
from doxa.store.folder import Folder
from doxa.store.index.index import Delta, Index, Position
from doxa.store.views.identity import People
from doxa.store.views.replica import open_replica
from doxa.store.workers.children import Child, ProcessGroup
from doxa.store.workers.pool import Pool
from doxa.txn.outcome import UNCOMPACTED, PickledDelta

Deltas: TypeAlias = list[PickledDelta | None]
"""None is a change that has no delta."""

_MOST_PENDING = 32
_MOST_QUADS_PENDING = 1000


class ReplicaSet:
    """No query runs on the index itself, and the log can stand in for it. So the latest deltas are
    left pending, and it takes them a batch at a time, or just before it is used.

    After any failure it is closed, and what was pending is left for a replay of the log. Opening it
    again finishes a half-applied delta, and clears the error that RocksDB would otherwise keep
    giving when the disk has room again.
    """

    def __init__(self, folder: Folder, settings: Settings, policies: tuple[str, ...]) -> None:
        self.position = Position()
        """Where each child stands, once it has applied its backlog."""
        self.trusted = False
        """False from when the position jumps until it has been squared with the log."""
        self.closed = False
        self._folder = folder
        self._settings = settings
        self._policies = policies
        self._lock = threading.RLock()
        self._index: Index | None = None
        self._pending: list[PickledDelta] = []
        self._watchers: dict[object, Deltas] = {}
        self._helpers: set[Child] = set()
        self._group = ProcessGroup(folder.scratch, settings)
        self.scratch = self._group.path
        self.readers = Pool(
            self._spawn_reader, self._lock, settings.max_clone_drift, settings.readers
        )
        self.writer = Pool(self._spawn_writer, self._lock, settings.max_clone_drift)

    def catalog(self) -> Catalog:
        with self._using() as index:
            return Catalog(quad[:3] for quad in index.quads(None, None, None, CATALOG))

    def speaker(self, name: str, roughly: bool = False) -> Speaker:
        """Who has a name, without troubling a child. `roughly` allows a few commits' lag."""
        with self._lock, suppress(DoxaError):
            if roughly and self._index:
                with self._closing_on_failure():
                    if (found := People(self._index).identify(Caller(name))).id:
                        return found
            if self.trusted:
                with self._using() as index:
                    return People(index).identify(Caller(name))
        return Speaker(Tier.ANONYMOUS)

    @contextmanager
    def watching(self) -> Iterator[Deltas]:
        """A list that gains each delta from now on."""
        key, deltas = object(), Deltas()
        with self._lock:
            self._watchers[key] = deltas
        try:
            yield deltas
        finally:
            with self._lock:
                del self._watchers[key]

    def drain(self, deltas: Deltas) -> tuple[Position, Deltas]:
        """Empty a watcher's list. Gives what it held, and the position which that leads to."""
        with self._lock:
            taken = deltas.copy()
            deltas.clear()
            return self.position, taken

    @contextmanager
    def helper(
        self, memory: str, clone: Callable[[Path], None] | None = None
    ) -> Iterator[tuple[Child, Deltas]]:
        """A child outside the pools, on a clone of the index or on the one that `clone` makes, and
        a watch from that moment. It ends with the block, unless it has become a reader."""
        with ExitStack() as stack:
            with nullcontext() if clone else self._lock:
                self._require_trust()
                deltas = stack.enter_context(self.watching())
                child = self._spawn(memory, clone)
            stack.callback(self._dismiss, child)
            with self._lock:
                self._helpers.add(child)
                self.require_open()
            yield child, deltas

    def open(self) -> None:
        """Learn where the index stands."""
        with self._lock:
            self.require_open()
            if self._index is None:
                self._update_index(may_jump=True)

    def publish(
        self, update: PickledDelta | Path, successor: tuple[Child, Delta] | None = None
    ) -> None:
        """Follow the writer or the loader, which has applied this update to its own clone."""
        with self._lock, self._closing_on_failure():
            if isinstance(update, PickledDelta):
                self._pass_on(update)
            else:
                with self._using():
                    self._swap_in(update)
                self._retire_children()
                if successor:
                    reader, lacking = successor
                    reader.backlog = [pickle.dumps(lacking)]
                    self.renew_children(reader)

    def swap_for_same(self, staged: Path) -> None:
        """Put another copy of the same commit in the index's place. The children stay good."""
        with self._lock, self._closing_on_failure(), self._using():
            self._swap_in(staged)

    def renew_children(self, reader: Child) -> None:
        """Replace them all, to begin with by this helper, whose backlog leads to the head."""
        with self._lock:
            self.readers.retire()
            self.writer.retire()
            self._helpers.remove(reader)
            self.readers.adopt(reader)

    @property
    def is_compacted(self) -> bool:
        return not (self._folder.index / UNCOMPACTED).exists()

    def flush(self) -> None:
        self._update_index()

    def compact(self) -> None:
        with self._using() as index:
            index.compact()
            (self._folder.index / UNCOMPACTED).unlink(missing_ok=True)

    def forget_draft(self) -> None:
        """Replace a writer whose clone may hold what the log does not."""
        self.writer.retire()

    def discard_index(self) -> None:
        with self._lock:
            self._jump_to(Position())
            self._close_index()
            self._folder.discard(self._folder.side, self._folder.index)

    def purge(self) -> None:
        """Leave no file that was made from the log, nor a process that could write one."""
        with self._lock:
            self.readers.interrupt()
            self.writer.interrupt()
            self._interrupt_helpers()
            for path in self.scratch.iterdir():
                if path.is_file():
                    path.unlink(missing_ok=True)
                elif not path.name.startswith("upload-"):
                    shutil.rmtree(path, ignore_errors=True)
            self.discard_index()

    def discard_side_indexes(self) -> None:
        with self._lock:
            self._retire_children()
            self._interrupt_helpers()
            self._folder.discard(self._folder.side)

    def stop(self) -> None:
        """End every job, and start no more."""
        with self._lock:
            self.closed = True
            self.readers.stop()
            self.writer.stop()
            self._interrupt_helpers()

    def close(self) -> None:
        with self._lock:
            self.stop()
            if self._index:
                with suppress(DoxaError), self._closing_on_failure():
                    self._apply_pending(self._index)
            self._close_index()
            self._group.close()

    def require_open(self) -> None:
        if self.closed:
            raise Unavailable("closed", "The store has been closed. Nothing was changed.")

    @contextmanager
    def _using(self, may_jump: bool = False) -> Iterator[Index]:
        """The index, at the position of the children."""
        with self._lock:
            self.require_open()
            with self._closing_on_failure():
                if self._index is None:
                    self._index = Index(self._folder.index)
                self._apply_pending(self._index)
                if self._index.position != self.position:
                    self._jump_to(self._index.position)
                    if not may_jump:
                        raise behind()
                yield self._index

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # Their iterators keep the store open.
            self._close_index()
            if isinstance(error, Exception):
                raise explain(error) from None
            raise

    def _update_index(self, may_jump: bool = False) -> None:
        with self._using(may_jump):
            pass

    def _apply_pending(self, index: Index) -> None:
        if pending := self._pending:
            self._pending = []
            index.apply_atomically(reduce(Delta.then, (pickle.loads(p.delta) for p in pending)))

    def _pass_on(self, update: PickledDelta) -> None:
        if self._index is None:
            self._update_index()
        if update.start != self.position:  # It reopened behind while the writer was at work.
            raise behind()
        self._pending.append(update)
        self.position = update.end
        self._tell_watchers(update)
        self.readers.publish(update.delta, update.size)
        self.writer.publish(None, update.size)
        quads = sum(delta.size for delta in self._pending)
        if len(self._pending) > _MOST_PENDING or quads > _MOST_QUADS_PENDING:
            self._update_index()

    def _swap_in(self, staged: Path) -> None:
        """If the process dies between the two renames, the next start rebuilds the index."""
        self._close_index()
        old = self._folder.index.rename(self.scratch / f"{staged.name}.old")
        staged.rename(self._folder.index)
        self._index = Index(self._folder.index)
        self.position = self._index.position
        shutil.rmtree(old, ignore_errors=True)

    def _dismiss(self, child: Child) -> None:
        with self._lock:
            if child not in self._helpers:
                return
            self._helpers.remove(child)
        child.stop()

    def _interrupt_helpers(self) -> None:
        for child in self._helpers:
            child.is_outdated = True
            child.kill()

    def _jump_to(self, position: Position) -> None:
        self.trusted = False
        self._retire_children()
        self.position = position

    def _tell_watchers(self, update: PickledDelta | None) -> None:
        for deltas in self._watchers.values():
            deltas.append(update)

    def _retire_children(self) -> None:
        self._tell_watchers(None)
        self.readers.retire()
        self.writer.retire()

    def _close_index(self) -> None:
        index, self._index, self._pending = self._index, None, []
        if index:
            index.close()

    def _spawn_reader(self) -> Child:
        self._require_trust()
        return self._spawn("reader_memory_mb")

    def _require_trust(self) -> None:
        if not self.trusted:
            raise behind()

    def _spawn_writer(self) -> Child:
        return self._spawn("writer_memory_mb")

    def _spawn(self, memory: str, clone: Callable[[Path], None] | None = None) -> Child:
        home = Path(tempfile.mkdtemp(dir=self.scratch, prefix="child-"))
        try:
            (clone or self._clone)(home / "index")
            start = partial(open_replica, self._folder, home, self._settings, self._policies)
            return Child(self._group, home, start, memory)
        except BaseException as error:
            shutil.rmtree(home, ignore_errors=True)
            if isinstance(error, OSError):
                raise explain(error) from None
            raise

    def _clone(self, path: Path) -> None:
        with self._using() as index:
            index.clone(path)
