"""Gaps: the terms that someone asked for and the glossary lacks, one record a term."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doxa.access.speakers import Scope, Tier
from doxa.errors import NotFound
from doxa.features.glossary.results import Dismissed, Gap
from doxa.features.glossary.terms import Undefined
from doxa.features.runs import runs
from doxa.packs.glossary import by_spelling, spelling
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import always_current, needs
from doxa.txn.session import Session

GAP = "gap"
_ID_DIGITS = 16


@contextmanager
def reporting(session: Session) -> Iterator[None]:
    """Within this, a term that is undefined is a gap, and halts the caller's run."""
    try:
        yield
    except Undefined as miss:
        term, run = miss.extra["term"], session.caller.run
        # The halt must not depend on the caller's waiting for it.
        replace(session, abandoned=None).write(_report, term, run)
        raise (runs.halted(run, term, miss.code) if run else miss) from None


@needs(Scope.READ)
def _report(draft: Draft, term: str, run: str | None) -> None:
    """Log the gap, and in the same step halt the run that met it."""
    if draft.speaker.tier is Tier.ANONYMOUS:
        return
    id = hashlib.sha256(spelling(term).encode()).hexdigest()[:_ID_DIGITS]
    earlier = draft.log.record(GAP, id)
    new = {"term": term, "count": 0, "first": draft.stamp}
    gap: dict[str, Any] = earlier.body if earlier else new
    draft.keep(Record(GAP, id, gap | {"count": gap["count"] + 1, "run": run}))
    if run:
        runs.halt(draft, run, term)


@always_current
def page(reading: Reading, limit: int, offset: int) -> list[Gap]:
    """A gap is left out once a pack defines its term."""
    reading.speaker.require(Tier.ADMIN, "list the glossary's gaps")
    defined = by_spelling(reading.ontology)
    gaps = [gap for gap in reading.log.records(GAP) if spelling(gap.body["term"]) not in defined]
    return list(map(_describe, gaps[offset : offset + limit]))


def dismiss(draft: Draft, id: str) -> Dismissed:
    draft.speaker.require(Tier.ADMIN, "dismiss a gap")
    if not (id.isalnum() and draft.log.record(GAP, id)):
        raise NotFound("unknown-gap", f"There is no gap {id!r}. GET /glossary/gaps lists them.")
    draft.keep(Record(GAP, id, None))
    return {"status": "dismissed", "id": id}


def _describe(gap: Record) -> Gap:
    return {
        "id": gap.key,
        "term": gap.body["term"],
        "count": gap.body["count"],
        "first_asked": gap.body["first"],
        "last_asked": gap.time,
        "speaker": gap.speaker or None,
        "run": gap.body["run"],
    }
