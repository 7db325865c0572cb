"""All that an import has to remember of its rows, in a SQLite file and not in memory."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from doxa.features.records.results import Fault
from doxa.features.records.rows import Entry
from doxa.features.records.sheets import Read
from doxa.features.records.updating import State
from doxa.packs.forms import Form
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF
from doxa.store.failures import disk_failure

# Each query below reads an index in order. A sort would need a file outside the data folder.
_TABLES = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;
    CREATE TABLE entries (node TEXT, row INTEGER, types TEXT, content BLOB);
    CREATE INDEX entries_by_node ON entries (node);
    CREATE TABLE faults (round INTEGER, row INTEGER, content BLOB);
    CREATE INDEX faults_in_order ON faults (round, row);
    CREATE TABLE skipped (row INTEGER PRIMARY KEY, round INTEGER);
    CREATE TABLE gone (node TEXT, kind TEXT, PRIMARY KEY (node, kind)) WITHOUT ROWID;
    CREATE TABLE states (row INTEGER PRIMARY KEY, state INTEGER);
    CREATE TABLE alike (source INTEGER, digest TEXT, count INTEGER, PRIMARY KEY (source, digest))
        WITHOUT ROWID;
"""


class Said(NamedTuple):
    """An entry, and the row that it is in."""

    row: int
    """Counts through all the sources."""
    source: str
    place: int | str
    entry: Entry
    is_own: bool
    """Whether it is the row's own record, and not one nested in that."""

    def fault(self, field: str, message: str) -> "Blamed":
        return self.row, Fault(source=self.source, row=self.place, field=field, message=message)


Blamed = tuple[int, Fault]


@contextmanager
def stash_in(folder: Path) -> Iterator["Stash"]:
    with tempfile.NamedTemporaryFile(dir=folder, prefix="import-") as file:
        try:
            with closing(sqlite3.connect(file.name)) as connection:
                connection.executescript(_TABLES)
                yield Stash(connection)
        except sqlite3.OperationalError as error:
            raise disk_failure("the data folder", error) from error


class Stash:
    """Faults are found in rounds, and reading is the first. A row with a fault is skipped from the
    next round on."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.row_count = 0
        self._run = connection.execute
        self._round = 0
        self._forms: dict[tuple[Term, ...], Form] = {}
        self._sources: dict[Term, str] = {}

    # Rows

    def add(self, row: Read) -> None:
        self.row_count += 1
        for entry in row.entries:
            node, form, paths, triples, place = entry
            self._forms[form.shapes] = form
            types = " ".join(o for s, p, o in triples if p == RDF.type and s == node)
            fields = form.shapes, frozenset(paths), triples, place
            content = pickle.dumps((row.source, row.place, fields, entry is row.entries[0]))
            self._run(
                "INSERT INTO entries VALUES (?, ?, ?, ?)", (node, self.row_count, types, content)
            )
        for fault in row.faults:
            self._add_fault(self.row_count, fault)

    def count_alike(self, source: int, digest: str) -> int:
        """One more row of a source has this digest. Gives how many have had it."""
        so_far = "SELECT total(count) FROM alike WHERE source = ? AND digest = ?"
        count = self._count(so_far, source, digest) + 1
        self._run("REPLACE INTO alike VALUES (?, ?, ?)", (source, digest, count))
        return count

    def records(self) -> Iterator[Term]:
        """Each that a row speaks of, or that is gone."""
        return self._column("SELECT node FROM entries UNION SELECT node FROM gone ORDER BY node")

    @property
    def record_count(self) -> int:
        return sum(1 for _ in self.records())

    def repeated_records(self) -> Iterator[Term]:
        return self._column("SELECT node FROM entries GROUP BY node HAVING count(*) > 1")

    def said_of(self, node: Term) -> Iterator[Said]:
        """By the rows that have not been skipped, in their order."""
        found = self._run(
            "SELECT row, content FROM entries LEFT JOIN skipped USING (row) "
            "WHERE node = ? AND (round IS NULL OR round = ?) ORDER BY entries.rowid",
            (node, self._round),
        )
        for row, content in found:
            source, place, (shapes, *rest), is_own = pickle.loads(content)
            yield Said(row, source, place, Entry(node, self._forms[shapes], *rest), is_own)

    # What a sync removes

    def note_stored(self, node: Term, kind: Term, sources: str) -> None:
        """It is gone from these sources, unless some row gives it that class, even a faulty one."""
        self._sources[kind] = sources
        self._run(
            "INSERT OR IGNORE INTO gone SELECT :node, :kind WHERE NOT EXISTS "
            "(SELECT 1 FROM entries WHERE node = :node AND instr(types, :kind))",
            {"node": node, "kind": kind},
        )

    def gone(self, node: Term) -> dict[Term, str]:
        """The classes that a record has left, each with the names of its sources."""
        kinds = self._column("SELECT kind FROM gone WHERE node = ?", node)
        return {kind: self._sources[kind] for kind in kinds}

    # Faults

    def blame(self, faults: Iterable[Blamed]) -> None:
        """These end a round."""
        for row, fault in faults:
            self._add_fault(row, fault)
        self._round += 1
        self._run("DELETE FROM states")

    def faults(self, most: int) -> list[Fault]:
        listed = "SELECT content FROM faults ORDER BY round, row, rowid LIMIT ?"
        return list(map(pickle.loads, self._column(listed, most)))

    @property
    def fault_count(self) -> int:
        return self._count("SELECT count(*) FROM faults")

    @property
    def skipped_count(self) -> int:
        return self._count("SELECT count(*) FROM skipped")

    # What becomes of each row, in this round

    def note_state(self, said: Said, state: State) -> None:
        """Whatever happens to a nested record is a change to its row."""
        self._run(
            "INSERT INTO states VALUES (?, ?) "
            "ON CONFLICT (row) DO UPDATE SET state = max(state, excluded.state)",
            (said.row, int(state if said.is_own else min(state, State.CHANGED))),
        )

    def rows_in(self, state: State) -> int:
        return self._count("SELECT count(*) FROM states WHERE state = ?", int(state))

    def _add_fault(self, row: int, fault: Fault) -> None:
        self._run("INSERT INTO faults VALUES (?, ?, ?)", (self._round, row, pickle.dumps(fault)))
        self._run("INSERT OR IGNORE INTO skipped VALUES (?, ?)", (row, self._round))

    def _column(self, query: str, *parameters: object) -> Iterator[Any]:
        return (value for (value,) in self._run(query, parameters))

    def _count(self, query: str, *parameters: object) -> int:
        [count] = self._column(query, *parameters)
        return int(count)
