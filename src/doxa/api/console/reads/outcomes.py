"""Verdicts with what has since become of their actions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal, NotRequired, TypeAlias, cast, get_args

from doxa.errors import NotFound
from doxa.features.actions import audit
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import VERDICT, ApprovalStatus, StoredVerdict
from doxa.features.actions.verdicts import APPROVAL, DECISION
from doxa.features.calls.records import Call
from doxa.results import Result
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.idempotency import IDEMPOTENCY
from doxa.txn.jobs import always_current

Outcome: TypeAlias = Literal[
    "refused", "conforms", "committed", ApprovalStatus, "held", "unknown", "done", "failed"
]


class Decision(Result):
    by: str | None
    time: str
    reason: str | None
    verdict: str | None
    """The id of the verdict that an approval led to."""


class Judged(StoredVerdict):
    outcome: str
    decision: NotRequired[Decision]
    call: NotRequired[str]
    shadow: NotRequired[bool]


class Tried(Result):
    action: str
    """As it was typed."""
    verdict: Judged


def page(
    reading: Reading, selection: Selection, outcome: Outcome | None, limit: int, offset: int
) -> list[Judged]:
    if not outcome:
        records = islice(audit.selected(reading, selection), offset, offset + limit)
        return [_judged(reading, record) for record in records]
    found = (_judged(reading, record) for record in _candidates(reading, selection, outcome))
    return list(islice((it for it in found if it["outcome"] == outcome), offset, offset + limit))


@always_current
def one(reading: Reading, id: str) -> Judged:
    return _judged(reading, audit.find(reading, id))


def judged_under(reading: Reading, name: str | None, key: str) -> Tried:
    """The speaker's verdict with this idempotency key. An anonymous one owns no verdict, so the
    key and the `name` that they claim are all that they have to ask by."""
    owner = f"id {reading.speaker.id}" if reading.speaker.id else f"name {name or ''}"
    answer = reading.log.record(IDEMPOTENCY, f"{owner}\n{key}")
    id = answer and (answer.body["result"] or {}).get("id")
    if not (record := id and reading.log.record(VERDICT, id)):
        raise NotFound(
            "unknown-verdict", "That verdict is another speaker's, or is no longer kept."
        )
    return {"action": record.body["action"], "verdict": _judged(reading, record)}


def _candidates(reading: Reading, selection: Selection, outcome: Outcome) -> Iterator[Record]:
    """Those that may have this outcome. Few verdicts ask for approval, so those are looked up."""
    if outcome in get_args(ApprovalStatus):
        marks = reading.log.records(APPROVAL if outcome == "waiting" else DECISION)
        ids = (mark.key for mark in marks if mark.body.get("status", "waiting") == outcome)
        return audit.selected_among(reading, selection, ids)
    conforms = outcome != "refused"
    if selection.conforms not in (None, conforms):
        return iter(())
    records = audit.selected(reading, replace(selection, conforms=conforms))
    if outcome == "committed":
        return (record for record in records if record.body["verdict"]["committed"])
    of_calls = outcome != "conforms"
    return (r for r in records if not conforms or bool(r.body.get("call")) == of_calls)


def _judged(reading: Reading, record: Record) -> Judged:
    verdict = audit.described(record)
    judged = cast(
        Judged, {**verdict, "outcome": "committed" if verdict["committed"] else "conforms"}
    )
    if call := _call_of(reading, record):
        judged |= {"call": call.id, "shadow": call.shadow, "outcome": call.status}
    if not verdict["conforms"]:
        judged["outcome"] = "refused"
    if "approval" in verdict:
        decision = reading.log.record(DECISION, record.key)
        judged["outcome"] = decision.body["status"] if decision else "waiting"
        if decision:
            judged["decision"] = {
                "by": decision.speaker or None,
                "time": decision.time,
                "reason": decision.body.get("reason"),
                "verdict": decision.body["verdict"],
            }
    return judged


def _call_of(reading: Reading, verdict: Record) -> Call | None:
    """A call has the id of its first verdict. A second is logged with the decision to approve."""
    if not verdict.body.get("call"):
        return None
    id = verdict.key
    if verdict.body["approver"] is not None:
        decisions = reading.log.records(DECISION, since=verdict.time, until=verdict.time)
        id = next((it.key for it in decisions if it.body["verdict"] == id), id)
    with suppress(NotFound):
        return Call.find(reading, id)
    return None
