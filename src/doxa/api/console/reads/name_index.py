"""Find IRIs by their last part, which no text search sees."""

import re
from collections.abc import Iterator
from typing import ClassVar

from doxa.access.graphs import CATALOG
from doxa.api.console.wording import plain_name
from doxa.features.search.words import fold
from doxa.rdf.record_names import RECORD, is_record
from doxa.rdf.terms import Term, is_iri
from doxa.store.log.commits import Chunk
from doxa.store.side_index import SideIndex

_BREAK = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)


class NameIndex(SideIndex):
    """Every IRI that was ever asserted, whoever may see it. Check each against the view."""

    file = "names-1.sqlite"
    tables: ClassVar = ["CREATE TABLE names (term TEXT PRIMARY KEY, words TEXT) WITHOUT ROWID"]

    def take(self, number: int, chunk: Chunk) -> None:
        if chunk.part == "added":
            terms = {term for quad in chunk.quads() if quad[3] != CATALOG for term in quad[:3]}
            named = (t for t in sorted(terms) if is_iri(t) and (t not in RECORD or is_record(t)))
            rows = ((term, spaced(plain_name(term))) for term in named)
            self._database.run_many("INSERT OR IGNORE INTO names VALUES (?, ?)", rows)

    def find(self, name: str, commit: int) -> Iterator[Term]:
        """Those with this very name, and then those that hold it from the start of a word."""
        if not (words := spaced(name)):
            return iter(())
        self.catch_up(commit)
        found = """SELECT term FROM names WHERE instr(words, ?1) OR replace(words, ' ', '') = ?2
            ORDER BY replace(words, ' ', '') != ?2, length(words), words, term"""
        return (row[0] for row in self._database.run(found, (words, words.replace(" ", ""))))


def spaced(name: str) -> str:
    """`ahu_A1` as ` ahu a 1`: each of its words after a space, without case or accents."""
    return "".join(f" {fold(word)}" for word in _BREAK.split(name) if word)
