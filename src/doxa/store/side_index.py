"""Side indexes: SQLite files for lookups that Oxigraph is slow at.

Each follows the log, and catches up when it is asked something, so it costs a write nothing. Rows
carry commit numbers, so that one file serves every child at whatever commit it stands.
"""

import hashlib
import time
import zlib
from pathlib import Path
from typing import ClassVar

from doxa.rdf.terms import Quad
from doxa.store.log.commits import Chunk
from doxa.store.log.log import Log
from doxa.store.log.sqlite import SqliteDatabase
from doxa.store.workers.children import Notify, off_the_clock

_SECONDS_PER_TRANSACTION = 1.0


class SideIndex:
    file: ClassVar[str]
    """Give it a new name when its tables change."""
    tables: ClassVar[list[str]]

    def __init__(self, folder: Path, log: Log, notify: Notify) -> None:
        folder.mkdir(exist_ok=True)
        self._log = log
        self._notify = notify
        self._database = SqliteDatabase(folder / self.file, synced=False)
        self._reached = 0
        with self._database.transaction():
            if not self._database.run("SELECT 1 FROM sqlite_schema"):
                for table in [
                    *self.tables,
                    "CREATE TABLE progress AS SELECT 1 AS number, 0 AS next",
                ]:
                    self._database.run(table)

    def take(self, number: int, chunk: Chunk) -> None:
        """Index one chunk of a commit."""
        raise NotImplementedError

    def catch_up(self, commit: int) -> None:
        """After a large load this is slow, which is no fault of the request that comes first."""
        if self._reached < commit:
            with off_the_clock(self._notify):
                self._advance(commit)

    def _advance(self, commit: int) -> None:
        """Saves its progress as it goes, so a child that is killed has not worked in vain."""
        while self._reached < commit:
            with self._database.transaction():
                [progress] = self._database.run("SELECT number, next FROM progress")
                if progress[0] <= commit:
                    progress = self._take_some(progress, commit)
                    self._database.run("UPDATE progress SET number = ?, next = ?", progress)
            self._reached = progress[0] - 1

    def _take_some(self, start: tuple[int, ...], until: int) -> tuple[int, int]:
        pause = time.monotonic() + _SECONDS_PER_TRANSACTION
        for number, position, chunk in self._log.chunks(start[0] - 1, until):
            if (number, position) >= start:
                self.take(number, chunk)
                if time.monotonic() > pause:
                    return number, position + 1
        return until + 1, 0


class Stamps(SideIndex):
    """The commits that asserted or reaffirmed each quad."""

    file = "stamps-3.sqlite"
    tables: ClassVar = [
        """CREATE TABLE stamps (quad BLOB, added INTEGER, number INTEGER,
            PRIMARY KEY (quad, added, number)) WITHOUT ROWID"""
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        """Several batches of one commit may reaffirm the same quad."""
        if chunk.part != "removed":
            rows = sorted((_key(quad), chunk.part == "added", number) for quad in chunk.quads())
            self._database.run_many("INSERT OR IGNORE INTO stamps VALUES (?, ?, ?)", rows)

    def latest(self, quad: Quad, commit: int, added: bool) -> int:
        """The last commit up to this one that added a quad as written, or reaffirmed it; or 0."""
        self.catch_up(commit)
        found = "SELECT max(number) FROM stamps WHERE quad = ? AND added = ? AND number <= ?"
        return int(self._database.run(found, (_key(quad), added, commit))[0][0] or 0)


def _key(quad: Quad) -> bytes:
    """Subjects that differ only at the end lie together, so a load's rows fill few pages."""
    region = zlib.crc32(quad[0][:-4].encode()).to_bytes(4)
    return region + hashlib.blake2b(" ".join(quad).encode(), digest_size=12).digest()
