"""Actions that wait for an admin's yes."""

from contextlib import suppress
from typing import cast

from doxa.access.speakers import Speaker, Tier
from doxa.errors import Conflict, Forbidden, NotFound
from doxa.features.actions.audit import described, find
from doxa.features.actions.results import Approval, Declined, StoredVerdict, Verdict
from doxa.features.actions.verdicts import APPROVAL, VERDICT, decide
from doxa.rdf.vocabulary import ENTITY, MEM, RDF
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import always_current

DECISION = "decision"


@always_current
def waiting(reading: Reading, limit: int, offset: int) -> list[StoredVerdict]:
    reading.speaker.require(Tier.ADMIN, "list approvals")
    queue = reading.log.records(APPROVAL, limit=limit, offset=offset)
    records = (reading.log.record(VERDICT, approval.key) for approval in queue)
    return [described(record) for record in records if record]


@always_current
def state(reading: Reading, id: str) -> Approval:
    """For the proposer too, who wants to know what became of it."""
    asked = _asking_verdict(reading, id)
    decision = reading.log.record(DECISION, id)
    outcome = decision and decision.body | {"decided_by": decision.speaker or None}
    return cast(Approval, {**described(asked), **(outcome or {"status": "waiting"})})


@always_current
def outcome(reading: Reading, asked: Verdict) -> Verdict:
    """What a retry is told of a proposal that was waiting when it was first answered."""
    if not (decision := reading.log.record(DECISION, asked["id"])):
        return asked
    if not (final := decision.body["verdict"]):
        raise Conflict(
            "approval-declined",
            f"The approval {asked['id']} was declined at {decision.time}, and nothing was "
            "committed. To ask again, use a new Idempotency-Key.",
            committed=False,
        )
    return cast(Verdict, find(reading, final).body["verdict"])


def settle(draft: Draft, id: str, approve: bool) -> Verdict | Declined:
    """An approved action is judged again, and committed, as its proposer is today."""
    draft.speaker.require(Tier.ADMIN, "approve or decline an action")
    asked = _asking_verdict(draft, id)
    if earlier := draft.log.record(DECISION, id):
        raise Conflict(
            "already-decided",
            f"The approval {id} was {earlier.body['status']} at {earlier.time}. "
            "Propose the action again.",
        )
    answer: Verdict | Declined = {"id": id, "status": "declined", "committed": False}
    if approve:
        answer = _commit_as_proposer(draft, asked)
    status = "approved" if approve else "declined"
    decision = {"status": status, "committed": answer["committed"]}
    draft.keep(Record(DECISION, id, decision | {"verdict": answer["id"] if approve else None}))
    draft.keep(Record(APPROVAL, id, None))
    return answer


def _asking_verdict(reading: Reading, id: str) -> Record:
    with suppress(NotFound):
        if "approval" in (record := find(reading, id)).body["verdict"]:
            return record
    raise NotFound("unknown-approval", f"There is no approval {id}. See /approvals.")


def _commit_as_proposer(draft: Draft, asked: Record) -> Verdict:
    admin = draft.speaker
    draft.speaker, draft.author = _proposer(draft, asked.speaker), asked.speaker
    try:
        draft.speaker.require(Tier.USER, "commit an action")
        return decide(draft, asked.body["action"], to_commit=True, approver=admin.id)
    except Forbidden:
        raise Conflict(
            "proposer-gone",
            f"{asked.speaker}, who proposed this action, may no longer commit it. Decline it.",
        ) from None
    finally:
        draft.speaker = admin


def _proposer(draft: Draft, id: str) -> Speaker:
    if not id:
        return Speaker(Tier.ADMIN)
    if not any(draft.asserted(ENTITY[id], RDF.type, MEM.Person)):
        return Speaker(Tier.ANONYMOUS)
    return draft.people.speaker(id)
