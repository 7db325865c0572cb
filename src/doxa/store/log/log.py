"""The commit log: the one record of a store. Everything else can be rebuilt from it."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Protocol

from doxa.errors import DoxaError, Unavailable
from doxa.store.failures import InDoubt, NoLog
from doxa.store.log.commits import Change, Chunk, Commit, Entry, Record, Rewrite

FORMAT = 1

ERASURE = "erasure"
"""The kind of record that goes with each rewrite of the log, under `erasure_key`."""

_TABLES = [
    "CREATE TABLE store (id TEXT NOT NULL, format INTEGER NOT NULL)",
    """CREATE TABLE commits (
        number BIGINT PRIMARY KEY, hash TEXT NOT NULL, time TEXT NOT NULL, speaker TEXT NOT NULL,
        added BIGINT NOT NULL, removed BIGINT NOT NULL, reaffirmed BIGINT NOT NULL)""",
    "CREATE INDEX commits_by_time ON commits (time, number)",
    """CREATE TABLE chunks (
        number BIGINT NOT NULL, position INTEGER NOT NULL, part TEXT NOT NULL, data BYTEA NOT NULL,
        PRIMARY KEY (number, position))""",
    """CREATE TABLE records (
        kind TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, speaker TEXT NOT NULL,
        time TEXT NOT NULL, PRIMARY KEY (kind, key))""",
    "CREATE INDEX records_by_time ON records (kind, time, key)",
    "CREATE INDEX records_by_speaker ON records (kind, speaker, time, key)",
]
_COMMIT = "SELECT number, hash, time, speaker, added, removed, reaffirmed FROM commits"
_RECORD = "SELECT kind, key, body, speaker, time FROM records"
_PUT_RECORD = """INSERT INTO records VALUES (?, ?, ?, ?, ?) ON CONFLICT (kind, key)
    DO UPDATE SET body = excluded.body, speaker = excluded.speaker, time = excluded.time"""
_RETRY_SECONDS = 0.1
_RECORDS_AT_ONCE = 200

Row = tuple[Any, ...]
Waiting = Callable[[], None]
"""Called now and then during a wait, which it ends by raising."""


class Database(Protocol):
    """What the log needs of SQL. Threads may share one; a failure is `Unavailable`."""

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]: ...

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self, waiting: Waiting | None = None) -> AbstractContextManager[None]:
        """Keeps all other writers out, and is durable once it has ended. It may end `InDoubt`.

        One that is opened inside another is a part of that one.
        """

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads see one moment, and hold up no writer."""

    def has_table(self, name: str) -> bool: ...

    def scrub(self, erasure: int, patience: float) -> bool:
        """Rid its files of what was replaced up to this erasure. False if a reader stops it."""

    def close(self) -> None: ...


