"""What an edit does to managed entities, and the graphs in which its quads belong.

A statement about an entity lives in a graph of the entity's owner, whose audience is the meet of
the audiences of the entities that it names. One that was written for fewer readers than that is a
*remark*: it stays outside the entity's graphs, so that nobody new comes to see it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial, reduce

from doxa.access.audiences import PUBLIC, STAFF, VISIBILITIES, Audience, meet
from doxa.access.graphs import (
    Catalog,
    default_graph,
    is_pack_graph,
    is_speaker_graph,
    speaker_graph,
)
from doxa.access.speakers import Tier
from doxa.errors import Invalid
from doxa.features.entities.homes import (
    NO_OWNER,
    RELATION,
    Home,
    ends_of,
    home_of,
    relation_node,
    visibility_of,
)
from doxa.packs.entity_schema import EntityType, entity_schema
from doxa.rdf.terms import Quad, Term, is_blank, literal, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM, RDF, XSD, shorten
from doxa.store.views.identity import ADMIN_ROLE, AGENT_ROLE, ENTITY_ID
from doxa.txn.draft import Draft, Edit, Origin

_TIME = re.compile(r'"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d')
_VISIBILITY = (MEM.visibility, MEM.visibility_enum)
_ENVELOPE = (*_VISIBILITY, MEM.owner, DOXA.created, DOXA.updated)
"""An entity has one of each. Stating one replaces it, and deleting one changes nothing."""


class Revision:
    """Takes an edit whose every quad is shared, and is about an `e:` name or a relation's node.

    `catalog` is the one that holds after the edit, which may bring graphs of its own.
    """

    def __init__(self, draft: Draft, edit: Edit, catalog: Catalog) -> None:
        self.draft = draft
        self._catalog = catalog
        self.schema = entity_schema(draft.ontology)
        self.before = cache(partial(home_of, draft))
        self._asserted = draft.unrestricted.asserted
        self._keeps_remarks = edit.origin in (Origin.RAW, Origin.LOAD)
        self._born_among: dict[Term, Audience] = {}
        self.stated: dict[Term, list[Quad]] = defaultdict(list)
        for quad in edit.add:
            self.stated[quad[0]].append(quad)
        self.remove = {found for quad in edit.remove for found in self._asserted(*quad)}
        subjects = dict.fromkeys([*self.stated, *(quad[0] for quad in self.remove)])
        self.homes = {s: self._new_home(s) for s in subjects if s in ENTITY}
        """Where each entity that the edit is about will live. None once it is deleted."""
        self.add = {self._placed(q) for q in edit.add if not self._is_envelope(q)}
        self.remove = {quad for quad in self.remove if not self._is_envelope(quad)}

        # What the edit itself changes, as against what follows from it below.
        restated = set(map(_statement, self.add))
        self.gained = {quad for quad in self.add if not self._stands(quad)}
        self.lost = {quad for quad in self.remove if _statement(quad) not in restated}
        self._seal_envelopes()

        self.deleted = {e for e, home in self.homes.items() if not home and self.before(e)}
        self.cascade = {quad for entity in self.deleted for quad in self._around(entity)}
        self.remove |= self.cascade | set(self._orphaned_details())
        self._move()

    def after(self, entity: Term) -> Home | None:
        return self.homes[entity] if entity in self.homes else self.before(entity)

    def is_property(self, quad: Quad) -> bool:
        """Whether a quad is part of its subject, as a relation is not."""
        return quad[0] in ENTITY and not (quad[1] in self.schema.predicates and quad[2] in ENTITY)

    def standing(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Quad]:
        """Matching shared quads, as they were written, before the edit."""
        return (quad for quad in self._asserted(s, p, o) if is_shared(self.draft, quad[3]))

    # Homes

    def _new_home(self, entity: Term) -> Home | None:
        old, stated = self.before(entity), self.stated.get(entity, [])
        graphs = {o: g for _, p, o, g in stated if p == RDF.type and o in self.schema.classes}
        kinds = [self.schema.classes[term] for term in graphs]
        if old and not kinds and (entity, RDF.type, old.type.term, old.graph) in self.remove:
            return None
        if not (old or kinds):
            return None
        kind = old.type if old else max(kinds, key=lambda kind: len(kind.lineage))
        leaves = old and (entity, RDF.type, kind.term, old.graph) in self.remove
        if not kind.lineage.issuperset(graphs) or (leaves and kind.term not in graphs):
            raise _invalid(entity, "an entity has one type, and keeps it")
        start = old or self._first_home(entity, kind, graphs[kind.term])
        visibility = self._visibility(entity, start.visibility)
        if not old:
            visibility = max(visibility, start.visibility, key=VISIBILITIES.index)
        if kind.term == MEM.Person:
            return Home(kind, self._owner_of_person(entity, start, visibility), visibility)
        return Home(kind, self._owner(entity, start), visibility)

    def _first_home(self, entity: Term, kind: EntityType, graph: Term) -> Home:
        """A new entity is no more widely seen than the graph that it was written to."""
        if not ENTITY_ID.fullmatch(ENTITY(entity)):
            raise _invalid(entity, "an id holds only letters, digits and _ . @ + ~ -")
        audience = self._born_among[entity] = self._audience_of(graph)
        if is_speaker_graph(graph):
            owner = self.draft.catalog.owner_of(graph)
        else:
            owner = self.draft.speaker.id or NO_OWNER
        return Home(kind, owner, visibility_of(audience))

    def _visibility(self, entity: Term, current: str) -> str:
        given = self._given(entity, _VISIBILITY, literal(current))
        visibility = text_of(given).strip().lower() if given else current
        if visibility not in VISIBILITIES:
            raise _invalid(entity, f"visibility must be one of {', '.join(VISIBILITIES)}")
        return visibility

    def _owner(self, entity: Term, start: Home) -> str:
        if not (given := self._given(entity, [MEM.owner], ENTITY[start.owner])):
            return start.owner
        if given not in ENTITY or not ENTITY_ID.fullmatch(ENTITY(given)):
            raise _invalid(entity, "owner must be a Person")
        return ENTITY(given)

    def _owner_of_person(self, entity: Term, start: Home, visibility: str) -> str:
        """A Person owns itself, but for a contact: one that a user made private from the start,
        for as long as it has no `speaker_id` and no role. An export names a contact's owner."""
        stated, own = self.stated.get(entity, ()), ENTITY(entity)
        given = self._given(entity, [MEM.owner], None)
        if entity in self._born_among:
            is_users = visibility == "private" and self.draft.speaker.tier is Tier.USER
            is_contact = is_users or (self._keeps_remarks and given == ENTITY[start.owner])
        else:
            is_contact = given != entity
        owner = start.owner if is_contact else own
        if given not in (None, ENTITY[owner]):
            raise _invalid(entity, "a Person owns itself, so leave out owner")
        speaks = any(q[1] == MEM.speaker_id or q[1:3] in (ADMIN_ROLE, AGENT_ROLE) for q in stated)
        return own if speaks else owner

    def _given(self, entity: Term, predicates: Iterable[Term], current: Term | None) -> Term | None:
        """The new value that the edit states for part of an entity's envelope."""
        said = {o: p for _, p, o, _ in self.stated.get(entity, ()) if p in predicates}
        said.pop(current or "", None)
        if len(said) > 1:
            raise _invalid(entity, f"{shorten(min(said.values()))} takes one value")
        return next(iter(said), None)

    # Envelopes

    def _is_envelope(self, quad: Quad) -> bool:
        return quad[1] in _ENVELOPE and self.homes.get(quad[0]) is not None

    def _seal_envelopes(self) -> None:
        now = literal(self.draft.stamp, XSD.dateTime)
        edited = {(quad[0], quad[3]) for quad in self.gained | self.lost if self.is_property(quad)}
        for entity, home in self.homes.items():
            if home is None:
                continue
            old = self.before(entity)
            held = {q[1]: q for q in self._envelope(entity)} if old else {}
            created, updated = (held[p][2] if p in held else None for p in _ENVELOPE[-2:])
            # A change that some of its readers cannot see must not show in its time either.
            stamp = now if (entity, home.graph) in edited or home != old else updated
            values = {
                MEM.visibility: literal(home.visibility),
                DOXA.created: self._time(entity, DOXA.created, created) or created or now,
                DOXA.updated: self._time(entity, DOXA.updated, updated) or stamp or now,
            }
            if home.has_owner:
                values[MEM.owner] = ENTITY[home.owner]
            for p, o in values.items():
                if p in held and held[p][2] == o:
                    continue
                quad = (entity, p, o, self._graph_for((entity, p, o, home.graph)))
                self.add.add(quad)
                self.gained.add(quad)
                self.remove.update([held[p]] if p in held else [])

    def _time(self, entity: Term, predicate: Term, current: Term | None) -> Term | None:
        given = self._given(entity, [predicate], current)
        if given and not (given.endswith(f"^^{XSD.dateTime}") and _TIME.match(given)):
            raise _invalid(entity, f"{shorten(predicate)} must be an xsd:dateTime")
        return given

    def _envelope(self, entity: Term) -> Iterator[Quad]:
        found = (quad for p in _ENVELOPE for quad in self.standing(entity, p, None))
        return (quad for quad in found if is_speaker_graph(quad[3]))

    # Graphs

    def _placed(self, quad: Quad) -> Quad:
        s, p, o, graph = quad
        if not (place := self._place(quad)):
            return quad
        if is_blank(o):
            raise _invalid(s, f"{shorten(p)} has a blank node. Give it an IRI, or use rdf:JSON")
        if self._keeps_remarks and self._is_remark(quad, place[1]):
            return s, p, o, self._remark_graph(graph, place[1])
        return s, p, o, speaker_graph(*place)

    def _is_remark(self, quad: Quad, audience: Audience) -> bool:
        written = self._audience_of(quad[3])
        earlier = (
            home.audience if (home := self.before(end)) else self._born_among.get(end)
            for end in _ends(quad)
        )
        return not audience.sees(written) and not _meet(filter(None, earlier)).sees(written)

    def _remark_graph(self, graph: Term, audience: Audience) -> Term:
        written = self._audience_of(graph)
        if written.sees(audience) and not is_speaker_graph(graph):
            return graph
        return default_graph(_meet([written, audience]))

    def _place(self, quad: Quad) -> tuple[str, Audience] | None:
        """The owner and the audience of a statement, if it is about a managed entity."""
        homes = [self.after(end) for end in _ends(quad)]
        if homes[0] is None:
            return None
        return homes[0].owner, _meet(home.audience for home in homes if home)

    def _graph_for(self, quad: Quad) -> Term:
        """Where a quad that is stored already belongs now."""
        if not (place := self._place(quad)):
            return quad[3]
        if is_speaker_graph(quad[3]):
            return speaker_graph(*place)
        return self._remark_graph(quad[3], place[1])

    def _move(self) -> None:
        for entity, home in self.homes.items():
            if home and home != self.before(entity):
                for quad in set(self._around(entity)) - self.remove:
                    if (graph := self._graph_for(quad)) != quad[3]:
                        self.remove.add(quad)
                        self.add.add((*quad[:3], graph))

    def _around(self, entity: Term) -> Iterator[Quad]:
        """An entity's own quads, other entities' references to it, and its relations' details."""
        yield from self.standing(entity, None, None)
        for quad in self.standing(None, None, entity):
            if quad[0] in RELATION and entity in ends_of(quad[0]):
                yield from self.standing(quad[0], None, None)
            elif quad[0] in RELATION or self.before(quad[0]):
                yield quad

    def _orphaned_details(self) -> Iterator[Quad]:
        for s, p, o, graph in self.lost:
            relation = self.schema.predicates.get(p)
            if relation and s in ENTITY and o in ENTITY and is_speaker_graph(graph):
                yield from self.standing(relation_node(s, relation, o), None, None)

    def _stands(self, quad: Quad) -> bool:
        if quad[0] in self._born_among:
            return False
        return _statement(quad) in map(_statement, self.standing(*quad[:3]))

    def _audience_of(self, graph: Term) -> Audience:
        return self._catalog.audience_of(graph) or PUBLIC


def is_shared(draft: Draft, graph: Term) -> bool:
    """Whether a graph holds data that is asserted, and is neither a belief nor a pack's."""
    audience = draft.catalog.audience_of(graph)
    return audience is not None and not audience.believer and not is_pack_graph(graph)


def _ends(quad: Quad) -> list[Term]:
    """The terms whose audiences a statement depends on. The first is the one that it is about."""
    return [*(ends_of(quad[0]) if quad[0] in RELATION else [quad[0]]), quad[2]]


def _statement(quad: Quad) -> Quad:
    """A quad, whichever of the entities' graphs it is in."""
    return (*quad[:3], "") if is_speaker_graph(quad[3]) else quad


def _meet(audiences: Iterable[Audience]) -> Audience:
    return reduce(lambda a, b: meet(a, b) or STAFF, audiences, PUBLIC)


def _invalid(subject: Term, fault: str) -> Invalid:
    return Invalid("invalid-entity", f"{shorten(subject)}: {fault}.")
