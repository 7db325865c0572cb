"""Try an action on a child's clone, as its own speaker at its own time, and take it back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Self, TypeAlias

from doxa.access.speakers import Speaker, Tier
from doxa.errors import DoxaError
from doxa.features.actions.effects import Effect
from doxa.features.actions.holds.footprints import SOME, Footprint, watching
from doxa.features.actions.judging import Judgement, effect_of, judge
from doxa.rdf.terms import Lookup, Term, is_literal
from doxa.rdf.values import Number, value_of
from doxa.rdf.values.numbers import EXACT
from doxa.rdf.vocabulary import RDF
from doxa.store.log.commits import Change, Record
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft
from doxa.txn.rehearsal import trial

Amounts: TypeAlias = dict[tuple[Term, Term], Decimal]
"""How far an action moves each number: a node's, or the count or a sum of its class's records."""


@dataclass(frozen=True)
class Proposal:
    id: str
    """That of its verdict."""
    text: str
    speaker: Speaker
    now: datetime

    @classmethod
    def of(cls, verdict: Record) -> Self:
        body = verdict.body
        speaker = Speaker(Tier[body["tier"].upper()], verdict.speaker, run=body.get("run"))
        now = datetime.fromisoformat(body["verdict"]["pins"]["clock"])
        return cls(verdict.key, body["action"], speaker, now)


@dataclass(frozen=True)
class Attempt:
    judgement: Judgement | None
    """None if it was not asked for, or if the action can no longer be read."""
    effect: Effect | None
    change: Change
    footprint: Footprint

    @property
    def broken(self) -> set[Term]:
        """The shapes that refused it."""
        return {v.shape for v in self.judgement.report.violations} if self.judgement else set()

    @property
    def amounts(self) -> Amounts | None:
        """None unless all that it does is to add a record and to move numbers."""
        if not (effect := self.effect):
            return {}
        moved = defaultdict[tuple[Term, Term], Decimal](Decimal)
        moved[effect.kind.term, RDF.type] += 1
        values = defaultdict[tuple[Term, Term], list[int]](list)
        for sign, quads in (1, self.change.added), (-1, self.change.removed):
            for s, p, o, _ in quads:
                slot = (effect.kind.term, p) if s in effect.own else (s, p)
                match value_of(o) if is_literal(o) else None:
                    case Number(_, Decimal() as amount):
                        moved[slot] = EXACT.fma(amount, sign, moved[slot])
                        values[s, p].append(sign)
                    case _ if effect.own.isdisjoint((s, o)):
                        return None
        is_replaced = (s in effect.own or signs == [1, -1] for (s, _), signs in values.items())
        return moved if all(is_replaced) else None


@contextmanager
def attempting(replica: Replica, proposal: Proposal, judged: bool) -> Iterator[Attempt]:
    """Its effect stands meanwhile, whatever the verdict: a call that is held may go ahead."""
    with trial(replica, proposal.speaker, proposal.now) as draft:
        judgement = effect = None
        with watching(replica) as asked:
            with _unless_refused(draft):
                judgement = judge(draft, proposal.text, proposal.id) if judged else None
            if not (effect := judgement and judgement.effect):
                with _unless_refused(draft):
                    forced = effect_of(draft, proposal.text, proposal.id)
                    forced.apply()
                    effect = forced
        change = replace(draft.change)
        yield Attempt(judgement, effect, change, footprint_of(draft, asked, effect))


def footprint_of(draft: Draft, asked: set[Lookup], effect: Effect | None) -> Footprint:
    if not effect:
        return Footprint.of(draft, asked)
    awaited = frozenset((s, p, SOME) for s, p in effect.awaited)
    return Footprint.of(draft, asked, effect.own) | Footprint(writes=awaited)


@contextmanager
def _unless_refused(draft: Draft) -> Iterator[None]:
    try:
        yield
    except DoxaError as refusal:
        if refusal.status >= 500:
            raise
        draft.undo()
