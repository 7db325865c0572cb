"""Give a stored record back as JSON, in the form that it came in."""

from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

from doxa.errors import BadInput, NotFound
from doxa.features.records.literals import Spelling, Unreadable
from doxa.packs.forms import Field, Form, Key, RecordClass
from doxa.rdf.graph import Graph, holds, objects, value
from doxa.rdf.json_text import parse_json
from doxa.rdf.record_names import RECORD, is_part, key_in, record_iri
from doxa.rdf.terms import Term, datatype_of, is_literal, literal, text_of
from doxa.rdf.values import Number, read, sort_key
from doxa.rdf.vocabulary import DOXA, INTEGERS, RDF, XSD, local_name
from doxa.store.views.reading import Reading


def fetch(reading: Reading, name: str, parts: list[str]) -> dict[str, Any]:
    """`parts` are the values of the key's fields, as text."""
    kind = RecordClass.named(name, reading.ontology)
    if key := kind.key:
        if len(key.fields) == 1:
            parts = ["/".join(parts)]
        if len(parts) != len(key.fields):
            names = "/".join(field.name for field in key.fields)
            raise BadInput("bad-key", f"The key of {name} is {names}. Give each part.")
        node = key.iri(map(_key_term, key.fields, parts))
    else:
        node = record_iri(kind.term, map(literal, parts))
    if not holds(reading.view, node, RDF.type, kind.term):
        raise NotFound("not-found", f"There is no {name} with the key {', '.join(parts)}.")
    writer = _Writer(reading)
    omitted = [path for path in (key.paths if key else ()) if writer.has(node, DOXA.omits, path)]
    return writer.record(node, kind.form, omitted)


def _key_term(field: Field, text: str) -> Term:
    if field.key and len(field.key.fields) == 1:
        return field.key.iri([_key_term(field.key.fields[0], text)])
    try:
        return Spelling().literal(text, field.datatype)
    except Unreadable:
        return literal(text)


class _Writer:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._about = cache(self._stated_about)
        self._within: list[Term] = []

    def has(self, node: Term, mark: Term, path: Term) -> bool:
        return holds(self._about(node), node, mark, path)

    def record(self, node: Term, form: Form, omitted: list[Term]) -> dict[str, Any]:
        self._within.append(node)
        about, found = self._about(node), {}
        for path, field in form.fields.items():
            terms = objects(about, node, path)
            marked = self.has(node, DOXA.emptyArray, path) or self.has(node, DOXA.map, path)
            if (terms or marked) and path not in omitted:
                found[field.name] = self._field(node, field, sorted(terms, key=sort_key))
        self._within.pop()
        return found

    def _stated_about(self, node: Term) -> Graph:
        graphs = self._reading.view.named(None, about=node)
        return Graph(triple for _, graph in graphs for triple in graph.match(node, None, None))

    def _field(self, node: Term, field: Field, terms: list[Term]) -> Any:
        if field.keyed_by and self.has(node, DOXA.map, field.path):
            omitted = [field.keyed_by] if self.has(node, DOXA.omits, field.path) else []
            ids = (value(self._about(term), term, field.keyed_by) or term for term in terms)
            entries = (self._value(node, field, term, omitted) for term in terms)
            return dict(zip(map(_as_key, ids), entries, strict=True))
        positions = self._positions(node, field.path, terms)
        # A value that an effect has added has no position, and goes last.
        terms = sorted(terms, key=lambda term: positions.get(term, len(positions) + len(terms)))
        values = [self._value(node, field, term, []) for term in terms]
        is_array = positions or len(values) != 1 or self.has(node, DOXA.emptyArray, field.path)
        return values if is_array else values[0]

    def _positions(self, node: Term, path: Term, terms: list[Term]) -> dict[Term, int]:
        items = {term: term for term in terms if is_part(term, node)}
        for item in objects(self._about(node), node, DOXA.item):
            if self.has(item, DOXA.of, path):
                items |= dict.fromkeys(objects(self._about(item), item, RDF.value), item)
        indexes = (
            (term, value(self._about(item), item, DOXA.index)) for term, item in items.items()
        )
        return {term: int(text_of(i)) for term, i in indexes if i and text_of(i).isdecimal()}

    def _value(self, node: Term, field: Field, term: Term, omitted: list[Term]) -> Any:
        if is_literal(term):
            return self._literal(term)
        if field.key:
            is_nested = self.has(node, DOXA.nests, field.path)
        else:
            is_nested = bool(field.node) or is_part(term, node)
        if is_nested and term not in self._within:
            form = field.node or Form.of_class(self._reading.ontology.graph, *field.classes)
            record = self.record(term, form, omitted)
            return next(iter(record.values()), None) if form.wraps_a_value else record
        if field.key and term in RECORD:
            return _id(field.key, key_in(term))
        return local_name(term) if term in field.choices else text_of(term)

    def _literal(self, term: Term) -> Any:
        if datatype_of(term) == RDF.JSON:
            with suppress(BadInput):
                return parse_json(text_of(term), self._reading.settings)
        return _plain(text_of(term), datatype_of(term))


def _id(key: Key, parts: list[str]) -> Any:
    values = {
        field.name: _id(field.key, [text]) if field.key else _plain(text, field.datatype)
        for field, text in zip(key.fields, parts, strict=False)
    }
    return values if len(values) > 1 else next(iter(values.values()))


def _as_key(term: Term) -> str:
    return ",".join(key_in(term)) if term in RECORD else text_of(term)


def _plain(text: str, datatype: Term | None) -> Any:
    found = read(text, datatype or XSD.string)
    if isinstance(found, Number) and (number := Decimal(text)).is_finite():
        return int(number) if datatype in INTEGERS else number
    return found if isinstance(found, bool) else text
