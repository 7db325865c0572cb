"""Lay a fault that only shows across rows, or at the gate, on the rows that bring it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from doxa.features.records.results import Fault
from doxa.features.records.rows import Entry, field_in
from doxa.features.records.sheets import Read
from doxa.rdf.graph import Graph, objects, subjects, value
from doxa.rdf.json_text import below
from doxa.rdf.record_names import RECORD, id_of, split
from doxa.rdf.terms import Term, Triple, is_iri, is_literal, text_of
from doxa.rdf.values import identity
from doxa.rdf.vocabulary import DOXA, RDF, SH, local_name
from doxa.shacl.report import Violation, show

Blamed = tuple[Read, Fault]


def disagreements(rows: list[Read]) -> Iterator[Blamed]:
    """Rows may give one record twice, if they agree on the fields that both speak for."""
    first: dict[Term, tuple[Read, Entry]] = {}
    others = defaultdict[Term, list[tuple[Read, Entry]]](list)
    for row in rows:
        for entry in row.entries:
            if (earliest := first.setdefault(entry.node, (row, entry)))[1] is entry:
                continue
            earlier = [earliest, *others[entry.node]]
            if all((e.paths, e.triples) != (entry.paths, entry.triples) for _, e in earlier):
                others[entry.node].append((row, entry))
                yield from _conflicts(row, entry, earlier)


def _conflicts(row: Read, entry: Entry, earlier: list[tuple[Read, Entry]]) -> Iterator[Blamed]:
    for other_row, other in earlier:
        shared = (path for path in entry.paths if path in other.paths)
        if path := next((p for p in shared if _said(entry, p) != _said(other, p)), None):
            name = entry.form.fields[path].name
            message = (
                f"{other_row.source}, row {other_row.place}, has the key {id_of(entry.node)} too, "
                f"with another {name!r}."
            )
            yield row, row.fault(field_in(entry.place, name), message)
            return


def _said(entry: Entry, path: Term) -> set[Triple]:
    facts = entry.only([path]).triples
    return {(s, p, identity(o)) for s, p, o in facts if p not in (RDF.type, DOXA.omits)}


def breaches(rows: list[Read], violations: Iterable[Violation], shapes: Graph) -> list[Blamed]:
    """Empty unless every violation is of one of the rows."""
    found = defaultdict[Term, list[Violation]](list)
    for violation in violations:
        record = split(violation.focus)[0] if violation.focus in RECORD else violation.focus
        found[record] += _causes(violation)
    bringing = [(row, entry) for row in rows for entry in row.entries if entry.node in found]
    if len({entry.node for _, entry in bringing}) < len(found):
        return []
    return [
        (row, row.fault(field, _message(field, v)))
        for row, entry in bringing
        for v in found[entry.node]
        for field in [_field(entry, v, shapes)]
    ]


def _causes(violation: Violation) -> list[Violation]:
    """`sh:node` says only that a part is wrong. Its details say how."""
    inner = [v for v in violation.details if v.focus in RECORD and split(v.focus)[1]]
    return [cause for v in inner for cause in _causes(v)] or [violation]


def _field(entry: Entry, v: Violation, shapes: Graph) -> str:
    place = (entry.place + (split(v.focus)[1] if v.focus in RECORD else "")).lstrip(".")
    if v.path and is_iri(v.path) and v.path != RDF.value:
        aliases = objects(shapes, v.source_shape, DOXA.field) if v.source_shape else []
        place = field_in(place, next(map(text_of, aliases), local_name(v.path)))
        graph = Graph(entry.triples)
        items = set(objects(graph, v.focus, DOXA.item)) & set(subjects(graph, DOXA.of, v.path))
        for item in items.intersection(subjects(graph, RDF.value, v.value) if v.value else ()):
            place = below(place, int(text_of(value(graph, item, DOXA.index) or "")))
    return place


def _message(field: str, v: Violation) -> str:
    said = v.message.rstrip(". ")
    if v.value and (is_literal(v.value) or v.constraint == SH.ClassConstraintComponent):
        return f"{said}: {field or 'the value'} is {show(v.value)!r}."
    return f"{field}: {said}." if field else f"{said}."
