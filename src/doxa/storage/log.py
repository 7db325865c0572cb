"""The commit log: the one record of a store. Everything else can be rebuilt from it."""

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from doxa.errors import DoxaError
from doxa.storage.commits import Change, Chunk, Commit, Entry, Record

FORMAT = 1

_TABLES = [
    "CREATE TABLE IF NOT EXISTS store (id TEXT NOT NULL, format INTEGER NOT NULL)",
    """CREATE TABLE IF NOT EXISTS commits (
        number BIGINT PRIMARY KEY, hash TEXT NOT NULL, time TEXT NOT NULL, speaker TEXT NOT NULL,
        added BIGINT NOT NULL, removed BIGINT NOT NULL, reaffirmed BIGINT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS commits_by_time ON commits (time, number)",
    """CREATE TABLE IF NOT EXISTS chunks (
        number BIGINT NOT NULL, position INTEGER NOT NULL, part TEXT NOT NULL, data BYTEA NOT NULL,
        PRIMARY KEY (number, position))""",
    """CREATE TABLE IF NOT EXISTS records (
        kind TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, speaker TEXT NOT NULL,
        time TEXT NOT NULL, PRIMARY KEY (kind, key))""",
    "CREATE INDEX IF NOT EXISTS records_by_time ON records (kind, time, key)",
    "CREATE INDEX IF NOT EXISTS records_by_speaker ON records (kind, speaker, time, key)",
]
_COMMIT = "SELECT number, hash, time, speaker, added, removed, reaffirmed FROM commits"
_RECORD = "SELECT kind, key, body, speaker, time FROM records"


class Database(Protocol):
    """What the log needs of SQL. Threads may share one; a failure is `Unavailable`."""

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]: ...

    def transaction(self) -> AbstractContextManager[None]:
        """Durable once it has ended."""

    def close(self) -> None: ...


class Log:
    def __init__(self, database: Database, create: bool = False) -> None:
        self._database = database
        self._run = database.run
        if create:
            self._create()
        self.store_id: str = self._check_format()

    def close(self) -> None:
        self._database.close()

    def append(self, entry: Entry) -> None:
        with self._database.transaction():
            if commit := entry.commit:
                self._run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", commit)
                for position, chunk in enumerate(entry.chunks):
                    row = (commit.number, position, *chunk)
                    self._run("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)
            for kind, key, body, speaker, time in entry.records:
                self._run("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
                if body is not None:
                    values = (kind, key, json.dumps(body), speaker, time)
                    self._run("INSERT INTO records VALUES (?, ?, ?, ?, ?)", values)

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

    def change(self, after: int, until: int) -> Change:
        """The net change of the commits after one and up to another."""
        net = Change()
        for _, _, chunk in self.chunks(after, until):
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

    def _one_commit(self, clause: str, *parameters: Any) -> Commit | None:
        rows = self._run(f"{_COMMIT} {clause} LIMIT 1", parameters)
        return Commit(*rows[0]) if rows else None

    def _create(self) -> None:
        with self._database.transaction():
            self._run(_TABLES[0])
            if not self._run("SELECT id FROM store"):
                for table in _TABLES[1:]:
                    self._run(table)
                self._run("INSERT INTO store VALUES (?, ?)", (str(uuid.uuid4()), FORMAT))

    def _check_format(self) -> str:
        [(store_id, version)] = self._run("SELECT id, format FROM store")
        if version > FORMAT:
            raise DoxaError(
                "newer-format",
                f"The log has format {version}, and this Doxa reads formats up to {FORMAT}. "
                "Upgrade Doxa. Nothing was changed.",
            )
        return str(store_id)


def _record(kind: str, key: str, body: str, speaker: str, time: str) -> Record:
    return Record(kind, key, json.loads(body), speaker, time)
