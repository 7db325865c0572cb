"""The index and the children's clones of it, which all stand at one commit."""

import pickle
import shutil
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from doxa.access.graphs import CATALOG, Catalog
from doxa.commit.outcome import Parcel
from doxa.errors import Unavailable
from doxa.settings import Settings
from doxa.storage.children import Child, Nursery
from doxa.storage.failures import behind, explain
from doxa.storage.folder import Folder
from doxa.storage.index import Index, Position
from doxa.storage.pool import Pool
from doxa.views.replica import settle


class Copies:
    """After any failure the index is closed. Opening it again finishes a half-applied delta, and
    clears the error that RocksDB would otherwise keep giving when the disk has room again."""

    def __init__(self, folder: Folder, settings: Settings) -> None:
        self.position = Position()
        """Where each child stands, once it has applied its backlog."""
        self.trusted = False
        """False from when the position jumps until it has been squared with the log."""
        self.closed = False
        self._folder = folder
        self._settings = settings
        self._lock = threading.RLock()
        self._index: Index | None = None
        self._nursery = Nursery(folder.scratch, settings)
        self.scratch = self._nursery.path
        self.readers = Pool(self._spawn_reader, self._lock, settings.max_clone_drift)
        self.writer = Pool(self._spawn_writer, self._lock, settings.max_clone_drift)

    def catalog(self) -> Catalog:
        with self._using() as index:
            return Catalog(quad[:3] for quad in index.quads(None, None, None, CATALOG))

    def open(self) -> None:
        """Learn where the index stands."""
        with self._using(may_jump=True):
            pass

    def publish(self, update: Parcel | Path) -> None:
        """Follow the writer, which has applied this update to its own clone."""
        with self._using() as index:
            if isinstance(update, Parcel):
                index.apply_atomically(pickle.loads(update.delta))
                self._pass_on(update, index.position)
            else:
                self._swap_in(update)

    def forget_draft(self) -> None:
        """Replace a writer whose clone may hold what the log does not."""
        self.writer.retire()
        for staged in self.scratch.glob("staged-*"):
            shutil.rmtree(staged, ignore_errors=True)

    def discard_index(self) -> None:
        with self._lock:
            self._jump_to(Position())
            self._close_index()
            self._folder.discard(self._folder.side, self._folder.index)

    def discard_side_indexes(self) -> None:
        with self._lock:
            self._retire_children()
            self._folder.discard(self._folder.side)

    def stop(self) -> None:
        """End every job, and start no more."""
        with self._lock:
            self.closed = True
            self.readers.stop()
            self.writer.stop()

    def close(self) -> None:
        with self._lock:
            self.stop()
            self._close_index()
            self._nursery.close()

    def require_open(self) -> None:
        if self.closed:
            raise Unavailable("closed", "The store has been closed. Nothing was changed.")

    @contextmanager
    def _using(self, may_jump: bool = False) -> Iterator[Index]:
        with self._lock:
            self.require_open()
            try:
                if self._index is None:
                    self._index = Index(self._folder.index)
                if self._index.position != self.position:
                    self._jump_to(self._index.position)
                    if not may_jump:
                        raise behind()
                yield self._index
            except BaseException as error:
                traceback.clear_frames(error.__traceback__)  # Their iterators keep the store open.
                self._close_index()
                if isinstance(error, Exception):
                    raise explain(error) from None
                raise

    def _pass_on(self, update: Parcel, position: Position) -> None:
        self.readers.publish(update.delta, update.size)
        self.writer.publish(None, update.size)
        self.position = position

    def _swap_in(self, staged: Path) -> None:
        """If the process dies between the two renames, the next start rebuilds the index."""
        self._retire_children()
        self._close_index()
        old = self._folder.index.rename(staged.with_suffix(".old"))
        staged.rename(self._folder.index)
        self._index = Index(self._folder.index)
        self.position = self._index.position
        shutil.rmtree(old, ignore_errors=True)

    def _jump_to(self, position: Position) -> None:
        self.trusted = False
        self._retire_children()
        self.position = position

    def _retire_children(self) -> None:
        self.readers.retire()
        self.writer.retire()

    def _close_index(self) -> None:
        index, self._index = self._index, None
        if index:
            index.close()

    def _spawn_reader(self) -> Child:
        if not self.trusted:
            raise behind()
        return self._spawn("reader_memory_mb")

    def _spawn_writer(self) -> Child:
        return self._spawn("writer_memory_mb")

    def _spawn(self, memory: str) -> Child:
        with self._using() as index:
            home = Path(tempfile.mkdtemp(dir=self.scratch, prefix="child-"))
            try:
                index.clone(home / "index")
                settling = partial(settle, self._folder, home, self._settings)
                return Child(self._nursery, home, settling, memory)
            except BaseException:
                shutil.rmtree(home, ignore_errors=True)
                raise
