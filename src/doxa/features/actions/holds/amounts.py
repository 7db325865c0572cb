"""Calls that only add their own record and move numbers, and which of them push the same way."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from typing import Self, TypeVar

from doxa.features.actions.effects import Effect
from doxa.features.actions.holds.footprints import Footprint
from doxa.rdf.terms import Term, Triple, canonical, datatype_of, is_literal
from doxa.rdf.values import Number, value_of
from doxa.rdf.values.numbers import EXACT
from doxa.rdf.vocabulary import RDF, XSD
from doxa.store.log.commits import Change

Call = TypeVar("Call", bound=Hashable)


@dataclass(frozen=True)
class Amounts:
    steps: Mapping[tuple[Term, Term], Decimal]
    """How far it moves the number of each subject and predicate."""
    record: frozenset[Triple]
    """What it says of its own nodes."""

    @classmethod
    def of(cls, effect: Effect, change: Change) -> Self | None:
        """None if it does anything else, except to note its time."""
        record = frozenset(q[:3] for q in change.added if not effect.own.isdisjoint(q[::2]))
        stamped = {(s, p) for s, p, o, _ in change.added if o in effect.stamps}
        before, after = (
            [
                (s, p, _number(o))
                for s, p, o, _ in quads
                if (s, p, o) not in record and (s, p) not in stamped
            ]
            for quads in (change.removed, change.added)
        )
        old = {(s, p): number for s, p, number in before if number is not None}
        new = {(s, p): number for s, p, number in after if number is not None}
        if old.keys() != new.keys() or not len(old) == len(before) == len(after):
            return None
        return cls({slot: EXACT.subtract(new[slot], old[slot]) for slot in old}, record)

    def directions(self) -> Iterator[Hashable]:
        """Up or down: each number, and the total of each predicate."""
        totals = defaultdict[Term, Decimal](Decimal)
        for (s, p), step in self.steps.items():
            totals[p] += step
            yield s, p, step > 0
        yield from ((p, total > 0) for p, total in totals.items() if total)

    def as_seen_by(self, reader: Footprint) -> frozenset[Hashable]:
        """Two records that look alike to an action push its rules the same way."""
        own, looks = {s for s, _, _ in self.record}, set[Hashable]()
        for s, p, o in self.record:
            if p == RDF.type or reader.asks_for(p, canonical(o)):
                looks.add((p, o))
            elif (number := _number(o)) is not None:
                looks.update([(p, number > 0)] if reader.reads_value(s, p) else ())
            elif not _is_a_time(o) and o not in own and (s, p, None) in reader.reads:
                looks.add((p, o))
        return frozenset(looks if reader.sees(self.record) else ())


def extremes(calls: Mapping[Call, Amounts], reader: Footprint) -> Iterator[tuple[Call, ...]]:
    """The sets of calls that take what a reader reads furthest in some direction."""
    pushing = defaultdict[Hashable, list[Call]](list)
    alike = defaultdict[Hashable, list[Call]](list)
    for call, amounts in calls.items():
        for direction in amounts.directions():
            pushing[direction].append(call)
        if looks := amounts.as_seen_by(reader):
            alike[looks].append(call)
    yield from map(tuple, pushing.values())
    # Nothing tells which kinds of record a rule adds and which it takes away.
    for size in range(len(alike)):
        for groups in combinations(alike.values(), size + 1):
            yield tuple(call for call in calls if any(call in group for group in groups))


def _number(term: Term) -> Decimal | None:
    match value_of(term) if is_literal(term) else None:
        case Number(_, Decimal() as amount):
            return amount
    return None


def _is_a_time(term: Term) -> bool:
    return is_literal(term) and datatype_of(term) == XSD.dateTime
