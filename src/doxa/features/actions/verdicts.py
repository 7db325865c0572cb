"""Judge, commit and record in one step. A verdict's record is a stored format."""

import hashlib
import json
import uuid
from decimal import Decimal

from doxa.access.speakers import Tier
from doxa.features.actions.judging import judge, require_proposer
from doxa.features.actions.results import Assessment, Pins, Verdict
from doxa.packs.action_classes import action_classes
from doxa.rdf.terms import NO_GRAPH, iri, text_of, to_nquads
from doxa.shacl.report import show
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft

VERDICT, APPROVAL = "verdict", "approval"
"""Kinds of record. An approval waits under the id of the verdict that asked for it."""


def validate(draft: Draft, text: str) -> Verdict:
    return decide(draft, text, to_commit=False)


def propose(draft: Draft, text: str, confirmed: bool) -> Verdict:
    """`confirmed` says that the person behind the speaker has just approved this action."""
    draft.speaker.require(Tier.USER, "commit an action")
    return decide(draft, text, to_commit=True, approver=draft.speaker.id if confirmed else None)


def require_right_to_commit(reading: Reading, action: str) -> None:
    if kind := action_classes(reading.ontology).get(iri(action)):
        require_proposer(reading.speaker, kind)


def decide(draft: Draft, text: str, to_commit: bool, approver: str | None = None) -> Verdict:
    id, ontology = uuid.uuid4().hex, draft.ontology
    pins: Pins = {"commit": draft.commit, "shapes": ontology.digest, "clock": timestamp(draft.now)}
    judgement = judge(draft, text, id, to_commit)
    kind, is_due = judgement.kind, to_commit and judgement.staged is not None
    waits = bool(is_due and kind and kind.needs_approval and approver is None)
    if waits or not is_due:
        draft.undo()
    if waits and (earlier := _waiting_already(draft, text)):
        return earlier

    verdict = as_verdict(judgement.as_json(ontology.prefixes), id, pins, is_due and not waits)
    if waits:
        verdict |= {"approval": id, "summary": "The action conforms, and waits for approval."}
        draft.keep(Record(APPROVAL, id, {"action": _digest(text)}))
    elif is_due and judgement.staged:
        verdict["action_id"] = text_of(judgement.staged)
    body = {
        "verdict": verdict,
        "action": text,
        "type": kind and show(kind.term, ontology.prefixes),
        "tier": draft.speaker.tier.name.lower(),
        "proposed": to_commit,
        "approver": approver,
        "expires": draft.speaker.tier is Tier.ANONYMOUS,
        "report": to_nquads((*triple, NO_GRAPH) for triple in judgement.report.triples),
    }
    draft.keep_answer(Record(VERDICT, id, body))
    return verdict


def _waiting_already(draft: Draft, text: str) -> Verdict | None:
    """The verdict under which this speaker's same proposal waits for approval."""
    digest = _digest(text)
    for approval in draft.log.records(APPROVAL, draft.speaker.id):
        if approval.body.get("action", digest) == digest:  # An earlier release kept no digest.
            asked = draft.log.record(VERDICT, approval.key)
            if asked and _digest(asked.body["action"]) == digest:
                verdict: Verdict = asked.body["verdict"]
                return verdict
    return None


def _digest(text: str) -> str:
    """The same for the same JSON, however it is spaced and its keys are ordered."""
    plain = json.dumps(json.loads(text, parse_float=Decimal), sort_keys=True, default=repr)
    return hashlib.sha256(plain.encode()).hexdigest()


def as_verdict(said: Assessment, id: str, pins: Pins, committed: bool) -> Verdict:
    return {
        "id": id,
        "conforms": said["conforms"],
        "committed": committed,
        "violations": said["violations"],
        "summary": said["summary"],
        "warnings": said["warnings"],
        "pins": pins,
    }
