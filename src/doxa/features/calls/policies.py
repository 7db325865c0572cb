"""How calls go: by an erasure, or with age. Neither takes one that is open."""

from dataclasses import asdict
from itertools import chain

from doxa.errors import Conflict
from doxa.features.actions.holds.ledger import HOLD, Ledger
from doxa.features.actions.results import VERDICT
from doxa.features.calls.records import CALL, OPEN, Call, of_run, of_status
from doxa.features.runs.runs import facts_of
from doxa.store.log.commits import Record
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.expiry import Expiry
from doxa.txn.policy import Policy

_NAMED_IN_DETAIL = 5


def erase_calls(draft: Draft, erasure: Erasure) -> None:
    """An open call is settled first: its tool may have acted, and its result is yet to come."""
    still_open = []
    for record in draft.log.each_record(CALL):
        call = Call(**record.body)
        is_concerned = (
            erasure.changes(VERDICT, call.verdict)
            or any(event["by"] in erasure.people for event in call.history)
            or erasure.concerns(record, call.result, call.error, call.reason, call.warnings)
        )
        if call.status in OPEN:
            if is_concerned or _rests_on(draft, call, erasure):
                still_open.append(call.id)
        elif is_concerned:
            call.result, call.error, call.reason, call.warnings = None, None, None, []
            call.tool = call.kind and call.tool
            if call.status == "waiting" and erasure.changes(VERDICT, call.verdict):
                call.reason = "Data that it concerned was erased."
                call.become(draft, "declined")
            erasure.replace(record, asdict(call))
    for mark in draft.log.each_record(of_status("done")):
        kept = {
            part: [slot for slot in slots if not any(map(erasure.covers, slot))]
            for part, slots in mark.body.items()
        }
        erasure.replace(mark, kept)
    if still_open:
        named = ", ".join(still_open[:_NAMED_IN_DETAIL])
        detail = (
            f"Calls that rest on this data are still open, {len(still_open):,} in all: {named}. "
            "Settle each at /calls/{id}/done or /calls/{id}/failed, and then erase."
        )
        erasure.obstacles.append(Conflict("call-open", detail, calls=still_open))


def expire_calls(expiry: Expiry) -> None:
    """A call's time runs from when it was settled."""
    draft = expiry.draft
    marks = draft.log.records(of_status("held"))
    first_open = min((Call.find(draft, m.key).history[0]["time"] for m in marks), default=None)
    footprints = Ledger.of(draft.log).footprints.values()
    at_stake = {fact[0] for each in footprints for fact in (*each.reads, *each.writes)}

    def overtook_an_open_one(call: Call) -> bool:
        """The result of that one must not replace what this one wrote."""
        mark = draft.log.record(of_status("done"), call.id) if first_open else None
        slots = mark.body.values() if mark and first_open and mark.time >= first_open else ()
        return any(s in at_stake for s, _ in chain(*slots))

    def is_needed(record: Record) -> bool:
        call = Call(**record.body)
        is_recent = call.history[-1]["time"] >= expiry.cutoff
        if is_recent or call.status in (*OPEN, "waiting") or overtook_an_open_one(call):
            expiry.needed |= {call.id, call.verdict}
        return call.id in expiry.needed

    for call in (Call(**record.body) for record in expiry.remove(CALL, is_needed)):
        draft.keep(Record(of_status(call.status), call.id, None))
        if call.run:
            draft.keep(Record(of_run(call.run), call.id, None))


def _rests_on(draft: Draft, call: Call, erasure: Erasure) -> bool:
    hold = draft.log.record(HOLD, call.verdict)
    facts = list(chain(*hold.body.values())) if hold else []
    facts += facts_of(draft, call.run) if call.run else []
    terms = list({term for fact in facts for term in fact if term})
    return any(map(erasure.covers, terms)) or erasure.shows_in(terms)


POLICY = Policy(erase=erase_calls, expire=expire_calls)
