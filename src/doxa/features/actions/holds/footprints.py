"""What an action reads and writes, so that two can be told to have nothing to do with each other.

A footprint leaves out the literals that vary with the data, so it outlasts a change of balance.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Self

from doxa.access.audiences import STAFF
from doxa.rdf.terms import Lookup, Term, Triple, canonical, is_literal
from doxa.store.views.replica import Replica
from doxa.store.views.running_totals import MEMBER
from doxa.txn.draft import Draft

SOME = "some"
"""As the object of a write, any value."""


@dataclass(frozen=True)
class Footprint:
    reads: frozenset[Lookup] = frozenset()
    writes: frozenset[Triple] = frozenset()
    """With inferences. Those about `MEMBER` say what else is true of a node that is written."""

    @classmethod
    def of(cls, draft: Draft, asked: Iterable[Lookup], own: Collection[Term] = ()) -> Self:
        """`own` are the nodes that are new with the draft."""
        reads = {
            (s, p, None if s != MEMBER and s and o and is_literal(o) else o) for s, p, o in asked
        }
        reads |= {(s, p, SOME) for s, p, o in reads if p and o}
        return cls(frozenset(reads), frozenset(written_by(draft, own)))

    @classmethod
    def from_json(cls, body: Any) -> Self:
        return cls(frozenset(map(tuple, body["reads"])), frozenset(map(tuple, body["writes"])))

    def as_json(self) -> dict[str, Any]:
        return {"reads": list(self.reads), "writes": list(self.writes)}

    def __or__(self, other: "Footprint") -> "Footprint":
        return Footprint(self.reads | other.reads, self.writes | other.writes)

    @cached_property
    def altered(self) -> frozenset[Lookup]:
        """The lookups that its writes may give another answer."""
        return frozenset(lookups_altered_by(self.writes))

    def reads_value(self, s: Term, p: Term) -> bool:
        """Whether it depends on the value of this subject and predicate, and not only on there
        being such a subject."""
        return any(read[0] in (s, None, MEMBER) and read[1] == p for read in self.reads)


@contextmanager
def watching(replica: Replica) -> Iterator[set[Lookup]]:
    """What a child works out once and keeps is no part of any action, so it is done first."""
    _ = replica.program, replica.view(STAFF)
    with replica.index.watching() as asked:
        yield asked


def written_by(draft: Draft, own: Collection[Term] = ()) -> set[Triple]:
    nets = [*draft.layers.values(), *draft.views.values()]
    changed = {triple for net in nets for triple in (*net.gained, *net.lost)}
    changed |= {quad[:3] for quad in (*draft.change.added, *draft.change.removed)}
    writes = {
        (s, p, SOME if s not in own and is_literal(o) else canonical(o)) for s, p, o in changed
    }
    slots = {(s, p) for s, p, _ in writes}
    for node in {s for s, _ in slots}.difference(own):
        others = draft.replica.index.quads(node, None, None)
        writes.update((MEMBER, p, o) for s, p, o, _ in others if (s, p) not in slots or o[0] != '"')
    return writes


def lookups_altered_by(writes: Iterable[Triple]) -> Iterator[Lookup]:
    for s, p, o in writes:
        yield MEMBER, p, o
        if s != MEMBER:
            yield from product((s, None), (p, None), (o, None))
