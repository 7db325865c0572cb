"""What an action reads and writes, so that two can be told to have nothing to do with each other.

A read is a lookup, and a write a triple. They meet if the one matches the other. Three words stand
where terms would:

    (MEMBER, p, o)   read: a sum over the nodes that match. Written: such a node is changed.
    (MARK, p, o)     read: a sum also asks this of its nodes. No write meets it.
    (s, p, SOME)     a value that varies with the data, so that a new balance outdates nothing.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import Any, Self

from doxa.features.actions.effects import Effect
from doxa.rdf.terms import Lookup, Term, Triple, canonical, is_literal, is_typed
from doxa.store.views.replica import Replica
from doxa.store.views.running_totals import MARK, MEMBER
from doxa.txn.draft import Draft

SOME = "some"


@dataclass(frozen=True)
class Footprint:
    reads: frozenset[Lookup] = frozenset()
    writes: frozenset[Triple] = frozenset()
    """With inferences."""
    awaited: frozenset[tuple[Term, Term]] = frozenset()
    """Each subject and predicate whose value only a tool's result will tell."""

    @classmethod
    def of(cls, draft: Draft, asked: Iterable[Lookup], effect: Effect | None) -> Self:
        reads = frozenset(read for lookup in asked for read in _as_read(*lookup))
        if not effect:
            return cls(reads)
        writes = written_by(draft, effect.own, effect.constants)
        awaited = set(effect.awaited)
        # Where no rule counts the call itself, only what it returns can tell the next one of it.
        altered = (read for read in lookups_altered_by(writes) if effect.own.isdisjoint(read))
        if effect.kind.effect is None and reads.isdisjoint(altered):
            awaited |= effect.returned_slots
        return cls(
            reads, frozenset(writes | {(s, p, SOME) for s, p in awaited}), frozenset(awaited)
        )

    @classmethod
    def from_json(cls, body: Any) -> Self:
        return cls(*(frozenset(map(tuple, body[part.name])) for part in fields(cls)))

    def as_json(self) -> dict[str, Any]:
        return {part.name: list(getattr(self, part.name)) for part in fields(self)}

    def __or__(self, other: "Footprint") -> "Footprint":
        parts = self.reads | other.reads, self.writes | other.writes, self.awaited | other.awaited
        return Footprint(*parts)

    def covers(self, other: "Footprint") -> bool:
        return self.reads >= other.reads and self.writes >= other.writes

    @cached_property
    def altered(self) -> frozenset[Lookup]:
        """The lookups that its writes may give another answer."""
        return frozenset(lookups_altered_by(self.writes))

    def sees(self, triples: Iterable[Triple]) -> bool:
        written = ((s, p, canonical(o)) for s, p, o in triples)
        return not self.reads.isdisjoint(lookups_altered_by(written))

    def asks_for(self, p: Term, o: Term) -> bool:
        """Whether it picks out nodes by this value."""
        return (p, o) in self._wanted

    def reads_value(self, s: Term, p: Term) -> bool:
        return any(read[0] in (s, None, MARK) and read[1] == p for read in self.reads)

    @cached_property
    def _wanted(self) -> set[tuple[Term | None, Term | None]]:
        return {(p, o) for _, p, o in self.reads}


@contextmanager
def watching(replica: Replica) -> Iterator[set[Lookup]]:
    """A child compiles its rules once. That is no part of any action, so it is done first."""
    _ = replica.program
    with replica.index.watching() as asked:
        yield asked


def written_by(
    draft: Draft, own: Collection[Term] = (), constants: Collection[Term] | None = None
) -> set[Triple]:
    """Given an action's `constants`, any other number or time on a node not its `own` is `SOME`."""

    def as_written(s: Term, p: Term, o: Term) -> Triple:
        o = canonical(o)
        varies = constants is not None and is_typed(o) and s not in own and o not in constants
        return s, p, SOME if varies else o

    nets = [*draft.layers.values(), *draft.views.values()]
    changed = {triple for net in nets for triple in (*net.gained, *net.lost)}
    changed |= {quad[:3] for quad in (*draft.change.added, *draft.change.removed)}
    writes = {as_written(*triple) for triple in changed}
    slots = {(s, p) for s, p, _ in writes}
    for node in {s for s, _ in slots}.difference(own):
        others = draft.replica.index.quads(node, None, None)
        writes.update(
            (MEMBER, p, o) for s, p, o, _ in others if (s, p) not in slots or not is_typed(o)
        )
    return writes


def lookups_altered_by(writes: Iterable[Triple]) -> Iterator[Lookup]:
    for s, p, o in writes:
        yield MEMBER, p, o
        if s != MEMBER:
            yield from product((s, None), (p, None), (o, None))


def _as_read(s: Term | None, p: Term | None, o: Term | None) -> Iterator[Lookup]:
    if s not in (None, MEMBER, MARK) and o and is_literal(o):
        yield s, p, None  # To ask whether a node has a value is to read its values.
    else:
        yield s, p, o
        if p and o:
            yield s, p, SOME
