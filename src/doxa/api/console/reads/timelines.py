"""The calls of a run, in the order in which they were made."""

from contextlib import suppress
from datetime import datetime

from doxa.access.speakers import Tier
from doxa.errors import Forbidden, NotFound
from doxa.features.calls import listing
from doxa.features.calls.records import OPEN
from doxa.features.calls.results import Call
from doxa.features.runs import runs
from doxa.features.runs.results import Run
from doxa.results import Result
from doxa.store.views.reading import Reading


class Span(Result):
    number: int
    """Its place in the run, from 1."""
    call: Call
    start: float
    """Seconds after the run's first call."""
    end: float | None
    """None while it waits or is not settled."""


class Timeline(Result):
    id: str
    run: Run | None
    """An agent sees the calls of another's run, but not the run."""
    total: int
    spans: list[Span]


class CountedRun(Run):
    calls: int


def runs_with_counts(reading: Reading, limit: int, offset: int) -> list[CountedRun]:
    only_halted, is_anyone = False, reading.speaker.tier >= Tier.USER
    found = runs.page(reading, only_halted, limit, offset) if is_anyone else []
    return [{**run, "calls": len(listing.ids_in_run(reading, run["id"]))} for run in found]


def of_run(reading: Reading, id: str, limit: int, offset: int) -> Timeline:
    ids, run = listing.ids_in_run(reading, id), None
    with suppress(NotFound, Forbidden):
        run = runs.one(reading, id)
    if not (run or ids):
        raise NotFound("unknown-run", f"There is no run {id!r}.")
    spans = _spans(reading, ids, limit, offset)
    return {"id": id, "run": run, "total": len(ids), "spans": spans}


def around(reading: Reading, run: str, call: str, limit: int) -> Timeline:
    """With this call in the middle, where the run has more than `limit`."""
    ids = listing.ids_in_run(reading, run)
    place = ids.index(call) if call in ids else 0
    return of_run(reading, run, limit, max(0, min(place - limit // 2, len(ids) - limit)))


def _spans(reading: Reading, ids: list[str], limit: int, offset: int) -> list[Span]:
    if not ids:
        return []
    first = datetime.fromisoformat(listing.one(reading, ids[0])["time"])

    def seconds(time: str) -> float:
        return (datetime.fromisoformat(time) - first).total_seconds()

    def span(number: int, call: Call) -> Span:
        is_over = call["status"] not in (*OPEN, "waiting")
        end = seconds(call["history"][-1]["time"]) if is_over else None
        return {"number": number, "call": call, "start": seconds(call["time"]), "end": end}

    calls = (listing.one(reading, id) for id in ids[offset : offset + limit])
    return [span(number, call) for number, call in enumerate(calls, offset + 1)]
