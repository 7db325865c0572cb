"""The side index of `search`, in SQLite's FTS5.

It gives passages latest first, so a search stops as soon as its page is full.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import Catalog
from doxa.features.search.passages import Passage, Passages, passage_in
from doxa.features.search.words import ascii_words, words
from doxa.rdf.terms import Term
from doxa.store.log.log import Log
from doxa.store.workers.children import Notify

_FETCHED_AT_ONCE = 64
_LAST = 2**63 - 1
_GAP = "·"
"""Keeps the end of one Korean word and the start of the next from reading as a third."""

_LOADED = Audience("loaded")
"""Stands for the audience of a loaded graph, which the catalog can change at any time."""


class Phrases(Passages):
    file = "search-2.sqlite"
    tables: ClassVar = [
        *Passages.tables,
        *(
            f"""CREATE VIRTUAL TABLE {table} USING fts5 (text, audiences,
                content = '', columnsize = 0, tokenize = "porter ascii tokenchars '+#'")"""
            for table in ("names", "texts")
        ),
    ]

    def __init__(self, folder: Path, log: Log, notify: Notify) -> None:
        super().__init__(folder, log, notify)
        for outdated in folder.glob("search-1.sqlite*"):
            outdated.unlink(missing_ok=True)

    def find(self, phrases: Sequence[str], reader: Audience, commit: int) -> Iterator[Passage]:
        """Passages with all the phrases in a name, and then those with all of them anywhere.

        Some may be in loaded graphs that the reader cannot see.
        """
        self.catch_up(commit)
        quoted = " ".join('"' + phrase.replace('"', '""') + '"' for phrase in phrases)
        audiences = " OR ".join(_word_for(audience) for audience in (*reader.lineage, _LOADED))
        match = f"text: ({quoted}) AND audiences: ({audiences})"
        for table in ("names", "texts"):
            page = f"""SELECT number, resource, graph, since, statements
                FROM {table} CROSS JOIN passages ON number = {table}.rowid
                WHERE {table} MATCH ?1 AND {table}.rowid < ?2
                    AND since <= ?3 AND (until IS NULL OR until > ?3)
                ORDER BY {table}.rowid DESC LIMIT {_FETCHED_AT_ONCE}"""
            before = _LAST
            while rows := self._database.run(page, (match, before, commit)):
                yield from (passage_in(*row[1:]) for row in rows)
                before = rows[-1][0] if len(rows) == _FETCHED_AT_ONCE else 0

    def _index(self, passages: Mapping[int, Passage]) -> None:
        for table, texts in (
            ("names", (" ".join(passage.names) for passage in passages.values())),
            ("texts", (passage.text for passage in passages.values())),
        ):
            self._database.run_many(
                f"INSERT INTO {table} (rowid, text, audiences) VALUES (?, ?, ?)",
                (
                    (number, _spaced(text), _audiences(passage.graph))
                    for (number, passage), text in zip(passages.items(), texts, strict=True)
                    if text
                ),
            )


def phrases_in(query: str) -> list[str]:
    """What stands between two spaces is a phrase: words that must follow each other."""
    return list(dict.fromkeys(filter(None, map(_spaced, query.split()))))


def _spaced(text: str) -> str:
    """Folded words between spaces, which leaves FTS5 only their English endings to take off."""
    if text.isascii():
        return " ".join(ascii_words(text))
    found, hangul_end = list[str](), None
    for word in words(text):
        is_hangul = "가" <= word.folded <= "힣"
        if is_hangul and hangul_end not in (None, word.start):
            found.append(_GAP)
        found.append(word.folded)
        hangul_end = word.end if is_hangul else None
    return " ".join(found)


@lru_cache(maxsize=4096)
def _audiences(graph: Term) -> str:
    """Words for the layers that show a graph, so that FTS5 can skip what a reader cannot see."""
    audience = Catalog().audience_of(graph) or _LOADED
    return f"{_word_for(audience)} {_word_for(STAFF._replace(believer=audience.believer))}"


def _word_for(audience: Audience) -> str:
    """All digits, which the tokenizer leaves alone."""
    name = f"{audience.circle} {audience.believer}".encode()
    return str(int.from_bytes(hashlib.blake2b(name, digest_size=8).digest()))
