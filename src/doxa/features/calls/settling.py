"""The last step of a call: its tool has worked or failed, and what was held is let go."""

from typing import Any

from doxa.access.speakers import Scope
from doxa.errors import Conflict, DoxaError
from doxa.features.actions.holds.attempts import Proposal
from doxa.features.actions.holds.ledger import release
from doxa.features.actions.judging import effect_of
from doxa.features.calls import results
from doxa.features.calls.holding import own_call
from doxa.features.calls.records import OPEN, Call
from doxa.features.calls.results import Status
from doxa.features.calls.returns import Slot, ToolResult
from doxa.rdf.json_text import to_json
from doxa.rdf.terms import text_of
from doxa.txn import pipeline
from doxa.txn.draft import Draft
from doxa.txn.jobs import needs


@needs(Scope.CALL)
def done(draft: Draft, id: str, result: Any) -> results.Call:
    """The action is not judged again, since it has happened. But the data must keep its shapes."""
    if not _is_open(call := own_call(draft, id), "done"):
        return call.as_json(draft)
    call.result = call.result if result is None else to_json(result)
    try:
        written = _carry_out(draft, call, result)
    except DoxaError as refusal:
        if refusal.status >= 500:
            raise
        draft.undo()
        call.error = f"The tool worked, but that could not be stored. {refusal.detail}"
        call.become(draft, "unknown")
    else:
        call.error = None
        release(draft, call.verdict)
        call.become(draft, "done", {"wrote": sorted(written)})
    return call.as_json(draft)


@needs(Scope.CALL)
def failed(draft: Draft, id: str, error: str | None) -> results.Call:
    if _is_open(call := own_call(draft, id), "failed"):
        call.error = error
        release(draft, call.verdict)
        call.become(draft, "failed")
    return call.as_json(draft)


def _is_open(call: Call, outcome: Status) -> bool:
    """False if it has been settled that way already."""
    if call.status in ("done", "failed") and call.status != outcome:
        detail = f"The call {call.id} was settled as {call.status} at {call.history[-1]['time']}."
        raise Conflict("already-settled", detail, status=call.status)
    if call.status not in (outcome, *OPEN):
        detail = f"The call {call.id} is {call.status}, so its tool should not have run."
        raise Conflict("not-held", detail, status=call.status)
    return call.status != outcome


def _carry_out(draft: Draft, call: Call, given: Any) -> set[Slot]:
    """By the clock that it was judged by, so that it counts on the day that had room for it.
    Returns what its effect changed."""
    proposal = Proposal.of(call.stored_verdict(draft))
    with draft.acting_for(proposal.speaker, proposal.now):
        effect = effect_of(draft, proposal.text, proposal.id)
        result = ToolResult(draft, effect, given)
        effect.apply(result.for_effect())
        quads = *draft.change.added, *draft.change.removed
        written = {(s, p) for s, p, _, _ in quads if s not in effect.own}
        warnings = result.store(call, written)
        pipeline.judge(draft)
    call.warnings, call.action_id = [*warnings, *draft.warnings], text_of(effect.node)
    return written
