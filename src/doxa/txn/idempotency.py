"""The answers that the log keeps under idempotency keys."""

from doxa.errors import Conflict
from doxa.store.log.commits import Record
from doxa.store.log.log import Log
from doxa.txn.draft import expiring
from doxa.txn.erasure import Erasure
from doxa.txn.expiry import Expiry

IDEMPOTENCY = "idempotency"

_ERASED = {"request": "", "result": None, "erased": True}


def erase_answers(log: Log, erasure: Erasure) -> None:
    """Another speaker's key stays taken, so that a retry does not bring the data back."""
    emptied = {key for _, key in erasure.records}
    for record in log.each_record(IDEMPOTENCY):
        if erasure.concerns(record, record.key):
            erasure.remove(record)
            if mark := log.record(expiring(IDEMPOTENCY), record.key):
                erasure.remove(mark)
        elif _verdict_in(record) in emptied or erasure.shows_in(record.body["result"]):
            erasure.replace(record, _ERASED)


def expire_answers(expiry: Expiry) -> None:
    expiry.remove(IDEMPOTENCY, lambda answer: _verdict_in(answer) in expiry.needed)


def refuse_erased(answer: Record, key: str) -> None:
    if answer.body.get("erased"):
        raise Conflict(
            "erased",
            f"The request with the Idempotency-Key {key!r} was carried out, and its answer has "
            "since been erased. Nothing was changed.",
        )


def _verdict_in(answer: Record) -> str | None:
    result = answer.body["result"]
    return result.get("id") if isinstance(result, dict) else None
