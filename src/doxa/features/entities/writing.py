"""Create, patch and delete entities. The pipeline's entity rules place what is staged here."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from doxa.access.audiences import PUBLIC, VISIBILITIES
from doxa.access.graphs import speaker_graph
from doxa.access.speakers import Caller, Tier
from doxa.errors import Forbidden, unknown
from doxa.features.entities import lookup, results
from doxa.features.entities.homes import NO_OWNER
from doxa.features.entities.lookup import Entity
from doxa.features.entities.policies import id_taken
from doxa.features.entities.properties import (
    Resolve,
    Statement,
    decode,
    encode,
    field_for,
    field_of,
    merge,
)
from doxa.features.entities.refusals import commit, invalid
from doxa.features.entities.revision import is_shared
from doxa.features.entities.setup import in_setup
from doxa.packs.entity_schema import EntityType, entity_schema
from doxa.rdf.terms import Quad, Term, literal
from doxa.rdf.vocabulary import DOXA, ENTITY, RDF, XSD, local_name
from doxa.store.views.identity import ENTITY_ID
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import warned

_VISIBILITY_KEYS = ("visibility", "visibility_enum")


class NewEntity(NamedTuple):
    type: str
    properties: Mapping[str, Any]
    id: str | None = None


def create(draft: Draft, item: NewEntity) -> results.Entity:
    return _create(draft, [item], [item.type])[0]


def create_all(draft: Draft, items: Sequence[NewEntity]) -> list[results.Entity]:
    """All or none. Items that are given ids may refer to each other, in any order."""
    return _create(draft, items, [f"Item {n} ({item.type})" for n, item in enumerate(items)])


def patch(draft: Draft, name: str, changes: Mapping[str, Any]) -> results.Entity:
    entity = _own(draft, name)
    faults: list[str] = []
    if any(changes.get(key, "") is None for key in _VISIBILITY_KEYS):
        faults.append("visibility cannot be removed. Give public, family or private.")
    changes = _settle_visibility(changes, faults)
    if changes.get("owner", "") is None:
        faults.append("owner cannot be removed. An admin may name another.")
    edit = patched(draft, entity.term, entity.home.type, changes, faults)
    if faults:
        raise invalid(f"{entity.id}: {fault}" for fault in faults)
    now = literal(draft.stamp, XSD.dateTime)
    stamp = quads_about(draft, entity.term, [(DOXA.updated, now)])
    commit(draft, Edit(Origin.MANAGED, [*edit.add, *stamp], edit.remove))
    return {**lookup.one(draft, entity.id), **warned(draft)}


def delete(draft: Draft, name: str) -> results.Deleted:
    entity = _own(draft, name)
    commit(draft, Edit(Origin.MANAGED, remove=list(lookup.stored(draft, entity.term, None, None))))
    return {"status": "deleted", "id": entity.id, **warned(draft)}


def patched(
    draft: Draft, subject: Term, kind: EntityType, changes: Mapping[str, Any], faults: list[str]
) -> Edit:
    """A merge patch of what the speaker sees, which leaves hidden references alone."""
    fields = {field_for(kind, key) for key in changes}
    old = [q for q in lookup.stored(draft, subject, None, None) if field_of(kind, q[1:3]) in fields]
    current = {field_for(kind, k): v for k, v in decode(kind, (q[1:3] for q in old)).items()}
    merged = {
        key: merge(current.get(field_for(kind, key)), value)
        for key, value in changes.items()
        if value is not None
    }
    statements = encode(kind, merged, resolver(draft), faults)
    return Edit(Origin.MANAGED, quads_about(draft, subject, statements), old)


def quads_about(draft: Draft, subject: Term, statements: Sequence[Statement]) -> list[Quad]:
    graph = speaker_graph(draft.speaker.id or NO_OWNER, PUBLIC)
    return [(subject, p, o, graph) for p, o in statements]


def resolver(draft: Draft, coming: Mapping[str, Term] = {}) -> Resolve:
    def resolve(name: str) -> Term | None:
        if name in coming:
            return coming[name]
        entity = lookup.find(draft, name)
        return entity.term if entity else None

    return resolve


def _create(draft: Draft, items: Sequence[NewEntity], labels: list[str]) -> list[results.Entity]:
    newcomer = _admit(draft, items) if draft.speaker.tier is Tier.ANONYMOUS else None
    types = entity_schema(draft.ontology).types
    _guard_closed_registration(draft, items)
    given = _claim_ids(draft, items, labels)
    resolve = resolver(draft, given)
    quads: list[Quad] = []
    faults: list[str] = []
    named: dict[Term, str] = {}
    for item, label in zip(items, labels, strict=True):
        if not (kind := types.get(item.type)):
            faults.append(f"{label}: {unknown('type', item.type, types)}")
            continue
        entity = given[item.id] if item.id else _mint(kind)
        found: list[str] = []
        properties = _settle_visibility(item.properties, found)
        if newcomer and not named:
            properties["speaker_id"] = properties.get("speaker_id") or newcomer
        statements = [(RDF.type, kind.term), *encode(kind, properties, resolve, found)]
        quads += quads_about(draft, entity, statements)
        faults += [f"{label}: {fault}" for fault in found]
        named[entity] = label
    if faults:
        raise invalid(faults)
    commit(draft, Edit(Origin.MANAGED, quads), named)
    if newcomer:
        draft.speaker = draft.people.identify(Caller(newcomer))
    # Its maker has posted all there is, even of an entity that they have hidden from themselves.
    everything = draft.unrestricted
    made = [lookup.one(everything, ENTITY(e)) for e in named]
    return [{**made[0], **warned(draft)}, *made[1:]] if made else []


def _admit(draft: Draft, items: Sequence[NewEntity]) -> str:
    """An unknown speaker may register, and is the first Person that they post."""
    name = draft.speaker.name
    if not name:
        draft.speaker.require(Tier.USER, "write")
    if any(item.type != "Person" for item in items):
        raise invalid([f"The speaker {name!r} is unknown. Register first, by creating a Person."])
    if _is_closed(draft):
        raise Forbidden(
            "registration-closed",
            "Registration is closed (DOXA_REGISTRATION=closed). Ask an admin to add you.",
        )
    return name or ""


def _guard_closed_registration(draft: Draft, items: Sequence[NewEntity]) -> None:
    """An id names a speaker too, so a user who chose one could let in whoever has that name."""
    names_a_person = any(item.type == "Person" and item.id for item in items)
    if names_a_person and not draft.speaker.is_staff and _is_closed(draft):
        raise Forbidden(
            "registration-closed",
            "Registration is closed (DOXA_REGISTRATION=closed), so only an admin or an agent "
            "chooses a Person's id. Leave out the id.",
        )


def _is_closed(draft: Draft) -> bool:
    return draft.settings.registration == "closed" and not in_setup(draft)


def _claim_ids(draft: Draft, items: Sequence[NewEntity], labels: list[str]) -> dict[str, Term]:
    given: dict[str, Term] = {}
    for item, label in zip(items, labels, strict=True):
        if item.id is None:
            continue
        if not ENTITY_ID.fullmatch(item.id):
            rule = "starts with a letter, a digit or _, and holds only those and . @ + ~ -"
            raise invalid([f"{label}: the id {item.id!r} will not do. An id {rule}"])
        said = draft.unrestricted.asserted(ENTITY[item.id], None, None)
        described = any(is_shared(draft, quad[3]) for quad in said)
        if described or item.id in given or draft.people.find(item.id):
            raise id_taken(item.id)
        given[item.id] = ENTITY[item.id]
    return given


def _mint(kind: EntityType) -> Term:
    stem = local_name(kind.term)[:4].lower()
    return ENTITY[f"{stem if ENTITY_ID.fullmatch(stem) else 'enti'}_{secrets.token_hex(8)}"]


def _settle_visibility(properties: Mapping[str, Any], faults: list[str]) -> results.Properties:
    """Any case will do, and null is the default. What is not understood is never public."""
    settled = dict(properties)
    for key in (key for key in properties if key.strip().lower() in _VISIBILITY_KEYS):
        if key not in _VISIBILITY_KEYS:
            faults.append(f"{key!r} would hide nothing. Write visibility.")
        settled[key] = "public" if settled[key] is None else str(settled[key]).strip().lower()
        if settled[key] not in VISIBILITIES:
            choices = ", ".join(VISIBILITIES)
            faults.append(f"{key} must be one of {choices}, not {properties[key]!r}.")
    return settled


def _own(draft: Draft, name: str) -> Entity:
    draft.speaker.require(Tier.USER, "write")
    entity = lookup.require(draft, name)
    if not entity.is_writable_by(draft.speaker):
        raise Forbidden(
            "forbidden", f"Only its owner, an admin or an agent may change {entity.id}."
        )
    return entity
