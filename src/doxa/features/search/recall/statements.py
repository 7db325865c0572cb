"""What is said of each resource, and what refers to it. A page of hits describes some thirty
resources, and Oxigraph would take longer over those than all the rest of a recall."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import ClassVar, NamedTuple

from doxa.access.graphs import is_speaker_graph
from doxa.features.entities.homes import RELATION
from doxa.features.search.passages import holds_data, is_bookkeeping, is_name
from doxa.rdf.terms import Quad, Term, is_iri, is_literal
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM, OWL, RDF, RDFS, local_name
from doxa.store.log.sqlite import SqliteDatabase

STILL = 2**62
"""The `until` of what no commit has ended."""
_FIRST_PAGE = 32
_SCHEMA = tuple(f"<{namespace}" for namespace in (RDF, RDFS, OWL))


class Statement(NamedTuple):
    predicate: Term
    other: Term
    """The object, as it was written; or the subject that refers to a resource."""
    graph: Term
    is_link: bool


class Statements:
    """All that an entity's properties are made of. Of other resources: types, names and links."""

    tables: ClassVar = [
        """CREATE TABLE statements (s TEXT, until INTEGER, p TEXT, o TEXT, graph TEXT,
            since INTEGER, is_link INTEGER, PRIMARY KEY (s, until, p, o, graph)) WITHOUT ROWID""",
        "CREATE INDEX incoming ON statements (o, since, s, p, graph, is_link) WHERE is_link",
        "CREATE TABLE classes (name TEXT, class TEXT, PRIMARY KEY (name, class)) WITHOUT ROWID",
    ]

    def __init__(self, database: SqliteDatabase) -> None:
        self._database = database

    def take(self, commit: int, quads: Sequence[Quad], added: bool) -> None:
        run, kept = self._database.run_many, sorted(filter(_is_kept, quads))
        if not added:
            ending = f"""UPDATE statements SET until = ?5
                WHERE s = ?1 AND until = {STILL} AND p = ?2 AND o = ?3 AND graph = ?4"""
            return run(ending, ((*quad, commit) for quad in kept))
        run(
            f"INSERT OR IGNORE INTO statements VALUES (?, {STILL}, ?, ?, ?, ?, ?)",
            ((*quad, commit, _is_link(quad)) for quad in kept),
        )
        classes = filter(is_iri, set(chain.from_iterable(map(_possible_classes, quads))))
        named = ((local_name(term), term) for term in classes)
        return run("INSERT OR IGNORE INTO classes VALUES (?, ?)", named)

    def about(self, resource: Term, commit: int) -> list[Statement]:
        """In every graph."""
        held = """SELECT p, o, graph, is_link FROM statements
            WHERE s = ?1 AND until > ?2 AND since <= ?2"""
        return sorted(map(Statement._make, self._database.run(held, (resource, commit))))

    def links_to(self, resource: Term, commit: int) -> Iterator[Statement]:
        """In every graph, the latest first."""
        page = """SELECT p, s, graph, is_link FROM statements INDEXED BY incoming
            WHERE is_link AND o = ?1 AND until > ?2 AND since <= ?2
            ORDER BY since DESC, s DESC, p DESC, graph DESC LIMIT ?3 OFFSET ?4"""
        count, offset = _FIRST_PAGE, 0
        while True:
            rows = self._database.run(page, (resource, commit, count, offset))
            yield from map(Statement._make, rows)
            if len(rows) < count:
                return
            count, offset = count * 4, offset + count

    def classes_named(self, name: str) -> list[Term]:
        """Whatever has this local name and might be a class, in any view at any commit."""
        found = self._database.run("SELECT class FROM classes WHERE name = ?", (name,))
        return [term for (term,) in found]


def _is_kept(quad: Quad) -> bool:
    s, p, _, graph = quad
    if s in ENTITY and is_speaker_graph(graph):
        return p not in (DOXA.created, DOXA.updated)
    is_data = is_iri(s) and s not in RELATION and holds_data(graph)
    return is_data and (p == RDF.type or _is_link(quad) or is_name(p))


def _is_link(quad: Quad) -> bool:
    """Everything has a type and an owner, so those tell nothing."""
    s, p, o, _ = quad
    return is_iri(o) and s != o and p not in (RDF.type, MEM.owner) and not is_bookkeeping(p)


def _possible_classes(quad: Quad) -> tuple[Term, ...]:
    s, p, o, _ = quad
    if p == RDF.type:
        return (s, o) if o.startswith(_SCHEMA) else (o,)
    return (s, o) if p.startswith(_SCHEMA) and not is_literal(o) else ()
