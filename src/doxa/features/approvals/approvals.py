"""The queue of approvals, and the decision on each."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

from doxa.access.speakers import Scope, Speaker, Tier
from doxa.errors import Conflict, Forbidden, NotFound
from doxa.features.actions.audit import described, find
from doxa.features.actions.judging import Purpose
from doxa.features.actions.results import VERDICT, StoredVerdict, Verdict
from doxa.features.actions.submitting import patiently
from doxa.features.actions.verdicts import APPROVAL, DECISION, Decided, decide
from doxa.features.approvals.results import Approval, Declined
from doxa.features.calls import results as calls
from doxa.features.calls.holding import for_calls, own_call, take_verdict
from doxa.features.calls.records import Call
from doxa.features.runs.runs import require_going
from doxa.rdf.vocabulary import ENTITY, MEM, RDF
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import always_current, needs
from doxa.txn.session import Session


@always_current
def waiting(reading: Reading, limit: int, offset: int) -> list[StoredVerdict]:
    reading.speaker.require(Tier.ADMIN, "list approvals")
    queue = reading.log.records(APPROVAL, limit=limit, offset=offset)
    records = (reading.log.record(VERDICT, approval.key) for approval in queue)
    return [described(record) for record in records if record]


@always_current
@needs(Scope.READ, Scope.PROPOSE, Scope.CALL)
def state(reading: Reading, id: str) -> Approval:
    """For the proposer too, who wants to know what became of it."""
    asked = _asking_verdict(reading, id)
    decision = reading.log.record(DECISION, id)
    outcome = decision and decision.body | {"decided_by": decision.speaker or None}
    return cast(Approval, {**described(asked), **(outcome or {"status": "waiting"})})


def settle(
    session: Session, id: str, approve: bool, reason: str | None = None
) -> Verdict | Declined:
    """An admin's answer. An approved action is judged again, as its proposer is today."""
    return patiently(session, lambda: session.write(_settle, id, approve, reason))


def confirm(session: Session, id: str, approve: bool, reason: str | None = None) -> calls.Call:
    """The answer of the person behind a call's own speaker."""
    return patiently(session, lambda: for_calls(session).write(_confirm, id, approve, reason))


def _settle(draft: Draft, id: str, approve: bool, reason: str | None) -> Verdict | Declined:
    draft.speaker.require(Tier.ADMIN, "approve or decline an action")
    asked = _asking_verdict(draft, id)
    call = Call.find(draft, id) if asked.body.get("call") else None
    verdict = _decide(draft, asked, call, approve, reason)
    if not verdict:
        declined: Declined = {"id": id, "status": "declined", "committed": False}
        return declined | {"reason": reason} if reason else declined
    return call.as_json(draft) if call else verdict


@needs(Scope.CALL)
def _confirm(draft: Draft, id: str, approve: bool, reason: str | None) -> calls.Call:
    if not (call := own_call(draft, id)).tool:
        draft.speaker.require(Tier.ADMIN, "approve the call of a class that has no tool")
    _decide(draft, _asking_verdict(draft, id), call, approve, reason)
    return call.as_json(draft)


def _decide(
    draft: Draft, asked: Record, call: Call | None, approve: bool, reason: str | None
) -> Verdict | None:
    if earlier := draft.log.record(DECISION, asked.key):
        raise _already_decided(earlier)
    decided = _as_proposer(draft, asked, call) if approve else None
    if verdict := decided and decided.verdict:
        _require_seen(verdict, asked.body["verdict"])
    decision = {
        "status": "approved" if approve else "declined",
        "committed": bool(verdict and verdict["committed"]),
        "verdict": verdict and verdict["id"],
    }
    draft.keep(Record(DECISION, asked.key, decision | ({"reason": reason} if reason else {})))
    draft.keep(Record(APPROVAL, asked.key, None))
    if call and decided:
        take_verdict(draft, call, decided)
    elif call:
        call.reason = reason
        call.become(draft, "declined")
    return verdict or None


def _already_decided(decision: Record) -> Conflict:
    """One that was approved may have gone ahead, so to propose it again could do it twice."""
    status, verdict = decision.body["status"], decision.body["verdict"]
    remedy = f"See its verdict, {verdict}." if verdict else "To ask again, propose the action anew."
    detail = f"The approval {decision.key} was {status} at {decision.time}. {remedy}"
    return Conflict("already-decided", detail, status=status)


def _require_seen(verdict: Verdict, asked: Verdict) -> None:
    """A person approves the reasons that they were shown."""
    shown = {result["shape"] for result in asked.get("approval_for", ())}
    if new := [r["message"] for r in verdict.get("approval_for", ()) if r["shape"] not in shown]:
        raise Conflict(
            "approval-outdated",
            f"This now needs approval for another reason too. {new[0]} Decline it, and have it "
            "proposed again.",
        )


def _asking_verdict(reading: Reading, id: str) -> Record:
    with suppress(NotFound):
        if "approval" in (record := find(reading, id)).body["verdict"]:
            return record
    raise NotFound("unknown-approval", f"There is no approval {id}. See /approvals.")


def _as_proposer(draft: Draft, asked: Record, call: Call | None) -> Decided:
    approver, run = draft.speaker.id, asked.body.get("run")
    try:
        with draft.acting_for(replace(_proposer(draft, asked.speaker), run=run)):
            draft.speaker.require(Tier.USER, "commit an action")
            if call and run:
                require_going(run, draft.unrestricted)
            purpose = Purpose.HOLD if call else Purpose.COMMIT
            return decide(draft, asked.body["action"], purpose, approver)
    except Forbidden:
        raise Conflict(
            "proposer-gone",
            f"{asked.speaker}, who proposed this action, may no longer commit it. Decline it.",
        ) from None


def _proposer(draft: Draft, id: str) -> Speaker:
    if not id:
        return Speaker(Tier.ADMIN)
    if not any(draft.unrestricted.asserted(ENTITY[id], RDF.type, MEM.Person)):
        return Speaker(Tier.ANONYMOUS)
    return draft.people.speaker(id)
