"""Read stored verdicts: one, a page, their counts, or as an auditor wants them.

A verdict never changes and carries its own pins, so one is read alike at any commit.
"""

import io
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count, islice

from doxa.errors import NotFound
from doxa.features.actions.results import Stats, StoredVerdict
from doxa.features.actions.verdicts import VERDICT
from doxa.rdf.formats import Format, write_quads
from doxa.rdf.terms import NO_GRAPH, from_nquads
from doxa.rdf.vocabulary import ENTITY
from doxa.results import JsonLd
from doxa.shacl.report import show
from doxa.store.log.commits import Record, timestamp
from doxa.store.views.reading import Reading
from doxa.txn.jobs import always_current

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

    def admits(self, record: Record) -> bool:
        kind = record.body["type"] or ""
        is_of_type = self.type in (None, kind, kind.rpartition(":")[2])
        return is_of_type and self.conforms in (None, record.body["verdict"]["conforms"])


def find(reading: Reading, id: str) -> Record:
    speaker, record = reading.speaker, reading.log.record(VERDICT, id)
    if not record or not (speaker.is_staff or (speaker.id and record.speaker == speaker.id)):
        raise NotFound("unknown-verdict", f"There is no verdict {id}. See /verdicts.")
    return record


def selected(reading: Reading, selection: Selection) -> Iterator[Record]:
    """Those that the speaker may read, the latest first."""
    speaker, whose = reading.speaker, selection.speaker
    if not speaker.is_staff:
        if not speaker.id or whose not in (None, speaker.id):
            return
        whose = speaker.id
    if (kind := f"<{selection.type}>") in reading.ontology.terms:
        selection = replace(selection, type=show(kind, reading.ontology.prefixes))
    since, until = (_bound(moment) for moment in (selection.since, selection.until))
    for offset in count(0, _BATCH):
        batch = reading.log.records(VERDICT, whose, since, until, _BATCH, offset)
        yield from (r for r in batch if selection.admits(r) and _was_given(r, reading))
        if len(batch) < _BATCH:
            return
        if not offset:
            until = batch[0].time  # Later verdicts would shift the batches.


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
        "action": json.loads(body["action"], parse_float=_exact),
    }
    return entry if body["approver"] is None else entry | {"approved_by": body["approver"] or None}


def stats(reading: Reading, selection: Selection) -> Stats:
    """A verdict counts once for each shape and each field that it faults."""
    totals = Counter[str]()
    types, shapes, fields = Counter[str](), Counter[str](), Counter[str]()
    for record in selected(reading, selection):
        verdict = record.body["verdict"]
        totals.update(["total", "conforming" if verdict["conforms"] else "refused"])
        totals["committed"] += verdict["committed"]
        types.update(filter(None, [record.body["type"]]))
        shapes.update(sorted({v["shape"] for v in verdict["violations"]}))
        fields.update(sorted({v["path"] for v in verdict["violations"] if v["path"]}))
    return {
        "total": totals["total"],
        "conforming": totals["conforming"],
        "refused": totals["refused"],
        "committed": totals["committed"],
        "by_type": dict(types.most_common()),
        "by_shape": dict(shapes.most_common()),
        "by_field": dict(fields.most_common()),
    }


@always_current
def report(reading: Reading, id: str) -> str:
    output, text = io.BytesIO(), find(reading, id).body["report"]
    quads = ((s, p, o, NO_GRAPH) for s, p, o, _ in from_nquads(text))
    write_quads(quads, Format.TURTLE, output, reading.ontology.prefixes)
    return output.getvalue().decode()


@always_current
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


def _was_given(record: Record, reading: Reading) -> bool:
    """A reading of the past leaves out the verdicts on later commits."""
    return bool(record.body["verdict"]["pins"]["commit"] <= reading.commit)


def _bound(moment: datetime | None) -> str | None:
    if not moment:
        return None
    return timestamp(min(max(moment.replace(tzinfo=moment.tzinfo or UTC), _FIRST), _LAST))


def _exact(digits: str) -> float | str:
    """A number that a float would round is given as text, which an action may use as well."""
    return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else digits
