"""Side indexes of text. A passage is what one graph says of one resource, over a span of commits.

Passages are numbered from 1 in the order of their commit and their resource, so no passage affects
the order of two others.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from doxa.access.graphs import CATALOG, is_pack_graph
from doxa.rdf.terms import Quad, Term, is_iri, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import DOXA, MEM, RDF, XSD
from doxa.store.log.commits import Chunk
from doxa.store.side_index import SideIndex

_NUMBERED_AT_ONCE = 20_000
_NAMING = re.compile(r"[#/:](name|title|subject|label|prefLabel|altLabel)>")


class Passage(NamedTuple):
    resource: Term
    graph: Term
    since: int
    statements: Sequence[tuple[Term, Term]]
    """Predicates and literals."""

    @property
    def names(self) -> list[str]:
        return [_plain(o) for p, o in self.statements if is_name(p) and is_text(p, o)]

    @property
    def text(self) -> str:
        others = (_plain(o) for p, o in self.statements if is_text(p, o) and not is_name(p))
        return " · ".join([*self.names, *others])


class Passages(SideIndex):
    tables: ClassVar = [
        """CREATE TABLE passages (resource TEXT, graph TEXT, since INTEGER, until INTEGER,
            statements TEXT, number INTEGER UNIQUE, UNIQUE (resource, graph, since))""",
        """CREATE INDEX unnumbered ON passages (since, resource DESC, graph DESC)
            WHERE number IS NULL""",
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        if chunk.part != "reaffirmed":
            self._take(number, list(chunk.quads()), chunk.part == "added")

    def passage(self, number: int) -> Passage | None:
        found = "SELECT resource, graph, since, statements FROM passages WHERE number = ?"
        return next((passage_in(*row) for row in self._database.run(found, (number,))), None)

    def _index(self, passages: Mapping[int, Passage]) -> None:
        """Index passages that have just got their numbers."""
        raise NotImplementedError

    def _belongs(self, predicate: Term, value: Term) -> bool:
        return is_text(predicate, value)

    def _take(self, commit: int, quads: Sequence[Quad], added: bool) -> None:
        changed: dict[tuple[Term, Term], set[tuple[Term, Term]]] = defaultdict(set)
        for s, p, o, graph in quads:
            if self._belongs(p, o) and is_iri(s) and holds_data(graph):
                changed[s, graph].add((p, o))
        for key, statements in sorted(changed.items()):
            standing = self._end(key, commit)
            if now := standing | statements if added else standing - statements:
                self._database.run(
                    "INSERT INTO passages VALUES (?, ?, ?, NULL, ?, NULL)",
                    (*key, commit, json.dumps(sorted(now))),
                )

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
        """Number the passages of whole commits. A commit's chunks come in no useful order."""
        database = self._database
        unnumbered = f"""SELECT rowid, resource, graph, since, statements
            FROM passages INDEXED BY unnumbered WHERE number IS NULL AND since <= ?
            ORDER BY since, resource DESC, graph DESC LIMIT {_NUMBERED_AT_ONCE}"""
        while True:
            with database.transaction():
                [(last,)] = database.run("SELECT coalesce(max(number), 0) FROM passages")
                rows = dict(enumerate(database.run(unnumbered, (commit,)), last + 1))
                database.run_many(
                    "UPDATE passages SET number = ? WHERE rowid = ?",
                    ((number, row[0]) for number, row in rows.items()),
                )
                self._index({number: passage_in(*row[1:]) for number, row in rows.items()})
            if len(rows) < _NUMBERED_AT_ONCE:
                return


def passage_in(resource: Term, graph: Term, since: int, statements: str) -> Passage:
    return Passage(resource, graph, since, json.loads(statements))


def holds_data(graph: Term) -> bool:
    return graph != CATALOG and not is_pack_graph(graph)


def is_text(predicate: Term, value: Term) -> bool:
    """Numbers, times, enums and Doxa's own bookkeeping are not."""
    if not is_literal(value) or (is_typed(value) and not value.endswith((RDF.JSON, XSD.anyURI))):
        return False
    is_enum = predicate.endswith(("_enum>", ":visibility>")) and predicate in MEM
    return not (is_enum or is_bookkeeping(predicate))


def is_name(predicate: Term) -> bool:
    return _NAMING.search(predicate) is not None


def is_bookkeeping(predicate: Term) -> bool:
    return predicate.startswith((f"<{DOXA}", "<urn:doxa:posted:"))


def _plain(value: Term) -> str:
    """A literal's text. Of JSON, that is its strings, which may hold half a surrogate pair."""
    text = text_of(value) if "\\" in value or value[-1] != '"' else value[1:-1]
    if value.endswith(RDF.JSON):
        try:
            return well_formed(" ".join(_strings(json.loads(text))))
        except (ValueError, RecursionError):
            pass  # Anyone may give any literal this datatype.
    return text


def well_formed(text: str) -> str:
    return text.encode(errors="replace").decode()


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
