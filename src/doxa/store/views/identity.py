"""Find the Person behind a name. Only asserted entity data counts: no inference, belief or load."""

import re

from doxa.access.graphs import is_speaker_graph
from doxa.access.speakers import Bearer, Caller, Scope, Speaker, Tier
from doxa.errors import Forbidden, NotFound, Unauthenticated
from doxa.rdf.terms import Term, literal, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM, RDF
from doxa.store.index.index import Index

ENTITY_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+~-]*")
ADMIN_ROLE = (MEM.role_enum, '"admin"')
AGENT_ROLE = (MEM.type_enum, '"Agent"')


class People:
    """Every Person, whoever may see them."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def identify(self, caller: Caller) -> Speaker:
        if caller.operator:
            return Speaker(Tier.ADMIN)
        if caller.bearer:
            return self._identify_bearer(caller.bearer, caller)
        if caller.name and (person := self.find(caller.name)):
            return Speaker(self.tier_of(person), ENTITY(person), caller.name)
        return Speaker(Tier.ANONYMOUS, name=caller.name)

    def find(self, name: str) -> Term | None:
        """By `speaker_id`, and then by entity id."""
        candidates = self._stating(None, MEM.speaker_id, literal(name))
        if ENTITY_ID.fullmatch(name):
            candidates.append(ENTITY[name])
        return next((c for c in candidates if c in ENTITY and c in self), None)

    def meant_by(self, asker: Speaker, name: str | None, deed: str) -> Speaker:
        """The speaker that a request is about: the asker, or whoever an admin or agent names."""
        asker.require(Tier.USER, deed)
        named = asker if name is None else self.identify(Caller(name))
        if named.tier is Tier.ANONYMOUS or named.id != asker.id:
            asker.require(Tier.AGENT, f"{deed} of another speaker")
        if named.tier is Tier.ANONYMOUS:
            raise NotFound("unknown-speaker", f"No Person has the speaker_id or the id {name!r}.")
        return named

    def __contains__(self, term: Term) -> bool:
        return bool(self._stating(term, RDF.type, MEM.Person))

    def admins(self) -> set[Term]:
        return {term for term in self._stating(None, *ADMIN_ROLE) if term in self}

    def tier_of(self, person: Term) -> Tier:
        if self._stating(person, *ADMIN_ROLE):
            return Tier.ADMIN
        return Tier.AGENT if self._stating(person, *AGENT_ROLE) else Tier.USER

    def speaker(self, id: str) -> Speaker:
        return Speaker(self.tier_of(ENTITY[id]), id)

    def bearer(self, id: str) -> Bearer:
        quads = self._index.quads(ENTITY[id], DOXA.created, None)
        return Bearer(id, min((text_of(q[2]) for q in quads if is_speaker_graph(q[3])), default=""))

    def _identify_bearer(self, bearer: Bearer, caller: Caller) -> Speaker:
        """An admin whose token lacks the admin scope counts as an agent."""
        person, name = ENTITY[bearer.id], caller.name
        if person not in self or self.bearer(bearer.id) != bearer:
            raise Unauthenticated(
                "unauthenticated",
                "This token's Person has been deleted. Ask an admin for a new token.",
            )
        if name and name != bearer.id and self.find(name) != person:
            raise Forbidden(
                "wrong-speaker", f"This token speaks only as {bearer.id}. Leave out X-Speaker-Id."
            )
        highest = Tier.ADMIN if caller.grant.allows(Scope.ADMIN) else Tier.AGENT
        return Speaker(
            min(self.tier_of(person), highest), bearer.id, name, caller.run, caller.grant
        )

    def _stating(self, s: Term | None, p: Term, o: Term) -> list[Term]:
        return [quad[0] for quad in self._index.quads(s, p, o) if is_speaker_graph(quad[3])]
