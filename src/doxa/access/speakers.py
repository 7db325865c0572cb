"""The one who asks: first as a request names them, then as the store knows them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from doxa.access.audiences import PUBLIC, STAFF, Audience, believed_by
from doxa.errors import Forbidden

NAME_A_SPEAKER = "Name a known speaker in X-Speaker-Id."


class Tier(IntEnum):
    ANONYMOUS = 0
    USER = 1
    AGENT = 2
    ADMIN = 3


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

    def refuse_run(self) -> None:
        if self.run is not None:
            raise Forbidden("run-token", "A run token is good only for its run's tools, at /mcp.")


OPERATOR = Caller(operator=True)


@dataclass(frozen=True)
class Speaker:
    tier: Tier
    id: str = ""
    """The Person's entity id. The operator and anonymous callers have none."""
    name: str | None = None
    """What the request called them, whether or not the store knows the name."""

    @property
    def is_staff(self) -> bool:
        return self.tier >= Tier.AGENT

    @property
    def audience(self) -> Audience:
        """The view that this speaker reads."""
        if self.is_staff:
            return STAFF._replace(believer=self.id)
        return believed_by(self.id) if self.id else PUBLIC

    def require(self, tier: Tier, deed: str) -> None:
        """Refuse `deed`, such as "write axioms", to a speaker below `tier`."""
        if self.tier < tier:
            who = {Tier.USER: "a known speaker", Tier.AGENT: "an admin or agent"}
            detail = f"Only {who.get(tier, 'an admin')} may {deed}."
            if not self.id:
                unknown = f"No Person has the speaker_id or id {self.name!r}."
                detail += f" {unknown if self.name else NAME_A_SPEAKER}"
            raise Forbidden("forbidden", detail)
