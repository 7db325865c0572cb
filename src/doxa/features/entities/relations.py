"""Relations between entities."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from doxa.access.speakers import Tier
from doxa.errors import BadInput, Forbidden, NotFound, unknown
from doxa.features.entities import lookup
from doxa.features.entities.homes import relation_node
from doxa.features.entities.lookup import Entity
from doxa.features.entities.properties import Statement, decode, encode
from doxa.features.entities.refusals import commit, invalid
from doxa.features.entities.results import (
    CreatedRelation,
    DeletedRelation,
    Direction,
    Ends,
    ListedRelation,
    Properties,
    Related,
    UpdatedRelation,
)
from doxa.features.entities.writing import patched, quads_about, resolver
from doxa.packs.entity_schema import RelationType, entity_schema
from doxa.rdf.graph import holds, objects, subjects
from doxa.rdf.terms import Quad, Term
from doxa.rdf.vocabulary import MEM, RDF
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import warned

DIRECTIONS: tuple[Direction, ...] = ("outgoing", "incoming")


class RelationKey(NamedTuple):
    """A relation, as a caller names it."""

    from_id: str
    rel_type: str
    to_id: str


class Link(NamedTuple):
    source: Entity
    relation: RelationType
    target: Entity

    @property
    def triple(self) -> tuple[Term, Term, Term]:
        return self.source.term, self.relation.predicate, self.target.term

    @property
    def node(self) -> Term:
        return relation_node(self.source.term, self.relation, self.target.term)

    def as_json(self) -> Ends:
        return {"from": self.source.id, "rel": self.relation.name, "to": self.target.id}

    def __str__(self) -> str:
        return f"{self.source.id} {self.relation.name} {self.target.id}"


def create(draft: Draft, key: RelationKey, properties: Mapping[str, Any]) -> CreatedRelation:
    link = _writable(draft, key)
    if any(lookup.stored(draft, *link.triple)):
        raise BadInput("duplicate-relation", f"The relation {link} exists. PATCH it to change it.")
    faults: list[str] = []
    details = encode(link.relation.details, properties, resolver(draft), faults)
    quads = quads_about(draft, link.source.term, [link.triple[1:]])
    quads += quads_about(draft, link.node, details)
    quads += _node(draft, link) if details else []
    _commit(draft, link, Edit(Origin.MANAGED, quads), faults)
    return {**link.as_json(), "properties": _properties(draft, link), **warned(draft)}


def patch(draft: Draft, key: RelationKey, changes: Mapping[str, Any]) -> UpdatedRelation:
    link = _standing(draft, key)
    faults: list[str] = []
    edit = patched(draft, link.node, link.relation.details, changes, faults)
    _commit(draft, link, replace(edit, add=[*edit.add, *_node(draft, link)]), faults)
    properties = _properties(draft, link)
    return {"status": "updated", **link.as_json(), "properties": properties, **warned(draft)}


def delete(draft: Draft, key: RelationKey) -> DeletedRelation:
    link = _standing(draft, key)
    commit(draft, Edit(Origin.MANAGED, remove=list(lookup.stored(draft, *link.triple))))
    return {"status": "deleted", **link.as_json(), **warned(draft)}


def page(reading: Reading, name: str | None, limit: int, offset: int) -> list[ListedRelation]:
    """Relations as they were written, one type after another."""
    entity = cache(partial(lookup.visible, reading))
    links = (
        Link(source, relation, target)
        for relation in _relations(reading, name)
        for s, _, o, _ in lookup.stored(reading, None, relation.predicate, None)
        if (source := entity(s)) and (target := entity(o))
    )
    return [
        {
            "from_id": link.source.id,
            "rel_type": link.relation.name,
            "to_id": link.target.id,
            "properties": _properties(reading, link),
        }
        for link in islice(links, offset, offset + limit)
    ]


def related(reading: Reading, name: str, rel: str | None, direction: str) -> list[Related]:
    entity = lookup.require(reading, name)
    return [
        {
            "relation": link.relation.name,
            "direction": way,
            "entity": lookup.as_json(reading, link.target if way == "outgoing" else link.source),
            "properties": _properties(reading, link) or _derived_properties(reading, link),
        }
        for way in DIRECTIONS
        if direction in (way, "both")
        for relation in _relations(reading, rel)
        for link in _links(reading, entity, relation, way)
    ]


def between(reading: Reading, here: Entity, there: Entity) -> tuple[str, Direction]:
    """A relation that joins two entities, and its direction.

    Of one fact's spellings it is the first declared that fits them, whichever was written.
    """
    ways = dict(zip(DIRECTIONS, [(here, there), (there, here)], strict=True))
    found = [
        (not relation.fits(source.home.type, target.home.type), relation.name, way)
        for relation in _relations(reading, None)
        for way, (source, target) in ways.items()
        if holds(reading.view, source.term, relation.fact, target.term)
    ]
    return min(found, key=lambda candidate: candidate[0], default=(True, "", DIRECTIONS[0]))[1:]


def _links(reading: Reading, entity: Entity, relation: RelationType, way: str) -> Iterator[Link]:
    """In whichever spelling they were written, and those that rules derive."""
    outgoing, view, fact = way == "outgoing", reading.view, relation.fact
    others = objects(view, entity.term, fact) if outgoing else subjects(view, fact, entity.term)
    for other in filter(None, (lookup.visible(reading, term) for term in sorted(others))):
        source, target = (entity, other) if outgoing else (other, entity)
        if relation.fits(source.home.type, target.home.type):
            yield Link(source, relation, target)


def _relations(reading: Reading, name: str | None) -> list[RelationType]:
    relations = entity_schema(reading.ontology).relations
    if name is None:
        return list(relations.values())
    if name not in relations:
        raise invalid([unknown("relation", name, relations)])
    return [relations[name]]


def _properties(reading: Reading, link: Link) -> Properties:
    statements = (quad[1:3] for quad in lookup.stored(reading, link.node, None, None))
    return decode(link.relation.details, statements)


def _derived_properties(reading: Reading, link: Link) -> Properties:
    """Those of a node that a rule made, as for the other side of a family tie."""
    if not link.relation.details.fields:
        return {}
    view = reading.view
    for node in sorted(subjects(view, MEM["from"], link.source.term)):
        statements = {(p, o) for _, p, o in view.match(node, None, None)}
        if statements.issuperset(_ends(link)):
            return decode(link.relation.details, statements)
    return {}


def _ends(link: Link) -> list[Statement]:
    return list(zip((MEM["from"], MEM.rel, MEM.to), link.triple, strict=True))


def _node(draft: Draft, link: Link) -> list[Quad]:
    types = [(RDF.type, MEM.Relation), (RDF.type, link.relation.details.term)]
    return quads_about(draft, link.node, [*types, *_ends(link)])


def _commit(draft: Draft, link: Link, edit: Edit, faults: list[str]) -> None:
    if faults:
        raise invalid(f"{link}: {fault}" for fault in faults)
    commit(draft, edit, {link.node: str(link)})


def _writable(draft: Draft, key: RelationKey) -> Link:
    draft.speaker.require(Tier.USER, "write")
    [relation] = _relations(draft, key.rel_type)
    source, target = lookup.require(draft, key.from_id), lookup.require(draft, key.to_id)
    if not any(end.is_writable_by(draft.speaker) for end in (source, target)):
        raise Forbidden(
            "forbidden",
            f"You own neither {source.id} nor {target.id}, so you cannot change how they relate.",
        )
    return Link(source, relation, target)


def _standing(draft: Draft, key: RelationKey) -> Link:
    link = _writable(draft, key)
    if not any(lookup.stored(draft, *link.triple)):
        raise NotFound(
            "unknown-relation",
            f"No relation {link} was written. GET /relations lists those that were.",
        )
    return link
