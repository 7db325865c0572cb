"""The side index of text. A passage is what one graph says of one resource, over a span of commits.

Passages are numbered in the order of their commit and their resource, and are found latest first.
So a search stops as soon as its page is full, and no passage affects the order of two others, as
it would under a score that is drawn from the whole corpus.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import CATALOG, Catalog, is_pack_graph
from doxa.features.search.words import TOKENIZER, is_name, is_text, plain, searchable
from doxa.rdf.terms import Term, is_iri
from doxa.store.log.commits import Chunk
from doxa.store.side_index import SideIndex

_NUMBERED_AT_ONCE = 20_000
_FETCHED_AT_ONCE = 64
_LAST = 2**63 - 1

_LOADED = Audience("loaded")
"""Stands for the audience of a loaded graph, which the catalog can change at any time."""


class Passage(NamedTuple):
    resource: Term
    graph: Term
    statements: list[tuple[Term, Term]]
    """Predicates and literals."""

    @property
    def names(self) -> list[str]:
        return [plain(value) for predicate, value in self.statements if is_name(predicate)]

    @property
    def text(self) -> str:
        others = (plain(value) for predicate, value in self.statements if not is_name(predicate))
        return searchable([*self.names, *others])


class Passages(SideIndex):
    file = "search-1.sqlite"
    tables: ClassVar = [
        """CREATE TABLE passages (resource TEXT, graph TEXT, since INTEGER, until INTEGER,
            statements TEXT, number INTEGER UNIQUE, UNIQUE (resource, graph, since))""",
        """CREATE INDEX waiting ON passages (since, resource DESC, graph DESC)
            WHERE number IS NULL""",
        *(
            f"""CREATE VIRTUAL TABLE {table} USING fts5 (
                text, audiences, content = '', columnsize = 0, {TOKENIZER})"""
            for table in ("names", "texts")
        ),
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        if chunk.part == "reaffirmed":
            return
        changed: dict[tuple[Term, Term], set[tuple[Term, Term]]] = defaultdict(set)
        for s, p, o, graph in chunk.quads():
            if is_text(p, o) and is_iri(s) and graph != CATALOG and not is_pack_graph(graph):
                changed[s, graph].add((p, o))
        for key, statements in sorted(changed.items()):
            standing = self._end(key, number)
            if now := standing | statements if chunk.part == "added" else standing - statements:
                self._database.run(
                    "INSERT INTO passages VALUES (?, ?, ?, NULL, ?, NULL)",
                    (*key, number, json.dumps(sorted(now))),
                )

    def find(self, phrases: Sequence[str], reader: Audience, commit: int) -> Iterator[Passage]:
        """Passages with all the phrases in a name, and then those with all of them anywhere.

        Some may be in loaded graphs that the reader cannot see.
        """
        self.catch_up(commit)
        audiences = " OR ".join(_word_for(audience) for audience in (*reader.lineage, _LOADED))
        match = f"text: ({' '.join(phrases)}) AND audiences: ({audiences})"
        for table in ("names", "texts"):
            page = f"""SELECT number, resource, graph, statements
                FROM {table} CROSS JOIN passages ON number = {table}.rowid
                WHERE {table} MATCH ?1 AND {table}.rowid < ?2
                    AND since <= ?3 AND (until IS NULL OR until > ?3)
                ORDER BY {table}.rowid DESC LIMIT {_FETCHED_AT_ONCE}"""
            before = _LAST
            while rows := self._database.run(page, (match, before, commit)):
                for _, resource, graph, statements in rows:
                    yield Passage(resource, graph, json.loads(statements))
                before = rows[-1][0] if len(rows) == _FETCHED_AT_ONCE else 0

    def _advance(self, commit: int) -> None:
        super()._advance(commit)
        self._number(self._reached)

    def _end(self, key: tuple[Term, Term], commit: int) -> set[tuple[Term, Term]]:
        """End the passage that stands, if there is one, and return its statements."""
        latest = """SELECT rowid, since, until, statements FROM passages
            WHERE resource = ? AND graph = ? ORDER BY since DESC LIMIT 1"""
        for row, since, until, statements in self._database.run(latest, key):
            if until is None:
                if since == commit:
                    self._database.run("DELETE FROM passages WHERE rowid = ?", (row,))
                else:
                    ending = "UPDATE passages SET until = ? WHERE rowid = ?"
                    self._database.run(ending, (commit, row))
                return set(map(tuple, json.loads(statements)))
        return set()

    def _number(self, commit: int) -> None:
        """Hand FTS5 the passages of whole commits. A commit's chunks come in no useful order."""
        waiting = f"""SELECT rowid, resource, graph, statements FROM passages INDEXED BY waiting
            WHERE number IS NULL AND since <= ?
            ORDER BY since, resource DESC, graph DESC LIMIT {_NUMBERED_AT_ONCE}"""
        while True:
            with self._database.transaction():
                rows = self._database.run(waiting, (commit,))
                self._add({row: Passage(r, g, json.loads(said)) for row, r, g, said in rows})
            if len(rows) < _NUMBERED_AT_ONCE:
                return

    def _add(self, rows: dict[int, Passage]) -> None:
        [(last,)] = self._database.run("SELECT coalesce(max(number), 0) FROM passages")
        run, numbered = self._database.run_many, list(enumerate(rows.values(), last + 1))
        run("UPDATE passages SET number = ? WHERE rowid = ?", enumerate(rows, last + 1))
        run(
            "INSERT INTO names (rowid, text, audiences) VALUES (?, ?, ?)",
            (
                (n, searchable(names), _audiences(p.graph))
                for n, p in numbered
                if (names := p.names)
            ),
        )
        run(
            "INSERT INTO texts (rowid, text, audiences) VALUES (?, ?, ?)",
            ((n, p.text, _audiences(p.graph)) for n, p in numbered),
        )


@lru_cache(maxsize=4096)
def _audiences(graph: Term) -> str:
    """Words for the layers that show a graph, so that FTS5 can skip what a reader cannot see."""
    audience = Catalog().audience_of(graph) or _LOADED
    return f"{_word_for(audience)} {_word_for(STAFF._replace(believer=audience.believer))}"


def _word_for(audience: Audience) -> str:
    """All digits, which the tokenizer leaves alone."""
    name = f"{audience.circle} {audience.believer}".encode()
    return str(int.from_bytes(hashlib.blake2b(name, digest_size=8).digest()))
