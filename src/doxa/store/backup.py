"""A backup is the whole log as one SQLite file, wherever the log itself is kept."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path

from doxa.errors import Conflict, DoxaError, NotFound
from doxa.store.failures import disk_failure
from doxa.store.folder import Folder
from doxa.store.log.commits import seal
from doxa.store.log.log import Database, Log, create_log, holds_log
from doxa.store.log.sqlite import SqliteDatabase

_PAGE = 1000
# Each table's key, which is its first columns, and how many of its rows to hold in memory.
_TABLES = {
    "commits": (("number",), _PAGE),
    "chunks": (("number", "position"), 64),
    "records": (("kind", "key"), _PAGE),
}


def back_up(log: Log, file: Path) -> int:
    """Copy the log as it stands, while writes go on. Returns the copy's last commit."""
    with new_file(file) as partial, closing(SqliteDatabase(partial)) as copy:
        copy.run("PRAGMA journal_mode = DELETE")  # One file, which can be read on read-only media.
        with copy.transaction():
            _copy(log, copy)
        return verify(Log(copy), original=log)


def restore(file: Path, folder: Folder) -> int:
    """Make a store from a backup, whole or not at all. Returns its last commit."""
    with closing(open_backup(file)) as backup:
        last = verify(backup)
        with folder.lock():
            if folder.shares_log:
                with closing(folder.open_database()) as database, database.transaction():
                    if holds_log(database):
                        raise _occupied(database, "an empty database")
                    _copy(backup, database)
            elif folder.log.exists():
                raise _occupied(folder.path, "a new folder, given with --data")
            else:
                for leftover in folder.path.glob(f"{folder.log.name}-*"):
                    leftover.unlink()  # SQLite would replay a lost log's journal over the new one.
                back_up(backup, folder.log)
            folder.discard(folder.side, folder.index)
    return last


def open_backup(file: Path) -> Log:
    if not file.is_file():
        raise NotFound("no-backup", f"There is no file {file}. Name one made by `doxa backup`.")
    return Log(SqliteDatabase(file, read_only=True))


def verify(log: Log, original: Log | None = None) -> int:
    """Check every commit against its hash, and so against all before it. Returns the last.

    A fault in a fresh copy is blamed on its `original`.
    """
    place = (original or log).database
    erasure, previous, head = log.last_erasure(), log.store_id, log.head()
    last = head.number if head else 0
    for start in range(0, last, _PAGE):
        end = min(start + _PAGE, last)
        commits = {commit.number: commit for commit in log.commits(start, end)}
        chunks = groupby(log.chunks(start, end), key=lambda row: row[0])
        for number in range(start + 1, end + 1):
            commit, (_, rows) = commits.get(number), next(chunks, (0, ()))
            content = (chunk for _, _, chunk in rows)
            if not commit or commit.hash != seal(
                previous, number, commit.time, commit.speaker, content
            ):
                if log.last_erasure() != erasure:  # Another node has just rewritten it.
                    return verify(log, original)
                raise DoxaError(
                    "log-damaged",
                    f"Commit {number} in {place} is missing or does not match its hash, so "
                    "it has been damaged or altered. Nothing was changed. Use a sound backup.",
                )
            previous = commit.hash
    return last


@contextmanager
def new_file(file: Path) -> Iterator[Path]:
    """A path to fill. It gets its name once it is whole and durable. Only its owner may read it."""
    if file.exists():
        raise Conflict("file-exists", f"{file} exists already. Choose another name, or remove it.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".partial-") as home:
            partial = Path(home) / file.name
            partial.touch(0o600)
            yield partial
            _sync(partial)
            partial.rename(file)
        _sync(file.parent)
    except OSError as error:
        raise disk_failure(str(file), error.strerror) from None


def _copy(log: Log, target: Database) -> None:
    source = log.database
    create_log(target, log.store_id)
    with source.snapshot():
        for table, (key, page) in _TABLES.items():
            columns = ", ".join(key)
            select, order = f"SELECT * FROM {table}", f"ORDER BY {columns} LIMIT {page}"
            rows = source.run(f"{select} {order}")
            while rows:
                target.run_many(f"INSERT INTO {table} VALUES ({_marks(len(rows[0]))})", rows)
                later = f"{select} WHERE ({columns}) > ({_marks(len(key))}) {order}"
                rows = source.run(later, rows[-1][: len(key)])


def _marks(count: int) -> str:
    return ", ".join("?" * count)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # macOS, for the drive's own cache.
            with suppress(OSError):  # Not every file system has it.
                fcntl.fcntl(descriptor, full_sync)
    finally:
        os.close(descriptor)


def _occupied(place: object, remedy: str) -> Conflict:
    return Conflict(
        "store-exists", f"{place} holds a store already, which is left as it is. Use {remedy}."
    )
