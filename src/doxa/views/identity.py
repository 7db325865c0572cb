"""Find the Person behind a name. Only asserted entity data counts: no inference, belief or load."""

import re

from doxa.access.graphs import is_speaker_graph
from doxa.access.speakers import Bearer, Caller, Speaker, Tier
from doxa.errors import Forbidden, NotFound, Unauthenticated
from doxa.rdf.terms import Quad, Term, literal, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM, RDF
from doxa.storage.index import Index

ENTITY_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+~-]*")

_IDENTIFYING = {MEM.speaker_id, MEM.role_enum, MEM.type_enum, DOXA.created}


def bears_on_identity(quad: Quad) -> bool:
    """Whether `identify` might read a quad."""
    return (quad[1] in _IDENTIFYING or quad[2] == MEM.Person) and is_speaker_graph(quad[3])


def identify(index: Index, caller: Caller) -> Speaker:
    if caller.operator:
        return Speaker(Tier.ADMIN)
    if caller.bearer:
        return _identify_bearer(index, caller.bearer, caller.name)
    if caller.name and (person := find_person(index, caller.name)):
        return Speaker(tier_of(index, person), ENTITY(person), caller.name)
    return Speaker(Tier.ANONYMOUS, name=caller.name)


def _identify_bearer(index: Index, bearer: Bearer, name: str | None) -> Speaker:
    person = ENTITY[bearer.id]
    if not _stating(index, person, RDF.type, MEM.Person) or bearer_of(index, person) != bearer:
        raise Unauthenticated(
            "unauthenticated", "This token's Person has been deleted. Ask an admin for a new token."
        )
    if name and name != bearer.id and find_person(index, name) != person:
        raise Forbidden(
            "wrong-speaker", f"This token speaks only as {bearer.id}. Leave out X-Speaker-Id."
        )
    return Speaker(tier_of(index, person), bearer.id, name)


def bearer_of(index: Index, person: Term) -> Bearer:
    times = (q[2] for q in index.quads(person, DOXA.created, None) if is_speaker_graph(q[3]))
    return Bearer(ENTITY(person), min(map(text_of, times), default=""))


def find_person(index: Index, name: str) -> Term | None:
    """By `speaker_id`, and then by entity id."""
    candidates = _stating(index, None, MEM.speaker_id, literal(name))
    if ENTITY_ID.fullmatch(name):
        candidates.append(ENTITY[name])
    people = (c for c in candidates if c in ENTITY and _stating(index, c, RDF.type, MEM.Person))
    return next(people, None)


def find_speaker(index: Index, asker: Speaker, name: str | None, deed: str) -> Speaker:
    """The speaker that a request is about: the asker, or whoever an admin or agent names."""
    asker.require(Tier.USER, deed)
    named = asker if name is None else identify(index, Caller(name))
    if named.tier is Tier.ANONYMOUS or named.id != asker.id:
        asker.require(Tier.AGENT, f"{deed} of another speaker")
    if named.tier is Tier.ANONYMOUS:
        raise NotFound("unknown-speaker", f"No Person has the speaker_id or the id {name!r}.")
    return named


def tier_of(index: Index, person: Term) -> Tier:
    if _stating(index, person, MEM.role_enum, '"admin"'):
        return Tier.ADMIN
    return Tier.AGENT if _stating(index, person, MEM.type_enum, '"Agent"') else Tier.USER


def _stating(index: Index, s: Term | None, p: Term, o: Term) -> list[Term]:
    return [quad[0] for quad in index.quads(s, p, o) if is_speaker_graph(quad[3])]
