"""Read calls, and the tools that may be called."""

from collections.abc import Iterator
from itertools import count, islice

from doxa.access.speakers import Scope
from doxa.features.calls import results
from doxa.features.calls.records import CALL, OPEN, Call, of_run, of_status
from doxa.features.calls.results import Status, ToolRules
from doxa.packs.results import ActionDescription
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.store.views.schema import describe_packs
from doxa.txn.jobs import always_current, needs

_BATCH = 500


@always_current
@needs(Scope.READ, Scope.CALL)
def one(reading: Reading, id: str) -> results.Call:
    return Call.find(reading, id).as_json(reading)


@always_current
@needs(Scope.READ, Scope.CALL)
def page(
    reading: Reading, status: Status | None, run: str | None, limit: int, offset: int
) -> list[results.Call]:
    """The latest first. With a status, by when they came to have it."""
    speaker = reading.speaker
    if not (speaker.is_staff or speaker.id) or (speaker.run and run not in (None, speaker.run)):
        return []
    if run := run or speaker.run:
        marks = _marks(reading, of_run(run)) if run.isalnum() else iter(())
        ids = (m.key for m in marks if status in (None, Call.find(reading, m.key).status))
    elif status in OPEN:
        now, marks = timestamp(reading.now), _marks(reading, of_status("held"))
        ids = (m.key for m in marks if (m.body["expires"] < now) == (status == "unknown"))
    else:
        ids = (mark.key for mark in _marks(reading, of_status(status) if status else CALL))
    return [one(reading, id) for id in islice(ids, offset, offset + limit)]


def ids_in_run(reading: Reading, run: str) -> list[str]:
    """Of the calls that the speaker may see, the earliest first."""
    may_see = (reading.speaker.is_staff or reading.speaker.id) and run.isalnum()
    return [mark.key for mark in _marks(reading, of_run(run))][::-1] if may_see else []


def _marks(reading: Reading, kind: str) -> Iterator[Record]:
    whose = None if reading.speaker.is_staff else reading.speaker.id
    for offset in count(0, _BATCH):
        yield from (batch := reading.log.records(kind, whose, limit=_BATCH, offset=offset))
        if len(batch) < _BATCH:
            return


@always_current
@needs(Scope.READ, Scope.CALL)
def tools(reading: Reading) -> list[ToolRules]:
    return [
        {
            "tool": tool,
            "action": action["name"],
            "lookup": action["lookup"],
            "description": action["description"],
            "rules": list(dict.fromkeys(_rules_of(action))),
        }
        for action in describe_packs(reading.ontology)["actions"]
        for tool in action["tools"]
    ]


def _rules_of(action: ActionDescription) -> Iterator[str]:
    if action["needs_approval"]:
        yield "Each call waits for a person's approval."
    for rule in action["rules"]:
        lead = "Or else a person must approve: " if rule.get("asks_approval") else ""
        yield from (lead + text for text in (*rule["messages"], *rule["constraints"]))
