"""Who changed which property of an entity, when, and from what to what."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, ClassVar

from doxa.access.graphs import is_speaker_graph
from doxa.errors import Forbidden
from doxa.features.entities import lookup
from doxa.features.entities.properties import decode, field_for
from doxa.features.entities.results import PropertyChange
from doxa.packs.entity_schema import EntityType, entity_schema
from doxa.rdf.json_text import to_json
from doxa.rdf.terms import Quad, Term, from_nquads, to_nquads
from doxa.rdf.vocabulary import ENTITY, RDF
from doxa.store.log.commits import Change, Chunk
from doxa.store.side_index import SideIndex
from doxa.store.views.reading import Reading


class Revisions(SideIndex):
    """What each commit added to and removed from each entity."""

    file = "revisions-1.sqlite"
    tables: ClassVar = [
        "CREATE TABLE steps (entity TEXT, number INTEGER, part TEXT, statements TEXT)",
        "CREATE INDEX by_entity ON steps (entity, number)",
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        if chunk.part == "reaffirmed" or b"<urn:doxa:graph:" not in zlib.decompress(chunk.data):
            return
        about = defaultdict[Term, list[Quad]](list)
        for quad in chunk.quads():
            if quad[0] in ENTITY and is_speaker_graph(quad[3]):
                about[quad[0]].append(quad)
        rows = ((s, number, chunk.part, to_nquads(quads)) for s, quads in about.items())
        self._database.run_many("INSERT INTO steps VALUES (?, ?, ?, ?)", rows)

    def of(self, entity: Term, commit: int) -> Iterator[tuple[int, Change]]:
        """Each commit's number and its change, from this one back."""
        self.catch_up(commit)
        latest = """SELECT number, part, statements FROM steps WHERE entity = ?1
            AND number = (SELECT max(number) FROM steps WHERE entity = ?1 AND number <= ?2)"""
        while rows := self._database.run(latest, (entity, commit)):
            change = Change()
            for _, part, statements in rows:
                getattr(change, part).update(from_nquads(statements))
            yield rows[0][0], change
            commit = rows[0][0] - 1


def page(reading: Reading, name: str, limit: int, offset: int) -> list[PropertyChange]:
    """The latest first. Admins and agents may ask about an entity that has been deleted."""
    revisions, term = reading.replica.context.side(Revisions), ENTITY[name]
    is_staff = reading.speaker.is_staff
    if lookup.find(reading, name) or not (is_staff and any(revisions.of(term, reading.commit))):
        entity = lookup.require(reading, name)
        if not entity.is_writable_by(reading.speaker):
            raise Forbidden(
                "forbidden", f"Only its owner, an admin or an agent may read the history of {name}."
            )
        term = entity.term
    changes = _changes(reading, term, revisions.of(term, reading.commit))
    return list(islice(changes, offset, offset + limit))


def _changes(
    reading: Reading, entity: Term, steps: Iterable[tuple[int, Change]]
) -> Iterator[PropertyChange]:
    """A user is shown a value only if they could see it then, and can see what it refers to now."""
    is_shown = cache(partial(_is_shown, reading))
    after = set(lookup.stored(reading.unrestricted, entity, None, None))
    for number, change in steps:
        before = (after - change.added) | change.removed
        if not (kind := _type_in(reading, before | after)):
            after = before  # Something was said of the id while no entity had it.
            continue
        old, new = (
            _by_field(kind, (q for q in quads if reading.may_read(q[3]) and is_shown(q[2])))
            for quads in (before, after)
        )
        commit = reading.log.commit(number)
        assert commit
        for name in sorted(old.keys() | new.keys()):
            (_, was), (key, now) = old.get(name, (name, None)), new.get(name, (name, None))
            if to_json(was) != to_json(now):
                yield {
                    "commit": number,
                    "time": commit.time,
                    "speaker": (is_shown(ENTITY[commit.speaker]) and commit.speaker) or None,
                    "property": key if name in new else old[name][0],
                    "from": was,
                    "to": now,
                }
        if not _type_in(reading, before):
            return  # Whatever had its id earlier was another entity.
        after = before


def _is_shown(reading: Reading, term: Term) -> bool:
    return reading.speaker.is_staff or term not in ENTITY or bool(lookup.visible(reading, term))


def _type_in(reading: Reading, quads: Iterable[Quad]) -> EntityType | None:
    classes = entity_schema(reading.ontology).classes
    kinds = (classes[o] for _, p, o, _ in quads if p == RDF.type and o in classes)
    return max(kinds, key=lambda kind: len(kind.lineage), default=None)


def _by_field(kind: EntityType, quads: Iterable[Quad]) -> dict[str, tuple[str, Any]]:
    """Each property's key, as it was last spelt, and its value. An empty list of references is
    left out, since it may stand for hidden ones."""
    return {
        field.name: (key, value)
        for key, value in decode(kind, {quad[1:3] for quad in quads}).items()
        if not (field := field_for(kind, key)).classes or value
    }
