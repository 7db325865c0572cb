"""Judge an action so that no rule ends up broken, whichever of the held calls work or fail."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from doxa.errors import Conflict
from doxa.features.actions.holds import ledger
from doxa.features.actions.holds.attempts import Proposal, attempting
from doxa.features.actions.holds.footprints import (
    Footprint,
    lookups_altered_by,
    watching,
    written_by,
)
from doxa.features.actions.holds.futures import CALL_CONFLICT, Futures, Refusal
from doxa.features.actions.holds.ledger import Ledger
from doxa.features.actions.judging import Judgement, Purpose, judge
from doxa.features.actions.results import VERDICT
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft

COUNTS_HELD = "This counts calls that are still under way. If one of them fails, try again."


@dataclass(frozen=True)
class Weighed:
    judgement: Judgement
    held: list[str] = field(default_factory=list)
    """The holds that it was judged beside."""
    footprints: dict[str, Footprint] = field(default_factory=dict)
    """Its own, and those of the holds that reach further now that it is there."""
    rests_on_held: bool = False
    """Whether it is refused only on account of them."""


def weigh(draft: Draft, text: str, id: str, purpose: Purpose) -> Weighed:
    """As `judge` does, it leaves the effect of an action that conforms in the draft."""
    holds = Ledger.of(draft.log)
    if not holds.footprints and purpose is not Purpose.HOLD:
        return Weighed(judge(draft, text, id, purpose))
    new = Proposal(id, text, draft.speaker, draft.now)
    with watching(draft.replica) as asked:
        judgement = judge(draft, text, id, purpose)
    in_shadow = purpose is Purpose.HOLD and judgement.is_in_shadow(draft.settings)
    if not judgement.effect:
        return Weighed(judgement, [], {id: _traced(draft, new)} if in_shadow else {})
    footprints = {id: Footprint.of(draft, asked, judgement.effect)}
    if not holds.related_to(footprints.values()):
        return Weighed(judgement, [], footprints)

    draft.undo(keep_clone=True)
    futures, held = Futures(draft.replica, new), list[str]()
    futures.footprints.update(footprints)
    weighed = Weighed(judgement)
    try:
        # In the states that are tried, an action may reach further, and so meet more holds.
        while len(related := holds.related_to(futures.footprints.values())) > len(held):
            held = sorted(related)
            futures.explore(proposals(draft, held))
        if purpose is Purpose.COMMIT:
            judgement = judge(draft, text, id, purpose)
        weighed = Weighed(_with_approvals(judgement, futures))
    except Refusal as refusal:
        weighed = Weighed(replace(refusal.judgement, effect=None), rests_on_held=True)
    except Conflict as conflict:
        if not (in_shadow and conflict.code == CALL_CONFLICT):
            raise
        judgement.warnings.append(f"Out of shadow, this would have had to wait. {conflict}")
    grown = {
        key: old | footprint
        for key, footprint in futures.footprints.items()
        if not (old := holds.footprints.get(key, Footprint())).covers(footprint)
    }
    return replace(weighed, held=held, footprints=grown)


def weigh_again(draft: Draft, text: str, id: str, purpose: Purpose, held: Iterable[str]) -> Weighed:
    """Beside the calls that were held when it was first judged. The draft is left empty."""
    judgement = judge(draft, text, id, purpose)
    draft.undo(keep_clone=True)
    futures = Futures(draft.replica, Proposal(id, text, draft.speaker, draft.now))
    try:
        if judgement.effect and (others := proposals(draft, held)):
            futures.explore(others)
    except Refusal as refusal:
        return Weighed(refusal.judgement, rests_on_held=True)
    except Conflict as conflict:
        judgement.warnings.append(conflict.detail)
    return Weighed(_with_approvals(judgement, futures))


def retrace(draft: Draft) -> None:
    """A held call may read and write something else, once what it reads has changed."""
    if not (draft.change or draft.is_large) or not (holds := Ledger.of(draft.log)).footprints:
        return
    if draft.changes_ontology or draft.is_large:
        touched = set(holds.footprints)
    else:
        touched = holds.reading(lookups_altered_by(written_by(draft)))
    changed = ledger.changed_in(draft)
    for call in proposals(draft, touched):
        old = changed.get(call.id, holds.footprints[call.id])
        if old and not old.covers(footprint := _traced(draft, call)):
            ledger.keep_hold(draft, call.id, old | footprint)


def proposals(reading: Reading, ids: Iterable[str]) -> list[Proposal]:
    """In the order in which they were held."""
    verdicts = filter(None, (reading.log.record(VERDICT, id) for id in ids))
    return [Proposal.of(verdict) for verdict in sorted(verdicts, key=lambda v: v.time)]


def _traced(draft: Draft, call: Proposal) -> Footprint:
    with attempting(draft.replica, call, judged=True) as attempt:
        return attempt.footprint


def _with_approvals(judgement: Judgement, futures: Futures) -> Judgement:
    return replace(judgement, approval_for=judgement.approval_for or futures.approval_for)
