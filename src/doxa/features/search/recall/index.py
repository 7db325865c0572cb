"""The side index of `recall`: each passage's terms, time and vector, and what describes a hit."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

from doxa.features.search.passages import Passage, Passages, is_text
from doxa.features.search.recall.questions import microseconds
from doxa.features.search.recall.statements import Statements
from doxa.features.search.recall.terms import terms_of_text
from doxa.features.search.recall.vectors import Vectors
from doxa.rdf.terms import Quad, Term, is_literal, text_of
from doxa.rdf.vocabulary import DOXA, MEM

_BLOCK = 4096
"""One row holds a term's postings for this many passages, so that it is quick to add to."""
_ROWS_AT_ONCE = 50_000
_OWN_TIMES = MEM.timestamp, MEM.created


class Entry(NamedTuple):
    """What ranking needs of a passage."""

    graph: Term
    since: int
    length: int
    """In terms."""
    time: int
    """In microseconds."""


class RecallIndex(Passages):
    file = "recall-1.sqlite"
    tables: ClassVar = [
        *Passages.tables,
        "CREATE INDEX ended ON passages (until, number) WHERE until IS NOT NULL",
        """CREATE TABLE entries (
            number INTEGER PRIMARY KEY, graph TEXT, since INTEGER, length INTEGER, time INTEGER)""",
        "CREATE TABLE postings (term TEXT, block INTEGER, numbers BLOB, UNIQUE (term, block))",
        """CREATE TABLE updates (since INTEGER, resource TEXT, graph TEXT, time TEXT,
            PRIMARY KEY (since, resource, graph, time)) WITHOUT ROWID""",
        *Statements.tables,
        *Vectors.tables,
    ]

    @property
    def statements(self) -> Statements:
        return Statements(self._database)

    @property
    def vectors(self) -> Vectors:
        return Vectors(self._database, self.passage)

    def entries(self, after: int, commit: int) -> Iterator[list[Entry]]:
        """Of the passages that follow a number, up to a commit."""
        page = f"""SELECT graph, since, length, time FROM entries WHERE number > ? AND since <= ?
            ORDER BY number LIMIT {_ROWS_AT_ONCE}"""
        while rows := self._database.run(page, (after, commit)):
            yield list(map(Entry._make, rows))
            after += len(rows)

    def endings(self, after: int, commit: int) -> list[tuple[int, ...]]:
        """The number of each passage that these commits ended, with the commit that did."""
        ended = "SELECT number, until FROM passages WHERE until > ? AND until <= ?"
        return self._database.run(ended, (after, commit))

    def postings(self, term: str) -> bytes:
        """The numbers of the passages with a term, in order, once for each time that it occurs.
        They are C's ints."""
        found = "SELECT numbers FROM postings WHERE term = ? ORDER BY block"
        return b"".join(numbers for (numbers,) in self._database.run(found, (term,)))

    def numbers_of(self, resources: Iterable[Term]) -> list[int]:
        found = """SELECT number FROM json_each(?) CROSS JOIN passages ON resource = value
            WHERE number IS NOT NULL"""
        return [number for (number,) in self._database.run(found, (json.dumps([*resources]),))]

    def _belongs(self, predicate: Term, value: Term) -> bool:
        return is_text(predicate, value) or (predicate in _OWN_TIMES and is_literal(value))

    def _take(self, commit: int, quads: Sequence[Quad], added: bool) -> None:
        super()._take(commit, quads, added)
        self.statements.take(commit, quads, added)
        if added:
            self._database.run_many(
                "INSERT OR IGNORE INTO updates VALUES (?, ?, ?, ?)",
                sorted((commit, s, g, text_of(o)) for s, p, o, g in quads if p == DOXA.updated),
            )

    def _number(self, commit: int) -> None:
        super()._number(commit)
        self._database.run("DELETE FROM updates WHERE since <= ?", (commit,))

    def _index(self, passages: Mapping[int, Passage]) -> None:
        postings: dict[int, dict[str, array[int]]] = defaultdict(
            lambda: defaultdict(partial(array, "i"))
        )
        entries, commit_at = [], lru_cache(self._log.commit)
        for number, passage in passages.items():
            terms, block = terms_of_text(passage.text), postings[number // _BLOCK]
            for term in terms:
                block[term].append(number)
            if (time := self._stated_time(passage)) is None and (made := commit_at(passage.since)):
                time = microseconds(made.time)
            entries.append((number, passage.graph, passage.since, len(terms), time or 0))
        self._database.run_many("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", entries)
        self._database.run_many(
            """INSERT INTO postings VALUES (?, ?, ?)
                ON CONFLICT DO UPDATE SET numbers = CAST(numbers || excluded.numbers AS BLOB)""",
            sorted((t, n, p.tobytes()) for n, block in postings.items() for t, p in block.items()),
        )
        if passages:
            self.vectors.expect(min(passages))

    def _stated_time(self, passage: Passage) -> int | None:
        """Its own, or else that of the update that wrote it, which a load may have brought."""
        own = [text_of(o) for p, o in passage.statements if p in _OWN_TIMES]
        update = "SELECT time FROM updates WHERE since = ? AND resource = ? AND graph = ?"
        rows = self._database.run(update, (passage.since, passage.resource, passage.graph))
        times = map(microseconds, [*own, *(time for (time,) in rows)])
        return next((time for time in times if time is not None), None)
