"""Judge all of some data by some shapes, and keep nothing."""

import io
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from doxa.features.reports.inputs import Inputs, ReportRequest
from doxa.features.reports.results import ResultCount, ShapeReport, ShapeResult
from doxa.rdf.formats import Format, write_quads
from doxa.rdf.terms import NO_GRAPH
from doxa.shacl.report import Report, Violation, show
from doxa.shacl.survey import survey
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document, Spool
from doxa.txn.session import Session

KIND = ("severity", "shape", "path", "constraint")
"""What results are counted by."""


def report(session: Session, request: ReportRequest) -> Document:
    """A `ShapeReport` as JSON."""
    if not request.names_shapes:
        session = with_time_to_judge(session)
    return session.read(_write_out, request)


def with_time_to_judge(session: Session) -> Session:
    """By the installed shapes, staff get as long as a load does."""
    return replace(session, limit="load_timeout") if session.speaker().is_staff else session


def judge(reading: Reading, request: ReportRequest) -> tuple[Report, dict[str, str], list[str]]:
    """The results, the prefixes to show them with, and notes on what was skipped."""
    inputs = Inputs(reading, request)
    shapes, prefixes = inputs.shapes(), inputs.prefixes()
    whole, notes = survey(shapes, prefixes, inputs.data(), reading.now)
    # A target that could not be run has its shape as its focus, and bears on every graph.
    found = Report.of(
        result
        for result in (*whole.violations, *whole.warnings)
        if result.focus == result.shape or inputs.is_asked_about(result.focus)
    )
    return found, prefixes, inputs.notes + (notes if request.names_shapes else [])


def by_kind(found: Report, prefixes: Mapping[str, str]) -> dict[tuple[str, ...], list[Violation]]:
    """Violations before warnings, and the commonest kind first."""
    groups: dict[tuple[str, ...], list[Violation]] = {}
    for violations in found.violations, found.warnings:
        kinds = defaultdict(list)
        for violation in violations:
            result = _result(violation, prefixes)
            kinds[tuple(result[field] or "" for field in KIND)].append(violation)
        for kind in sorted(kinds, key=lambda k: (-len(kinds[k]), k)):
            groups.setdefault(kind, []).extend(kinds[kind])
    return groups


def _result(violation: Violation, prefixes: Mapping[str, str]) -> dict[str, str | None]:
    return {"severity": show(violation.severity, prefixes), **violation.as_json(prefixes)}


def _write_out(reading: Reading, request: ReportRequest) -> Document:
    found, prefixes, notes = judge(reading, request)
    answer = _described(found, prefixes, notes)
    if request.turtle:
        text = io.BytesIO()
        write_quads(((*t, NO_GRAPH) for t in found.triples), Format.TURTLE, text, prefixes)
        answer["turtle"] = text.getvalue().decode()
    spool = Spool(reading.replica.context.home, reading.settings)
    spool.write(json.dumps(answer).encode())
    return spool.finish("application/json")


def _described(found: Report, prefixes: Mapping[str, str], notes: list[str]) -> ShapeReport:
    groups = [[_result(v, prefixes) for v in group] for group in by_kind(found, prefixes).values()]
    counts = [{**{field: g[0][field] for field in KIND}, "count": len(g)} for g in groups]
    return {
        "conforms": found.conforms,
        "violation_count": len(found.violations),
        "warning_count": len(found.warnings),
        "counts": cast(list[ResultCount], counts),
        "results": [cast(ShapeResult, result) for group in groups for result in group],
        "notes": notes,
    }
