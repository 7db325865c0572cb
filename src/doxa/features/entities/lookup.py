"""Find the entities that a speaker may see. One that is hidden is as one that is absent."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from doxa.access.graphs import is_speaker_graph
from doxa.access.speakers import Speaker
from doxa.errors import NotFound, unknown
from doxa.features.entities import results
from doxa.features.entities.homes import Home, home_of
from doxa.features.entities.properties import decode
from doxa.features.entities.refusals import invalid
from doxa.packs.entity_schema import EntityType, entity_schema
from doxa.rdf.terms import Quad, Term, literal, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM
from doxa.store.views.identity import ENTITY_ID
from doxa.store.views.reading import Reading

_AS_A_TERM = re.compile(rf"(?:e:|{ENTITY})([^<>]+)|<{ENTITY}([^<>]+)>")


class Entity(NamedTuple):
    term: Term
    home: Home

    @property
    def id(self) -> str:
        return ENTITY(self.term)

    def is_writable_by(self, speaker: Speaker) -> bool:
        return speaker.is_staff or self.home.owner == speaker.id


def visible(reading: Reading, term: Term) -> Entity | None:
    home = home_of(reading, term)
    return Entity(term, home) if home and reading.may_read(home.graph) else None


def find(reading: Reading, name: str) -> Entity | None:
    """By its id or, for a Person, by `speaker_id`."""
    if ENTITY_ID.fullmatch(name) and (entity := visible(reading, ENTITY[name])):
        return entity
    named = (visible(reading, q[0]) for q in stored(reading, None, MEM.speaker_id, literal(name)))
    return next((e for e in named if e and e.home.type.term == MEM.Person), None)


def id_in(name: str) -> str:
    """An id, which may have been written as a query has it: `e:move`, or the whole IRI."""
    written = _AS_A_TERM.fullmatch(name.strip())
    return written[1] or written[2] if written else name


def require(reading: Reading, name: str) -> Entity:
    if entity := find(reading, name):
        return entity
    raise NotFound("unknown-entity", f"There is no entity {name!r}.")


def one(reading: Reading, name: str) -> results.Entity:
    return as_json(reading, require(reading, name))


def type_named(reading: Reading, name: str) -> EntityType:
    types = entity_schema(reading.ontology).types
    if name not in types:
        raise invalid([unknown("type", name, types)])
    return types[name]


def stored(reading: Reading, s: Term | None, p: Term | None, o: Term | None) -> Iterable[Quad]:
    """The entity data that the speaker may read: no inference, belief or loaded graph."""
    return (quad for quad in reading.asserted(s, p, o) if is_speaker_graph(quad[3]))


def as_json(reading: Reading, entity: Entity) -> results.Entity:
    statements = [(p, o) for _, p, o, _ in stored(reading, entity.term, None, None)]
    times = {p: text_of(o) for p, o in statements if p in (DOXA.created, DOXA.updated)}
    return {
        "id": entity.id,
        "type": entity.home.type.name,
        "properties": decode(entity.home.type, statements) | {"visibility": entity.home.visibility},
        "created": times.get(DOXA.created),
        "updated": times.get(DOXA.updated),
    }
