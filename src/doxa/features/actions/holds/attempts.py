"""Try an action on a child's clone, as its own speaker at its own time, and take it back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from urllib.parse import quote

from doxa.access.speakers import Speaker, Tier
from doxa.errors import DoxaError
from doxa.features.actions.effects import Effect
from doxa.features.actions.holds.amounts import Amounts
from doxa.features.actions.holds.footprints import Footprint, watching
from doxa.features.actions.judging import Judgement, effect_of, judge
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import TOOL
from doxa.store.log.commits import Change, Record
from doxa.store.views.replica import Replica
from doxa.txn.draft import Draft
from doxa.txn.rehearsal import trial

_OF_A_TOOL = re.compile(rf'^{{"@context":{{}},"@type":"{TOOL}[^"?]*')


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
        text = body["action"]
        if kind := body.get("class"):  # A pack may since have renamed the tool.
            text = _OF_A_TOOL.sub(lambda start: f"{start[0]}?{quote(kind, safe='')}", text)
        return cls(verdict.key, text, speaker, now)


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
        return Amounts.of(self.effect, self.change) if self.effect else None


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
                    forced.foresee()
                    effect = forced
        change = replace(draft.change)
        yield Attempt(judgement, effect, change, Footprint.of(draft, asked, effect))


@contextmanager
def _unless_refused(draft: Draft) -> Iterator[None]:
    try:
        yield
    except DoxaError as refusal:
        if refusal.status >= 500:
            raise
        draft.undo()
