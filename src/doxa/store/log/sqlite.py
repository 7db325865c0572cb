"""A SQLite file, as the log, a backup and the side indexes use one."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from doxa.errors import DoxaError
from doxa.store.failures import SIDE_DAMAGED, Damaged, disk_failure

_LOCK_WAIT_SECONDS = 60
_WAL_BYTES_KEPT = 16 * 1024 * 1024


class SqliteDatabase:
    def __init__(self, path: Path, synced: bool = True, read_only: bool = False) -> None:
        """A file that is not `synced` is one that can be rebuilt from the log."""
        self._path = path
        self._synced = synced
        self._lock = threading.RLock()
        with self._using():
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}",
                uri=True,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        if not read_only:
            self.run("PRAGMA journal_mode = WAL")
            self.run(f"PRAGMA journal_size_limit = {_WAL_BYTES_KEPT}")
            self.run(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self.run("PRAGMA fullfsync = ON")  # On macOS, fsync leaves data in the drive's cache.

    def __str__(self) -> str:
        return self._path.name

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        try:
            with self._lock:
                return self._connection.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._using():
            self._connection.executemany(statement, rows)

    def transaction(
        self, waiting: Callable[[], None] | None = None
    ) -> AbstractContextManager[None]:
        return self._within("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[None]:
        return self._within("BEGIN")

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_schema WHERE name = ?", (name,)))

    def scrub(self, erasure: int, patience: float) -> bool:
        """A replaced row lingers in free pages, in the gaps of used ones and in the journal. So
        the file is written afresh, and then marked."""
        with self._lock:
            if self.run("PRAGMA user_version")[0][0] == (mark := erasure % 2**31):
                return True
            if not self._empty_journal(patience):
                return False
            self.run("VACUUM")
            if is_done := self._empty_journal(patience):
                self.run(f"PRAGMA user_version = {mark}")
            return is_done

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _empty_journal(self, patience: float) -> bool:
        self.run(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
        try:
            return not self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.run(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")

    @contextmanager
    def _within(self, begin: str) -> Iterator[None]:
        with self._using():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute(begin)
                yield

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error) -> DoxaError:
        name = getattr(error, "sqlite_errorname", "")
        if not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return disk_failure(str(self), error)
        if not self._synced:
            return Damaged(SIDE_DAMAGED, f"{self} is damaged. Nothing was lost. Try again.")
        return DoxaError(
            "log-damaged",
            f"{self} is damaged, or is not a Doxa log: {error}. "
            "Restore a sound backup into a new folder.",
        )
