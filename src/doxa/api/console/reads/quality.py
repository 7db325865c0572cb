"""What in the reader's view breaks a shape, or contradicts itself."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from doxa.access.graphs import is_pack_graph
from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.results import Finding, FindingKind, Quality
from doxa.api.console.wording import Languages, Names
from doxa.features.graphs import reasons
from doxa.features.graphs.prefixes import known_prefixes
from doxa.features.reports import reporting
from doxa.features.reports.inputs import ReportRequest
from doxa.rdf.formats import Format, Source
from doxa.rdf.terms import given_iri
from doxa.shacl.report import Violation
from doxa.store.views.reading import Reading


class Asked(NamedTuple):
    graph: str
    shapes: str
    """Turtle. Without any, the installed packs' shapes judge."""
    kind: str
    """The `id` of the one kind of finding to list, if not all."""
    offset: int


class _Judged(NamedTuple):
    groups: dict[str, list[Violation]]
    notes: list[str]


_latest: dict[object, _Judged] = {}
"""This reader's last report, so that its other pages need not be judged again."""


def report(reading: Reading, asked: Asked, languages: Languages) -> Quality:
    groups, notes = _judged(reading, asked)
    names = Names(known_prefixes(reading), {})
    kinds: list[FindingKind] = [
        {
            "id": id,
            "shape": group[0].shape,
            "path": _path_of(group[0], names),
            "constraint": group[0].constraint,
            "is_violation": group[0].blocks,
            "count": len(group),
        }
        for id, group in groups.items()
    ]
    chosen = [v for id, group in groups.items() if asked.kind in ("", id) for v in group]
    page = list(map(_finding, chosen[asked.offset :][: reading.settings.console_page]))
    clashes = reasons.inconsistencies(reading, 0)
    premises = [p for clash in clashes["clashes"] for p in clash.get("premises", ())]
    shown = [term for it in page for term in (it["focus"], it["value"])]
    shown += (term for it in premises for term in (it["s"], it["p"], it["o"]))
    return {
        "violation_count": sum(kind["count"] for kind in kinds if kind["is_violation"]),
        "warning_count": sum(kind["count"] for kind in kinds if not kind["is_violation"]),
        "kinds": kinds[: reading.settings.console_rows],
        "more_kinds": len(kinds) > reading.settings.console_rows,
        "matching": len(chosen),
        "findings": page,
        "notes": notes,
        "clash_count": clashes["count"],
        "clashes": clashes["clashes"],
        "labels": labels_of(reading.view, shown, languages),
    }


def graphs(reading: Reading) -> list[str]:
    """Some that a report can be narrowed to."""
    own = (g for g in reading.graphs() if reading.view.includes(g) and not is_pack_graph(g))
    return [graph[1:-1] for graph in own][: reading.settings.console_rows]


def _judged(reading: Reading, asked: Asked) -> _Judged:
    key = reading.replica.index.position, reading.speaker, asked.graph, asked.shapes
    if key not in _latest or not (asked.kind or asked.offset):
        _latest.clear()
        request = ReportRequest(graph=given_iri(asked.graph, "graph") if asked.graph else None)
        with TemporaryDirectory(dir=reading.replica.context.home) as home:
            if asked.shapes:
                request = replace(request, shapes=(_as_file(reading, asked.shapes, Path(home)),))
            found, prefixes, notes = reporting.judge(reading, request)
        groups = reporting.by_kind(found, prefixes)
        _latest[key] = _Judged({" ".join(kind): groups[kind] for kind in groups}, notes)
    return _latest[key]


def _path_of(violation: Violation, names: Names) -> str | None:
    if violation.complex_path:
        return violation.as_json(names.prefixes)["path"]
    return violation.path and names.short(violation.path)


def _as_file(reading: Reading, shapes: str, home: Path) -> Source:
    """Known prefixes are declared on its first line, so that a fault keeps its line's number."""
    known = known_prefixes(reading).items()
    head = "".join(f"@prefix {p}: <{base}> . " for p, base in known if f"{p}:" in shapes)
    (file := home / "shapes.ttl").write_bytes((head + shapes).encode(errors="replace"))
    return Source(file, "The shapes", Format.TURTLE)


def _finding(violation: Violation) -> Finding:
    return {
        "focus": violation.focus,
        "value": violation.value,
        "shape": violation.shape,
        "message": violation.message,
        "is_violation": violation.blocks,
    }
