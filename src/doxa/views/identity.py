"""Find the Person behind a name. Only asserted entity data counts: no inference, belief or load."""

import re

from doxa.access.graphs import is_speaker_graph
from doxa.access.speakers import Caller, Speaker, Tier
from doxa.rdf.terms import Term, literal
from doxa.rdf.vocabulary import ENTITY, MEM, RDF
from doxa.storage.index import Index

ENTITY_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+~-]*")


def identify(index: Index, caller: Caller) -> Speaker:
    if caller.operator:
        return Speaker(Tier.ADMIN)
    if caller.name and (person := find_person(index, caller.name)):
        return Speaker(tier_of(index, person), ENTITY(person), caller.name)
    return Speaker(Tier.ANONYMOUS, name=caller.name)


def find_person(index: Index, name: str) -> Term | None:
    """By `speaker_id`, and then by entity id."""
    candidates = _stating(index, None, MEM.speaker_id, literal(name))
    if ENTITY_ID.fullmatch(name):
        candidates.append(ENTITY[name])
    people = (c for c in candidates if c in ENTITY and _stating(index, c, RDF.type, MEM.Person))
    return next(people, None)


def tier_of(index: Index, person: Term) -> Tier:
    if _stating(index, person, MEM.role_enum, '"admin"'):
        return Tier.ADMIN
    return Tier.AGENT if _stating(index, person, MEM.type_enum, '"Agent"') else Tier.USER


def _stating(index: Index, s: Term | None, p: Term, o: Term) -> list[Term]:
    return [quad[0] for quad in index.quads(s, p, o) if is_speaker_graph(quad[3])]
