"""Read a source's rows strictly: each value is of its field's type, or the row has a fault."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

from doxa.errors import BadInput, unknown
from doxa.features.records.literals import Spelling, Unreadable
from doxa.features.records.parts import held
from doxa.features.records.reader import Reader, Record, Slot, key_values
from doxa.packs.forms import Field, Form, RecordClass
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.jsonld.contexts import Context
from doxa.rdf.graph import Graph
from doxa.rdf.json_text import below, parse_json, to_json
from doxa.rdf.record_names import part_iri, record_iri
from doxa.rdf.terms import Term, Triple, iri, is_literal, literal, text_of
from doxa.rdf.vocabulary import DOXA, MEM, RDF, XSD, local_name
from doxa.settings import Settings

_ROW = "<row>"
"""Stands for a record until its key has been read."""
_SHOWN = 80


class Entry(NamedTuple):
    """What a row says of one record, with its parts."""

    node: Term
    form: Form
    paths: Collection[Term]
    """The fields that it speaks for. Those without a value here have none."""
    triples: list[Triple]
    place: str = ""
    """Where it is nested in the row."""

    def only(self, paths: Collection[Term]) -> "Entry":
        about = partial(Graph(self.triples).match, p=None, o=None)
        return self._replace(paths=paths, triples=list(held(about, self.node, paths)))


class RowReader(Reader):
    def __init__(
        self,
        kind: RecordClass,
        ontology: Ontology,
        spelling: Spelling,
        settings: Settings,
        count_alike: Callable[[str], int] | None = None,
    ) -> None:
        """`count_alike` counts the rows of each digest, for more of them than memory holds."""
        super().__init__()
        self._kind, self._ontology = kind, ontology
        self._spelling, self._settings = spelling, settings
        self._context = Context(ontology.prefixes)
        self._form_of = cache(partial(Form.of_class, ontology.graph))
        counters = defaultdict[str, Iterator[int]](lambda: count(1))
        self._count_alike = count_alike or (lambda digest: next(counters[digest]))
        self.columns: Collection[Term] | None = None
        """The fields that a table has. It speaks for no other, and its cells may hold JSON."""
        self.entries: list[Entry] = []
        """Of the last row: its own, and then those of the keyed records in it."""
        self.faults: list[tuple[str, str]] = []
        """Of the last row: the field and the message of each."""
        self._places: dict[Term, str] = {}

    def read(self, place: int | str, given: Record) -> None:
        self.triples, self.entries, self.faults, self._places = [], [], [], {}
        form, key = self._kind.form, self._kind.key
        record: Record | None = given
        if isinstance(place, str) and key and len(key.paths) == 1:
            record = self.with_key(Slot(_ROW, key.fields[0], place), form, given, key.paths[0])
        if record is not None and (node := self._name(record)):
            self.triples.append((node, RDF.type, self._kind.term))
            self.entries.append(Entry(node, form, self.columns or form.fields, self.triples))
            self.take(node, form, record)
            if key and record is not given:
                self.triples.append((node, DOXA.omits, key.paths[0]))

    def _name(self, record: Record) -> Term | None:
        """Without a key, by what it holds and by how many like it came before."""
        form, key = self._kind.form, self._kind.key
        if key:
            return self.identify(_ROW, key, key_values(record, form, key))
        content = to_json(sorted([name, to_json(v)] for name, v in record.items() if v is not None))
        digest = hashlib.sha256(content.encode()).hexdigest()[:20]
        return record_iri(self._kind.term, [literal(f"{digest}-{self._count_alike(digest)}")])

    def take_field(self, node: Term, field: Field, given: Any) -> None:
        if self.columns and isinstance(given, str) and self._may_hold_json(field, given):
            with suppress(BadInput):
                given = parse_json(given, self._settings)
        if field.datatype == RDF.JSON:
            self.triples.append((node, field.path, self._spelling.literal(given, RDF.JSON)))
        else:
            super().take_field(node, field, given)

    def _may_hold_json(self, field: Field, cell: str) -> bool:
        if cell.startswith("{"):
            return field.datatype == RDF.JSON or field.is_reference
        if cell.startswith("["):
            return field.datatype == RDF.JSON or field.max_count != 1
        return False

    def form_under(self, field: Field) -> Form | None:
        form = field.node or (self._form_of(*field.classes) if field.classes else None)
        return None if form and is_entity(form) else form

    def as_record(self, given: Any, form: Form) -> Record | None:
        return given if isinstance(given, dict) else None

    def term_for(self, slot: Slot, given: Any) -> Term | None:
        field = slot.field
        try:
            if given is None:
                raise Unreadable("and only a field can be empty. Leave it out")
            if field.is_reference:
                return self._reference(field, given)
            given = _as_id(given) if field.datatype == XSD.string else given
            return _choice(field, given) or self._spelling.literal(given, field.datatype)
        except Unreadable as reason:
            shown = to_json(given)
            self.refuse(slot, f"is {shown[:_SHOWN]}{'…' * (len(shown) > _SHOWN)}, {reason}")
            return None

    def _reference(self, field: Field, given: Any) -> Term:
        if key := field.key:
            if len(key.fields) > 1:
                names = ", ".join(part.name for part in key.fields)
                raise Unreadable(f"where an object with {names} belongs")
            [part], given = key.fields, _as_id(given)
            if part.is_reference:
                return key.iri([self._reference(part, given)])
            return key.iri([self._spelling.literal(given, part.datatype)])
        if choice := _choice(field, given):
            return choice
        if isinstance(given, str):
            with suppress(ValueError):
                return iri(self._context.expand_prefixed(given.strip()) or given.strip())
        if field.choices:
            raise Unreadable(f"which is none of {', '.join(map(local_name, field.choices))}")
        if field.node:
            raise Unreadable("where an object belongs")
        raise Unreadable("where an IRI belongs. For a plain id, give its class a doxa:key")

    def nest(self, slot: Slot, form: Form, given: Any, record: Record) -> Term | None:
        field, place, outer = slot.field, self._place(slot), self.triples
        if key := field.key:
            self._places[_ROW] = place
            node = self.identify(_ROW, key, key_values(record, form, key))
            if not node:
                return None
            outer.append((slot.holder, DOXA.nests, field.path))
            self.triples = []
            paths = {form.spellings[name].path for name in record if name in form.spellings}
            self.entries.append(
                Entry(node, form, form.fields if field.node else paths, self.triples, place)
            )
        else:
            node = self.name_item(slot)
        self._places[node] = place
        self.triples += [(node, RDF.type, kind) for kind in self._types(field, form)]
        self.take(node, form, record)
        self.triples = outer
        return node

    def _types(self, field: Field, form: Form) -> Iterator[Term]:
        """Those that the shape asks for, but not one that has to be earned."""
        asked = field.classes or form.classes or form.targets
        yield from (kind for kind in asked if self._ontology.kinds.get(kind) != DOXA.Derived)
        if field.key and field.key.kind not in asked:
            yield field.key.kind

    def name_item(self, slot: Slot) -> Term:
        return part_iri(slot.holder, slot.field.name, slot.step)

    def refuse_key(self, holder: Term, form: Form, key: str, given: Any) -> None:
        names = [field.name for field in form.fields.values()]
        message = unknown("field", key, names or ["none"])
        if outer := self._places.get(holder):
            self.faults.append((place := below(outer, key), f"{place}: {message}"))
        else:
            self.faults.append((key, message))

    def refuse_repeat(self, slot: Slot, term: Term) -> None:
        self.refuse(
            slot,
            "repeats an earlier item, and this field would count it once. To keep repeats, give "
            "its shape an sh:node with the property rdf:value",
        )

    def refuse(self, slot: Slot, reason: str) -> None:
        self.faults.append((place := self._place(slot), f"{place} {reason}."))

    def _place(self, slot: Slot) -> str:
        place = self._places.get(slot.holder, "")
        if not (place and slot.field.path == RDF.value):
            place = field_in(place, slot.field.name)
        return place if slot.step is None or slot.holder == _ROW else below(place, slot.step)


def field_in(place: str, name: str) -> str:
    """A row's own field goes by its bare name, whatever characters that has."""
    return below(place, name) if place else name


def is_entity(form: Form) -> bool:
    """An entity's own fields say who sees it, and an import would not heed them."""
    return MEM.visibility in form.fields


def _as_id(given: Any) -> Any:
    """A column of whole numbers with a gap in it is often saved as fractions."""
    is_whole = (
        isinstance(given, Decimal) and given.adjusted() < 100 and given == given.to_integral()
    )
    return int(given) if is_whole else given


def _choice(field: Field, given: Any) -> Term | None:
    """The one member of `sh:in` that a text names."""
    if not (field.choices and isinstance(given, str)) or field.datatype:
        return None
    found = [c for c in field.choices if (text_of if is_literal(c) else local_name)(c) == given]
    return found[0] if len(found) == 1 else None
