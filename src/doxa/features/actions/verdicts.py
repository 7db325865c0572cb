"""Judge, commit and record in one step. A verdict's record is a stored format."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple, cast

from doxa.access.speakers import Scope, Tier
from doxa.features.actions.holds.ledger import keep_hold
from doxa.features.actions.holds.weighing import COUNTS_HELD, Weighed, weigh
from doxa.features.actions.judging import Purpose, require_proposer
from doxa.features.actions.results import VERDICT, Pins, Verdict
from doxa.features.actions.summary import summarise
from doxa.packs.action_classes import ActionClass, action_classes
from doxa.rdf.terms import NO_GRAPH, iri, text_of, to_nquads
from doxa.shacl.report import show
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import needs

APPROVAL, DECISION = "approval", "decision"
"""Kinds of record. Both stand under the id of the verdict that asked for approval."""


class Decided(NamedTuple):
    verdict: Verdict
    kind: ActionClass | None
    goes_ahead: bool
    """Whether it is now committed, or held."""


@needs(Scope.READ, Scope.PROPOSE, Scope.CALL)
def validate(draft: Draft, text: str) -> Verdict:
    return decide(draft, text, Purpose.VALIDATE).verdict


@needs(Scope.PROPOSE)
def propose(draft: Draft, text: str, confirmed: bool) -> Verdict:
    """`confirmed` says that the person behind the speaker has just approved this action."""
    draft.speaker.require(Tier.USER, "commit an action")
    return decide(draft, text, Purpose.COMMIT, draft.speaker.id if confirmed else None).verdict


@needs(Scope.PROPOSE)
def require_right_to_commit(reading: Reading, action: str) -> None:
    if kind := action_classes(reading.ontology).get(iri(action)):
        require_proposer(reading.speaker, kind, Purpose.COMMIT)


def decide(draft: Draft, text: str, purpose: Purpose, approver: str | None = None) -> Decided:
    id, ontology = uuid.uuid4().hex, draft.ontology
    pins: Pins = {"commit": draft.commit, "shapes": ontology.digest, "clock": timestamp(draft.now)}
    weighed = weigh(draft, text, id, purpose)
    judgement, kind = weighed.judgement, weighed.judgement.kind
    in_shadow = purpose is Purpose.HOLD and judgement.is_in_shadow(draft.settings)
    is_due = purpose is not Purpose.VALIDATE and judgement.effect is not None
    waits = is_due and judgement.needs_approval and approver is None and not in_shadow
    goes_ahead = in_shadow or (is_due and not waits)
    commits = goes_ahead and purpose is Purpose.COMMIT
    if not commits:
        draft.undo()
    # Each call runs its tool, so two that are alike are still two.
    if waits and purpose is Purpose.COMMIT and (earlier := _waiting_already(draft, text)):
        return Decided(earlier, kind, goes_ahead)

    if weighed.held:
        pins["held"] = weighed.held
    verdict = as_verdict(weighed, id, pins, ontology.prefixes)
    if waits:
        reasons = summarise(judgement.approval_for)
        summary = f"The action conforms, and waits for approval. {reasons}".strip()
        verdict |= {"approval": id, "summary": summary}
        draft.keep(Record(APPROVAL, id, {"action": _digest(text)}))
    elif commits and judgement.effect:
        verdict |= {"committed": True, "action_id": text_of(judgement.effect.node)}
    for hold, footprint in weighed.footprints.items() if goes_ahead else ():
        if hold != id or not commits:
            keep_hold(draft, hold, footprint)
    body = {
        "verdict": verdict,
        "action": text,
        "type": kind and show(kind.term, ontology.prefixes),
        "class": kind and kind.term,
        "tier": draft.speaker.tier.name.lower(),
        "run": draft.speaker.run,
        "proposed": purpose is not Purpose.VALIDATE,
        "call": purpose is Purpose.HOLD,
        "approver": approver,
        "expires": draft.speaker.tier is Tier.ANONYMOUS,
        "report": to_nquads((*triple, NO_GRAPH) for triple in judgement.report.triples),
    }
    draft.keep_answer(Record(VERDICT, id, body))
    return Decided(verdict, kind, goes_ahead)


def _waiting_already(draft: Draft, text: str) -> Verdict | None:
    """The verdict under which this speaker's same proposal waits for approval."""
    digest = _digest(text)
    for approval in draft.log.records(APPROVAL, draft.speaker.id):
        if approval.body.get("action", digest) == digest:  # An earlier release kept no digest.
            asked = draft.log.record(VERDICT, approval.key)
            if not asked or asked.body.get("call") or asked.body.get("run") != draft.speaker.run:
                continue
            if _digest(asked.body["action"]) == digest:
                verdict: Verdict = asked.body["verdict"]
                return verdict
    return None


def _digest(text: str) -> str:
    """The same for the same JSON, however it is spaced and its keys are ordered."""
    plain = json.dumps(json.loads(text, parse_float=Decimal), sort_keys=True, default=repr)
    return hashlib.sha256(plain.encode()).hexdigest()


def as_verdict(weighed: Weighed, id: str, pins: Pins, prefixes: Mapping[str, str]) -> Verdict:
    said = weighed.judgement.as_json(prefixes)
    if weighed.rests_on_held:
        said["summary"] += f"\n{COUNTS_HELD}"
    opening = {"id": id, "conforms": said["conforms"], "committed": False}
    return cast(Verdict, {**opening, **said, "pins": pins})
