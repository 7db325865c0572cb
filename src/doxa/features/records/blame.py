"""Lay a fault that only shows across rows, or at the gate, on the rows that bring it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from doxa.features.records.rows import Entry, field_in
from doxa.features.records.stash import Blamed, Said, Stash
from doxa.rdf.graph import Graph, objects, subjects, value
from doxa.rdf.json_text import below
from doxa.rdf.record_names import RECORD, id_of, split
from doxa.rdf.terms import Term, Triple, is_iri, is_literal, text_of
from doxa.rdf.values import identity
from doxa.rdf.vocabulary import DOXA, RDF, SH, local_name
from doxa.shacl.report import Violation, show


def disagreements(stash: Stash) -> Iterator[Blamed]:
    """Rows may give one record twice, if they agree on the fields that both speak for."""
    for node in stash.repeated_records():
        first_word: dict[Term, Said] = {}
        for said in stash.said_of(node):
            if conflict := next(_conflicts(said, first_word), None):
                yield conflict
            else:
                first_word = dict.fromkeys(said.entry.paths, said) | first_word


def _conflicts(said: Said, first_word: Mapping[Term, Said]) -> Iterator[Blamed]:
    entry = said.entry
    for path, field in entry.form.fields.items():
        other = first_word.get(path) if path in entry.paths else None
        if other and _differ(entry, other.entry, path):
            yield said.fault(
                field_in(entry.place, field.name),
                f"{other.source}, row {other.place}, has the key {id_of(entry.node)} too, "
                f"with another {field.name!r}.",
            )


def _differ(entry: Entry, other: Entry, path: Term) -> bool:
    return entry.triples != other.triples and _said(entry, path) != _said(other, path)


def _said(entry: Entry, path: Term) -> set[Triple]:
    facts = entry.only([path]).triples
    return {(s, p, identity(o)) for s, p, o in facts if p not in (RDF.type, DOXA.omits)}


def breaches(
    stash: Stash, violations: Iterable[Violation], shapes: Graph
) -> Iterator[Blamed] | None:
    """None unless every violation is of one of the rows."""
    found = defaultdict[Term, list[Violation]](list)
    for violation in violations:
        record = split(violation.focus)[0] if violation.focus in RECORD else violation.focus
        found[record] += _causes(violation)
    if not (found and all(any(stash.said_of(record)) for record in found)):
        return None
    return (
        said.fault(field, _message(field, v))
        for record in sorted(found)
        for said in stash.said_of(record)
        for v in found[record]
        for field in [_field(said.entry, v, shapes)]
    )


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
