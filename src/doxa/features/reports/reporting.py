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
from doxa.shacl.report import Report, show
from doxa.shacl.survey import survey
from doxa.store.views.reading import Reading
from doxa.store.workers.spool import Document, Spool
from doxa.txn.session import Session

KIND = ("severity", "shape", "path", "constraint")
"""What results are counted by."""


def report(session: Session, request: ReportRequest) -> Document:
    """A `ShapeReport` as JSON. By the installed shapes, staff get as long as a load does."""
    if not request.names_shapes and session.speaker().is_staff:
        session = replace(session, limit="load_timeout")
    return session.read(_write_out, request)


def _write_out(reading: Reading, request: ReportRequest) -> Document:
    inputs = Inputs(reading, request)
    shapes, prefixes = inputs.shapes(), inputs.prefixes()
    whole, notes = survey(shapes, prefixes, inputs.data(), reading.now)
    # A target that could not be run has its shape as its focus, and bears on every graph.
    found = Report.of(
        result
        for result in (*whole.violations, *whole.warnings)
        if result.focus == result.shape or inputs.is_asked_about(result.focus)
    )
    answer = _described(found, prefixes, inputs.notes + (notes if request.names_shapes else []))
    if request.turtle:
        text = io.BytesIO()
        write_quads(((*t, NO_GRAPH) for t in found.triples), Format.TURTLE, text, prefixes)
        answer["turtle"] = text.getvalue().decode()
    spool = Spool(reading.replica.context.home, reading.settings)
    spool.write(json.dumps(answer).encode())
    return spool.finish("application/json")


def _described(found: Report, prefixes: Mapping[str, str], notes: list[str]) -> ShapeReport:
    groups: list[list[dict[str, str | None]]] = []
    for violations in found.violations, found.warnings:
        by_kind = defaultdict(list)
        for violation in violations:
            result = {"severity": show(violation.severity, prefixes), **violation.as_json(prefixes)}
            by_kind[tuple(result[field] or "" for field in KIND)].append(result)
        groups += [by_kind[k] for k in sorted(by_kind, key=lambda k: (-len(by_kind[k]), k))]
    counts = [{**{field: g[0][field] for field in KIND}, "count": len(g)} for g in groups]
    return {
        "conforms": found.conforms,
        "violation_count": len(found.violations),
        "warning_count": len(found.warnings),
        "counts": cast(list[ResultCount], counts),
        "results": [cast(ShapeResult, result) for group in groups for result in group],
        "notes": notes,
    }
