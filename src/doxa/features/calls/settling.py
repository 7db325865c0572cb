"""The last step of a call: its tool has worked or failed, and what was held is let go."""

from typing import Any

from doxa.access.speakers import Scope, Tier
from doxa.errors import Conflict, DoxaError
from doxa.features.actions.holds.attempts import Proposal
from doxa.features.actions.holds.ledger import release
from doxa.features.actions.judging import effect_of
from doxa.features.calls import results
from doxa.features.calls.holding import own_call
from doxa.features.calls.records import OPEN, Call
from doxa.features.calls.results import Status
from doxa.features.calls.returns import Slot, ToolResult, slots_in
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
        call.become(draft, "done", written)
    return call.as_json(draft)


def done_without_effect(draft: Draft, id: str) -> results.Call:
    """For a tool that worked, where the data could not take its effect or has it already."""
    draft.speaker.require(Tier.ADMIN, "settle a call without its effect")
    if _is_open(call := own_call(draft, id), "done"):
        call.error, call.warnings = None, ["It was settled without its effect or its result."]
        release(draft, call.verdict)
        call.become(draft, "done")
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


def _carry_out(draft: Draft, call: Call, given: Any) -> dict[str, list[Slot]]:
    """By the clock that it was judged by, so that it counts on the day that had room for it.
    Returns what its effect worked out, and all that it changed."""
    proposal = Proposal.of(call.stored_verdict(draft))
    with draft.acting_for(proposal.speaker, proposal.now):
        effect = effect_of(draft, proposal.text, proposal.id)
        result = ToolResult(draft, effect, call, given)
        effect.apply(result.for_effect())
        counted = slots_in(draft.change, effect)
        warnings = result.store(counted)
        pipeline.judge(draft)
    call.warnings, call.action_id = [*warnings, *draft.warnings], text_of(effect.node)
    changed = counted if call.lookup else slots_in(draft.change, effect)
    return {"counted": sorted(counted), "changed": sorted(changed)}
