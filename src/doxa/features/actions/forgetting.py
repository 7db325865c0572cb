"""How verdicts go: by an erasure, or with age."""

from typing import Any

from doxa.features.actions.counts import HORIZON
from doxa.features.actions.results import VERDICT
from doxa.features.actions.verdicts import APPROVAL, DECISION
from doxa.rdf.vocabulary import ACTION
from doxa.shacl.report import show
from doxa.store.log.commits import Record
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.expiry import Expiry

_KEPT = ("id", "conforms", "committed", "pins", "approval", "action_id")
"""The parts of a verdict that say nothing of the data."""
_FINDINGS = ("violations", "approval_for")


def erase_verdicts(draft: Draft, erasure: Erasure) -> None:
    """An action that waited for approval is declined."""
    ontology = draft.ontology
    fields = {show(term, ontology.prefixes) for term in ontology.terms}
    for record in draft.log.each_record(VERDICT):
        if erasure.covers(ACTION[record.key]) or erasure.concerns(record, *_content(record.body)):
            erasure.replace(record, _emptied(record.body, fields))
            if approval := draft.log.record(APPROVAL, record.key):
                erasure.remove(approval)
                declined = {"status": "declined", "committed": False, "verdict": None}
                draft.keep(Record(DECISION, record.key, declined))
    for decision in draft.log.each_record(DECISION):
        rest = {key: value for key, value in decision.body.items() if key != "reason"}
        reason = decision.body.get("reason")
        if erasure.changes(VERDICT, decision.key) or erasure.concerns(decision, reason):
            erasure.replace(decision, rest)


def expire_verdicts(expiry: Expiry) -> None:
    """One that asked for approval stays until the decision is as old."""
    draft = expiry.draft

    def is_needed(record: Record) -> bool:
        if "approval" in record.body["verdict"]:
            decision = draft.log.record(DECISION, record.key)
            if not decision or decision.time >= expiry.cutoff:
                expiry.needed.add(record.key)
        return record.key in expiry.needed

    if gone := expiry.remove(VERDICT, is_needed):
        for asked in (record for record in gone if "approval" in record.body["verdict"]):
            draft.keep(Record(DECISION, asked.key, None))
        earlier = draft.log.record(*HORIZON)
        draft.keep(Record(*HORIZON, max(gone[-1].time, earlier.body if earlier else "")))


def _content(body: dict[str, Any]) -> list[Any]:
    verdict = body["verdict"]
    said = [value for key, value in verdict.items() if key not in (*_KEPT, *_FINDINGS)]
    findings = (finding for key in _FINDINGS for finding in verdict.get(key, ()))
    # As one text, since the number 7 is shown as "7", which by itself would pass for an id.
    said += ("{focus} {path} {value} {message}".format_map(finding) for finding in findings)
    return [body["action"], body["report"], said, verdict.get("action_id")]


def _emptied(body: dict[str, Any], fields: set[str]) -> dict[str, Any]:
    """All that is counted stays: the outcome, and which shapes and fields were at fault."""
    blank = {"focus": "", "value": None, "message": "Erased."}
    verdict = {key: value for key, value in body["verdict"].items() if key in _KEPT} | {
        "violations": [
            v | blank | {"path": v["path"] if v["path"] in fields else None}
            for v in body["verdict"]["violations"]
        ],
        "summary": "This verdict's contents were erased.",
        "warnings": [],
        "erased": True,
    }
    return body | {"verdict": verdict, "action": "{}", "report": ""}
