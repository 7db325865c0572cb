"""Who may see a fact.

An audience labels a fact, and names the view of those readers and the layer that view adds to its
parent's:

    public ─ family ─┬─ user:ann ─ Ann's beliefs, while she is a user
                     └─ staff ──── Ann's beliefs, while she is an admin or agent

Beliefs are laid out on both branches, so a change of tier moves no data.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias


class Audience(NamedTuple):
    circle: str
    """`public`, `family`, `user:{id}` or `staff`."""
    believer: str = ""
    """The one speaker who sees the fact, if it rests on their beliefs."""

    def sees(self, other: "Audience") -> bool:
        """Whether this audience's view holds the facts of the other."""
        return meet(self, other) == self

    @property
    def shared(self) -> "Audience":
        return Audience(self.circle)

    @property
    def parent(self) -> "Audience | None":
        if self.believer:
            return self.shared
        return {"public": None, "family": PUBLIC}.get(self.circle, FAMILY)

    @property
    def lineage(self) -> tuple["Audience", ...]:
        """The layers of this audience's view, from `public` down."""
        return (*parent.lineage, self) if (parent := self.parent) else (self,)


Audiences: TypeAlias = frozenset[Audience]

PUBLIC = Audience("public")
FAMILY = Audience("family")
STAFF = Audience("staff")

EVERYONE: Audiences = frozenset([PUBLIC])

VISIBILITIES = ("public", "family", "private")
"""How a writer names an audience, from the widest."""


def private_to(speaker: str) -> Audience:
    return Audience(f"user:{speaker}")


def believed_by(speaker: str) -> Audience:
    return Audience(f"user:{speaker}", speaker)


@lru_cache(maxsize=65536)
def meet(a: Audience, b: Audience) -> Audience | None:
    """Those who see both. Nobody sees two speakers' beliefs."""
    if a.believer and b.believer and a.believer != b.believer:
        return None
    circles = {a.circle, b.circle} - {"public"} or {"public"}
    circles = circles - {"family"} or {"family"}
    return Audience(circles.pop() if len(circles) == 1 else "staff", a.believer or b.believer)


def widest(audiences: Iterable[Audience]) -> Audiences:
    """Leave out each audience that would see the fact anyway, through a wider one."""
    candidates = frozenset(audiences)
    if len(candidates) < 2:
        return candidates
    has_user = any(a.circle.startswith("user:") and not a.believer for a in candidates)

    def is_covered(a: Audience) -> bool:
        if a.circle == "staff" and (has_user or believed_by(a.believer) in candidates):
            return True
        return not candidates.isdisjoint(a.lineage[:-1])

    return frozenset(a for a in candidates if not is_covered(a))


def meet_all(premises: Iterable[Audiences]) -> Audiences:
    """Those who see every premise, given the audiences of each."""
    result = EVERYONE
    for audiences in premises:
        if audiences != EVERYONE:
            result = widest(both for a in result for b in audiences if (both := meet(a, b)))
    return result


def sees_any(reader: Audience, audiences: Audiences) -> bool:
    return reader in audiences or any(map(reader.sees, audiences))


def layers_holding(audiences: Audiences) -> Audiences:
    """The layers that hold a fact of these widest audiences, so that every view has it once."""
    if audiences == EVERYONE:
        return audiences
    staff = {Audience("staff", a.believer) for a in audiences if a.circle.startswith("user:")}
    if any(not a.believer for a in audiences):
        staff &= {STAFF}
    return audiences | staff
