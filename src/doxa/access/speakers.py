"""The one who asks: first as a request names them, then as the store knows them."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

from doxa.access.audiences import PUBLIC, STAFF, Audience, believed_by
from doxa.errors import Forbidden
from doxa.rdf.terms import Term

NAME_A_SPEAKER = "Name a known speaker in X-Speaker-Id."


class Tier(IntEnum):
    ANONYMOUS = 0
    USER = 1
    AGENT = 2
    ADMIN = 3


class Scope(StrEnum):
    """A kind of work that a token may be limited to. `admin` includes the others."""

    READ = "read"
    PROPOSE = "propose"
    CALL = "call"
    WRITE = "write"
    ADMIN = "admin"


@dataclass(frozen=True)
class Grant:
    """How much of its Person's rights a token has. It never adds to them."""

    scopes: tuple[Scope, ...] | None = None
    """None for all of them."""
    actions: tuple[Term, ...] | None = None
    """The only action classes that it may propose or call. None for any."""

    def allows(self, scope: Scope, action: Term | None = None) -> bool:
        has_scope = self.scopes is None or scope in self.scopes or Scope.ADMIN in self.scopes
        return has_scope and (action is None or self.actions is None or action in self.actions)

    def require(self, *scopes: Scope) -> None:
        """Refuse a token that has none of these scopes."""
        if not any(map(self.allows, scopes)):
            raise Forbidden(
                "missing-scope",
                f"This needs a token with the scope {' or '.join(scopes)}, and this one allows "
                f"only {', '.join(self.scopes or ())}. An admin can create another.",
            )

    def permit(self, scope: Scope, action: Term | None = None) -> None:
        self.require(scope)
        if not self.allows(scope, action):
            raise Forbidden(
                "action-not-allowed",
                f"This token may not {scope} {action}, only {', '.join(self.actions or ())}. "
                "An admin can create another.",
            )


class Bearer(NamedTuple):
    """The Person that a token was made for."""

    id: str
    created: str
    """Tells them from a later Person who is given the same id."""


@dataclass(frozen=True)
class Caller:
    """An authenticated request's claim. It is resolved at the commit that answers the request."""

    name: str | None = None
    """A Person's `speaker_id` or entity id."""
    operator: bool = False
    """Has the data folder in hand, and so may do everything."""
    bearer: Bearer | None = None
    """The only Person that the name may stand for, if the request came with their token."""
    run: str | None = None
    """The run that the request's token is confined to."""
    grant: Grant = Grant()

    def refuse_run(self) -> None:
        if self.run is not None:
            raise Forbidden(
                "run-token", "A run token is good only for its run, at /mcp and /calls."
            )


OPERATOR = Caller(operator=True)


@dataclass(frozen=True)
class Speaker:
    tier: Tier
    id: str = ""
    """The Person's entity id. The operator and anonymous callers have none."""
    name: str | None = None
    """What the request called them, whether or not the store knows the name."""
    run: str | None = None
    """The run that their token is confined to."""
    grant: Grant = Grant()

    @property
    def is_staff(self) -> bool:
        return self.tier >= Tier.AGENT

    @property
    def audience(self) -> Audience:
        """The view that this speaker reads."""
        if self.is_staff:
            return STAFF._replace(believer=self.id)
        return believed_by(self.id) if self.id else PUBLIC

    def allows(self, scope: Scope) -> bool:
        return self.grant.allows(scope)

    def permit(self, scope: Scope, action: Term | None = None) -> None:
        """Refuse a token that lacks the scope, or is kept to other action classes."""
        self.grant.permit(scope, action)

    def require(self, tier: Tier, deed: str) -> None:
        """Refuse `deed`, such as "write axioms", to a speaker below `tier`."""
        if self.tier < tier:
            who = {Tier.USER: "a known speaker", Tier.AGENT: "an admin or agent"}
            detail = f"Only {who.get(tier, 'an admin')} may {deed}."
            if not self.id:
                unknown = f"No Person has the speaker_id or id {self.name!r}."
                detail += f" {unknown if self.name else NAME_A_SPEAKER}"
            elif tier is Tier.ADMIN and not self.allows(Scope.ADMIN):
                detail += " Their token needs the scope admin, which this one lacks."
            raise Forbidden("forbidden", detail)
