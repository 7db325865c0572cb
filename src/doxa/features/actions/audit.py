"""Read stored verdicts: one, a page, their counts, or as an auditor wants them.

A verdict never changes and carries its own pins, so one is read alike at any commit.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count, islice

from doxa.access.speakers import Scope
from doxa.errors import NotFound
from doxa.features.actions.counts import VerdictCounts
from doxa.features.actions.results import VERDICT, Stats, StoredVerdict
from doxa.rdf.formats import Format, write_quads
from doxa.rdf.json_text import for_display
from doxa.rdf.terms import NO_GRAPH, from_nquads
from doxa.rdf.vocabulary import ENTITY
from doxa.results import JsonLd
from doxa.shacl.report import show
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.jobs import always_current, needs

_BATCH = 1000
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Selection:
    since: datetime | None = None
    until: datetime | None = None
    speaker: str | None = None
    type: str | None = None
    """An action class: its IRI, or its name with or without the prefix."""
    conforms: bool | None = None

    def admits(self, kind: str | None, conforms: bool) -> bool:
        is_of_type = self.type in (None, kind or "", (kind or "").rpartition(":")[2])
        return is_of_type and self.conforms in (None, conforms)


def find(reading: Reading, id: str) -> Record:
    speaker, record = reading.speaker, reading.log.record(VERDICT, id)
    if not record or not (speaker.is_staff or (speaker.id and record.speaker == speaker.id)):
        raise NotFound("unknown-verdict", f"There is no verdict {id}. See /verdicts.")
    return record


def selected(reading: Reading, selection: Selection) -> Iterator[Record]:
    """Those that the speaker may read, the latest first."""
    if not (allowed := _allowed(reading, selection)):
        return
    since, until = _span(reading, allowed)
    for offset in count(0, _BATCH):
        batch = reading.log.records(VERDICT, allowed.speaker, since, until, _BATCH, offset)
        yield from (
            r for r in batch if allowed.admits(r.body["type"], r.body["verdict"]["conforms"])
        )
        if len(batch) < _BATCH:
            return
        if not offset:
            until = batch[0].time  # Later verdicts would shift the batches.


def selected_among(reading: Reading, selection: Selection, ids: Iterable[str]) -> Iterator[Record]:
    """As `selected`, of these verdicts only."""
    if not (allowed := _allowed(reading, selection)):
        return
    since, until = _span(reading, allowed)
    records = filter(None, (reading.log.record(VERDICT, id) for id in ids))
    for r in sorted(records, key=lambda record: (record.time, record.key), reverse=True):
        is_within = since <= r.time <= until and allowed.speaker in (None, r.speaker)
        if is_within and allowed.admits(r.body["type"], r.body["verdict"]["conforms"]):
            yield r


def records_within(reading: Reading, selection: Selection, kind: str, limit: int) -> list[Record]:
    """The latest records of another kind, by the selection's speaker and times."""
    if not (allowed := _allowed(reading, selection)):
        return []
    return reading.log.records(kind, allowed.speaker, *_span(reading, allowed), limit)


def page(reading: Reading, selection: Selection, limit: int, offset: int) -> list[StoredVerdict]:
    return list(map(described, islice(selected(reading, selection), offset, offset + limit)))


@always_current
def one(reading: Reading, id: str) -> StoredVerdict:
    return described(find(reading, id))


def described(record: Record) -> StoredVerdict:
    body = record.body
    entry: StoredVerdict = body["verdict"] | {
        "type": body["type"],
        "speaker": record.speaker or None,
        "time": record.time,
        "action": for_display(body["action"]),
    }
    if body.get("run"):
        entry["run"] = body["run"]
    return entry if body["approver"] is None else entry | {"approved_by": body["approver"] or None}


def stats(reading: Reading, selection: Selection) -> Stats:
    """A verdict counts once for each shape and each field that it faults."""
    tally = defaultdict[str, Counter[str]](Counter)
    if allowed := _allowed(reading, selection):
        index = reading.replica.context.side(VerdictCounts)
        for feature, number in index.between(*_span(reading, allowed), allowed.speaker).items():
            if allowed.admits(feature.type, feature.conforms):
                tally[feature.facet][feature.name] += number
                if feature.facet == "outcome":
                    tally["result"]["conforming" if feature.conforms else "refused"] += number
                    tally["type"].update({feature.type: number} if feature.type else {})
    return {
        "total": tally["outcome"].total(),
        "conforming": tally["result"]["conforming"],
        "refused": tally["result"]["refused"],
        "committed": tally["outcome"]["committed"],
        "by_type": _commonest_first(tally["type"]),
        "by_shape": _commonest_first(tally["shape"]),
        "by_field": _commonest_first(tally["field"]),
    }


@always_current
def report(reading: Reading, id: str) -> str:
    output, text = io.BytesIO(), find(reading, id).body["report"]
    quads = ((s, p, o, NO_GRAPH) for s, p, o, _ in from_nquads(text))
    write_quads(quads, Format.TURTLE, output, reading.ontology.prefixes)
    return output.getvalue().decode()


@always_current
@needs(*Scope)
def report_just_given(reading: Reading, id: str) -> str:
    """An anonymous caller owns no verdict, but may have the report of the one they asked for."""
    return report(reading.unrestricted, id)


@always_current
def as_schema_org(reading: Reading, id: str) -> JsonLd:
    """schema.org lends the form only. The action is text, so nothing in it is asserted."""
    record = find(reading, id)
    verdict = described(record)
    status = "Completed" if verdict["committed"] else "Potential"
    outcome = {"@type": "Thing", "description": verdict["summary"]}
    document = {
        "@context": "https://schema.org",
        "@type": "Action",
        "@id": f"urn:doxa:verdict:{id}",
        "name": verdict["type"],
        "actionStatus": f"{status if verdict['conforms'] else 'Failed'}ActionStatus",
        "agent": record.speaker and {"@id": f"{ENTITY}{record.speaker}"},
        "startTime": record.time,
        "object": {
            "@type": "DigitalDocument",
            "encodingFormat": "application/ld+json",
            "text": record.body["action"],
        },
        "instrument": {
            "@type": "SoftwareApplication",
            "name": "Doxa",
            "identifier": [
                {"@type": "PropertyValue", "name": name, "value": pin}
                for name, pin in verdict["pins"].items()
            ],
        },
        "result": outcome | ({"@id": verdict["action_id"]} if verdict["committed"] else {}),
        "error": [
            {"@type": "Thing", "name": violation["shape"], "description": violation["message"]}
            for violation in verdict["violations"]
        ],
    }
    return {key: value for key, value in document.items() if value}


def _allowed(reading: Reading, selection: Selection) -> Selection | None:
    """As much of it as the speaker may read, with its class named as verdicts name it."""
    if not (speaker := reading.speaker).is_staff:
        if not speaker.id or selection.speaker not in (None, speaker.id):
            return None
        selection = replace(selection, speaker=speaker.id)
    if (kind := f"<{selection.type}>") in reading.ontology.terms:
        selection = replace(selection, type=show(kind, reading.ontology.prefixes))
    return selection


def _span(reading: Reading, selection: Selection) -> tuple[str, str]:
    """A reading of the past ends with the verdict that made the next commit."""
    since, until = _bound(selection.since or _FIRST), _bound(selection.until or _LAST)
    following = reading.log.commit(reading.commit + 1)
    return since, min(until, following.time) if following else until


def _bound(moment: datetime) -> str:
    return timestamp(min(max(moment.replace(tzinfo=moment.tzinfo or UTC), _FIRST), _LAST))


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
