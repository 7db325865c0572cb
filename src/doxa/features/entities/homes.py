"""Where an entity lives. The graph that asserts its type says who owns it and who sees it."""

from collections.abc import Iterable
from typing import NamedTuple

from doxa.access.audiences import STAFF, VISIBILITIES, Audience, private_to
from doxa.access.graphs import is_speaker_graph, speaker_graph
from doxa.packs.entity_schema import EntityType, RelationType, entity_schema
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import ENTITY, RDF, Namespace
from doxa.store.views.reading import Reading

NO_OWNER = "-"
"""Stands for the owner of what the operator makes. No id can start with it, as do the stand-ins
for erased Persons."""

RELATION = Namespace("urn:doxa:relation:")
"""The nodes that hold relations' properties."""


class Home(NamedTuple):
    type: EntityType
    owner: str
    visibility: str

    @property
    def has_owner(self) -> bool:
        return not self.owner.startswith(NO_OWNER)

    @property
    def audience(self) -> Audience:
        if self.visibility != "private":
            return Audience(self.visibility)
        return private_to(self.owner) if self.has_owner else STAFF

    @property
    def graph(self) -> Term:
        return speaker_graph(self.owner, self.audience)


def home_of(reading: Reading, entity: Term) -> Home | None:
    """None for anything but a managed entity. It does not ask who may see the answer."""
    if entity not in ENTITY:
        return None
    stated = reading.unrestricted.asserted(entity, RDF.type, None)
    return home_among(reading, (quad[2:] for quad in stated))


def home_among(reading: Reading, types: Iterable[tuple[Term, Term]]) -> Home | None:
    """Given each of an entity's types, with the graph that asserts it."""
    classes, catalog = entity_schema(reading.ontology).classes, reading.catalog
    homes = [
        Home(classes[kind], catalog.owner_of(graph), visibility_of(audience))
        for kind, graph in types
        if kind in classes and is_speaker_graph(graph) and (audience := catalog.audience_of(graph))
    ]
    return max(homes, key=lambda home: len(home.type.lineage), default=None)


def visibility_of(audience: Audience) -> str:
    return audience.circle if audience.circle in VISIBILITIES else "private"


def relation_node(source: Term, relation: RelationType, target: Term) -> Term:
    return RELATION[f"{ENTITY(source)}:{ENTITY(target)}:{relation.name}"]


def ends_of(node: Term) -> list[Term]:
    """The source and the target that a relation's node is named after."""
    return [ENTITY[name] for name in RELATION(node).split(":")[:2]]
