"""The first step of a call: it is judged, and then held, refused or left to wait for approval."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from doxa.access.speakers import Scope, Tier
from doxa.errors import Conflict, Forbidden, Invalid
from doxa.features.actions.judging import Purpose
from doxa.features.actions.submitting import Proposed, as_text, patiently
from doxa.features.actions.verdicts import APPROVAL, DECISION, Decided, decide
from doxa.features.calls import listing, results
from doxa.features.calls.records import Call
from doxa.features.runs import runs
from doxa.rdf.json_text import to_json
from doxa.rdf.terms import text_of
from doxa.rdf.vocabulary import TOOL
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import needs
from doxa.txn.session import Session, fingerprint_of

_A_CENTURY = 3.2e9


def call_tool(
    session: Session, tool: str, arguments: Mapping[str, Any], run: str | None = None
) -> results.Call:
    """The empty context keeps `id` and `type` plain arguments, as the tool will read them."""
    if keywords := [key for key in arguments if key.startswith("@")]:
        raise Invalid("bad-arguments", f"Leave out {keywords[0]}. Give only the tool's arguments.")
    action = {"@context": {}, "@type": text_of(TOOL[quote(tool, safe="")]), **arguments}
    return call_action(session, to_json(action), run, tool)


def call_action(
    session: Session, action: Proposed, run: str | None = None, tool: str | None = None
) -> results.Call:
    session, text = for_calls(session), as_text(action, session.settings)
    if session.idempotency_key is not None and not session.fingerprint:  # From Python.
        session = replace(session, fingerprint=fingerprint_of(["call", text, run]))
    call = patiently(session, lambda: session.write(_hold, text, tool, run))
    # A repeat is told how the call stands now, or it might run the tool a second time.
    return call if session.idempotency_key is None else session.read(listing.one, call["call"])


def for_calls(session: Session) -> Session:
    """A run's token can settle its calls even after the run has stopped."""
    return replace(session, precondition=_no_more) if session.caller.run else session


def _no_more(reading: Reading) -> None:
    """Each job keeps a run's token to its own calls."""


@needs(Scope.CALL)
def _hold(draft: Draft, text: str, tool: str | None, run: str | None) -> results.Call:
    speaker = draft.speaker
    speaker.require(Tier.USER, "make a call")
    if speaker.run and run not in (None, speaker.run):
        raise Forbidden("run-token", f"This token is good only for the run {speaker.run}.")
    if run := run or speaker.run:
        runs.require_going(run, draft)
    with draft.acting_for(replace(speaker, run=run)):
        decided = decide(draft, text, Purpose.HOLD)
    call = Call(decided.verdict["id"], speaker.id, run, tool, bool(speaker.run))
    take_verdict(draft, call, decided)
    return call.as_json(draft)


def take_verdict(draft: Draft, call: Call, decided: Decided) -> None:
    call.verdict = decided.verdict["id"]
    if kind := decided.kind:
        call.kind, call.lookup = kind.term, kind.is_lookup
        call.tool = call.tool or next(iter(kind.tools), None)
        call.shadow = draft.settings.is_in_shadow(kind.pack)
    if decided.goes_ahead:
        seconds = min(draft.settings.hold_timeout, _A_CENTURY)
        call.expires = timestamp(draft.now + timedelta(seconds=seconds))
        call.become(draft, "held")
    else:
        call.become(draft, "waiting" if "approval" in decided.verdict else "refused")


@needs(Scope.CALL)
def withdraw(draft: Draft, id: str) -> results.Call:
    call = own_call(draft, id)
    if call.status == "waiting":
        decision = {"status": "withdrawn", "committed": False, "verdict": None}
        draft.keep(Record(DECISION, id, decision))
        draft.keep(Record(APPROVAL, id, None))
        call.become(draft, "withdrawn")
    elif call.status != "withdrawn":
        raise Conflict(
            "not-waiting",
            f"The call {id} is {call.status}, and only one that waits can be withdrawn. "
            "Settle one that is held as done or failed.",
            status=call.status,
        )
    return call.as_json(draft)


def own_call(draft: Draft, id: str) -> Call:
    """A call whose outcome the speaker may report."""
    call, speaker = Call.find(draft, id), draft.speaker
    if speaker.id != call.speaker:
        speaker.require(Tier.ADMIN, "settle another speaker's call")
    if speaker.run and not call.by_run_token:
        raise Forbidden("run-token", "A run's token settles only the calls that were made with it.")
    speaker.permit(Scope.CALL, call.kind)
    return call