class Log:
    def __init__(self, database: Database, create: bool = False) -> None:
        """Takes over the database, and closes it if it holds no log that this Doxa reads."""
        self.database = database
        self._run = database.run
        self._appended: Entry | None = None
        try:
            if create and not holds_log(database):
                with database.transaction():
                    if not holds_log(database):  # Another node may have come first.
                        create_log(database, str(uuid.uuid4()))
            self.store_id: str = self._check_format()
        except BaseException:
            database.close()
            raise

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def locked(self, patience: float, waiting: Waiting | None = None) -> Iterator[None]:
        """Be the one writer among all nodes. An entry appended meanwhile is durable at the end.

        If it is unclear whether it was kept, the log is asked, for up to `patience` seconds.
        """
        try:
            with self.database.transaction(waiting):
                self._appended = None
                yield
        except InDoubt:
            if self._appended and not self._settle(self._appended, time.monotonic() + patience):
                raise Unavailable(
                    "log-unavailable",
                    "The connection to the log broke. Nothing was changed. Try again.",
                ) from None
        finally:
            self._appended = None

    def append(self, entry: Entry) -> None:
        with self.database.transaction():
            if entry.rewrite:
                self._rewrite(entry.rewrite)
            if commit := entry.commit:
                self._run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", commit)
                for position, chunk in enumerate(entry.chunks):
                    row = (commit.number, position, *chunk)
                    self._run("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)
            for kind, key, body, speaker, when in entry.records:
                if body is None:
                    self._run("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
                else:
                    self._run(_PUT_RECORD, (kind, key, json.dumps(body), speaker, when))
            self._appended = entry

    def head(self) -> Commit | None:
        return self._one_commit("ORDER BY number DESC")

    def commit(self, number: int) -> Commit | None:
        return self._one_commit("WHERE number = ?", number)

    def commit_at(self, time: str) -> Commit | None:
        """The last commit made by this time."""
        return self._one_commit("WHERE time <= ? ORDER BY time DESC, number DESC", time)

    def commits(self, after: int, until: int) -> list[Commit]:
        span = f"{_COMMIT} WHERE number > ? AND number <= ? ORDER BY number"
        return [Commit(*row) for row in self._run(span, (after, until))]

    def numbers_by(self, speaker: str, until: int, limit: int) -> list[int]:
        """A speaker's latest commits up to this one, the earliest first."""
        own = "SELECT number FROM commits WHERE speaker = ? AND number <= ? ORDER BY number DESC"
        return sorted(row[0] for row in self._run(f"{own} LIMIT ?", (speaker, until, limit)))

    def size_between(self, after: int, until: int) -> int:
        """How many quads these commits added and removed."""
        total = "SELECT sum(added + removed) FROM commits WHERE number > ? AND number <= ?"
        return int(self._run(total, (after, until))[0][0] or 0)

    def chunks(self, after: int, until: int) -> Iterator[tuple[int, int, Chunk]]:
        """Each chunk of these commits, with its commit's number and its position there."""
        page = """SELECT number, position, part, data FROM chunks
            WHERE (number, position) >= (?, ?) AND number <= ? ORDER BY number, position LIMIT 64"""
        start = (after + 1, 0)
        while rows := self._run(page, (*start, until)):
            for number, position, part, data in rows:
                yield number, position, Chunk(part, bytes(data))
            start = (number, position + 1)

    def change(self, after: int, until: int, reaffirmed: bool = True) -> Change:
        """The net change of the commits after one and up to another."""
        net = Change()
        for _, _, chunk in self.chunks(after, until):
            if reaffirmed or chunk.part != "reaffirmed":
                net.then(Change.of([chunk]))
        return net

    def record(self, kind: str, key: str) -> Record | None:
        rows = self._run(f"{_RECORD} WHERE kind = ? AND key = ?", (kind, key))
        return _record(*rows[0]) if rows else None

    def records(
        self,
        kind: str,
        speaker: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 2**62,
        offset: int = 0,
    ) -> list[Record]:
        """Records of one kind, the latest first."""
        tests = {"kind = ?": kind, "speaker = ?": speaker, "time >= ?": since, "time <= ?": until}
        given = {test: value for test, value in tests.items() if value is not None}
        rows = self._run(
            f"{_RECORD} WHERE {' AND '.join(given)} ORDER BY time DESC, key DESC LIMIT ? OFFSET ?",
            (*given.values(), limit, offset),
        )
        return [_record(*row) for row in rows]

    def records_after(self, kind: str, time: str, key: str, limit: int) -> list[Record]:
        """Those that follow the record with this time and key, the earliest first."""
        later = f"{_RECORD} WHERE kind = ? AND (time, key) > (?, ?) ORDER BY time, key LIMIT ?"
        return [_record(*row) for row in self._run(later, (kind, time, key, limit))]

    def each_record(self, kind: str) -> Iterator[Record]:
        """The earliest first, however many there are."""
        last = Record(kind, "", None)
        while batch := self.records_after(kind, last.time, last.key, _RECORDS_AT_ONCE):
            yield from batch
            last = batch[-1]

    def last_erasure(self) -> int:
        """The commit with which the log was last rewritten, or 0."""
        return int(self._run("SELECT max(key) FROM records WHERE kind = ?", (ERASURE,))[0][0] or 0)

    def _rewrite(self, rewrite: Rewrite) -> None:
        self.database.run_many(
            "UPDATE commits SET hash = ?, added = ?, removed = ?, reaffirmed = ? WHERE number = ?",
            ((c.hash, c.added, c.removed, c.reaffirmed, c.number) for c in rewrite.commits),
        )
        self.database.run_many(
            "UPDATE chunks SET data = ? WHERE number = ? AND position = ?",
            ((chunk.data, number, position) for number, position, chunk in rewrite.chunks),
        )

    def _one_commit(self, clause: str, *parameters: Any) -> Commit | None:
        rows = self._run(f"{_COMMIT} {clause} LIMIT 1", parameters)
        return Commit(*rows[0]) if rows else None

    def _settle(self, entry: Entry, deadline: float) -> bool:
        """Whether an entry was kept. Only the lock proves that its transaction has ended."""

        def waiting() -> None:
            if time.monotonic() > deadline:
                raise Unavailable(
                    "outcome-unknown",
                    "The connection to the log broke as this change was being stored, so it was "
                    "kept whole or not at all. Send it again with the same Idempotency-Key, or "
                    "read to see which.",
                )

        while True:
            with suppress(Unavailable):
                if self._holds(entry):
                    return True
                with self.database.transaction(waiting):
                    return self._holds(entry)
            waiting()
            time.sleep(_RETRY_SECONDS)

    def _holds(self, entry: Entry) -> bool:
        if entry.commit:
            return self.commit(entry.commit.number) == entry.commit
        # An entry is kept whole, so one record proves it, even if later writes replaced the rest.
        return any(
            self.record(kind, key) == _record(kind, key, json.dumps(body), *stamp)
            for kind, key, body, *stamp in entry.records
            if body is not None
        )

    def _check_format(self) -> str:
        if not holds_log(self.database):
            raise NoLog("no-store", f"There is no Doxa log in {self.database}.")
        [(store_id, version)] = self._run("SELECT id, format FROM store")
        if version > FORMAT:
            raise DoxaError(
                "newer-format",
                f"The log has format {version}, and this Doxa reads formats up to {FORMAT}. "
                "Upgrade Doxa. Nothing was changed.",
            )
        return str(store_id)


def erasure_key(commit: int) -> str:
    return f"{commit:018}"


def holds_log(database: Database) -> bool:
    return database.has_table("store")


def create_log(database: Database, store_id: str) -> None:
    """Call this in a transaction."""
    for table in _TABLES:
        database.run(table)
    database.run("INSERT INTO store VALUES (?, ?)", (store_id, FORMAT))


def _record(kind: str, key: str, body: str, speaker: str, time: str) -> Record:
    return Record(kind, key, json.loads(body), speaker, time)
