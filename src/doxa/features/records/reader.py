"""Turn a record into triples, as its form says. Imported rows and actions both pass through here.

RDF has no order and no repeats, so the reader adds what keeps them:

    ?order shop:items [ doxa:index 0 ; shop:sku "a" ] .        a nested record
    ?order shop:payments [ doxa:index 0 ; rdf:value 400 ] .    a value that may repeat
    ?order shop:tags "new" ; doxa:item [ doxa:of shop:tags ; doxa:index 0 ; rdf:value "new" ] .
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from doxa.packs.forms import Field, Form, Key
from doxa.rdf.terms import Term, Triple
from doxa.rdf.values import identity
from doxa.rdf.vocabulary import DOXA, RDF, XSD

Record: TypeAlias = Mapping[str, Any]


class Slot(NamedTuple):
    """Where a value stands."""

    holder: Term
    field: Field
    step: str | int | None = None
    """Its position in an array, or its key in an object of records."""


class Reader(ABC):
    """A subclass says what a single value means, what nodes are called, and how to refuse."""

    def __init__(self) -> None:
        self.triples: list[Triple] = []

    @abstractmethod
    def form_under(self, field: Field) -> Form | None:
        """What a record nested in this field may hold, if it may be one."""

    @abstractmethod
    def as_record(self, given: Any, form: Form) -> Record | None:
        """The members of an object. None for any other value."""

    @abstractmethod
    def term_for(self, slot: Slot, given: Any) -> Term | None:
        """What a single value stands for. None once it has been refused."""

    @abstractmethod
    def nest(self, slot: Slot, form: Form, given: Any, record: Record) -> Term | None:
        """Name a nested record, and `take` it."""

    @abstractmethod
    def name_item(self, slot: Slot) -> Term:
        """A new node, to hold a value's position."""

    @abstractmethod
    def refuse_key(self, holder: Term, form: Form, key: str, given: Any) -> None: ...

    @abstractmethod
    def refuse_repeat(self, slot: Slot, term: Term) -> None: ...

    @abstractmethod
    def refuse(self, slot: Slot, reason: str) -> None:
        """`reason` goes on from the name of the slot: "must be an object"."""

    def take(self, node: Term, form: Form, record: Record) -> None:
        for key, given in record.items():
            if not (field := form.spellings.get(key)):
                self.refuse_key(node, form, key, given)
            elif given is not None:
                self.take_field(node, field, given)

    def take_field(self, node: Term, field: Field, given: Any) -> None:
        if isinstance(given, list):
            self._take_array(node, field, given)
        elif (entries := self.as_map(field, given)) is not None:
            self.triples.append((node, DOXA.map, field.path))
            for key, entry in entries.items():
                self._take_value(Slot(node, field, key), entry)
        else:
            self._take_value(Slot(node, field), given)

    def as_map(self, field: Field, given: Any) -> Record | None:
        """The entries of an object whose keys are ids, and so are no fields."""
        if field.keyed_by and field.max_count != 1 and (form := self.form_under(field)):
            entries = self.as_record(given, form)
            if entries is not None and form.spellings.keys().isdisjoint(entries):
                return entries
        return None

    def with_key(self, slot: Slot, form: Form, record: Record, path: Term) -> Record | None:
        """An entry of such an object, with its key as the value of `path`."""
        key_slot = Slot(slot.holder, form.fields.get(path) or Field(path), slot.step)
        if (own := value_in(record, form, path)) is None:
            return {**record, path: slot.step}
        if self.term_for(key_slot, own) == self.term_for(key_slot, slot.step):
            return record
        self.refuse(slot, f"stands under one id, and gives another as {key_slot.field.name!r}")
        return None

    def identify(self, holder: Term, key: Key, values: list[Any]) -> Term | None:
        """The record that these values of a key's fields name."""
        terms = []
        for field, given in zip(key.fields, values, strict=True):
            if given is None or given == "" or isinstance(given, list):
                self.refuse(Slot(holder, field), "is part of the key, so it needs one value")
            elif term := self.term_for(Slot(holder, field), given):
                terms.append(term)
        return key.iri(terms) if len(terms) == len(values) else None

    def _take_array(self, node: Term, field: Field, items: list[Any]) -> None:
        if not items:
            self.triples.append((node, DOXA.emptyArray, field.path))
        # The gate refuses a longer one, so its order need not be kept.
        is_kept = field.max_count is None or len(items) <= field.max_count
        seen = set[Term]()
        for position, given in enumerate(items):
            slot = Slot(node, field, position)
            term, is_part = self._take_value(slot, given)
            if term and identity(term) in seen:
                self.refuse_repeat(slot, term)
            elif term:
                seen.add(identity(term))
                if is_kept:
                    self._keep_position(slot, term, is_part)

    def _keep_position(self, slot: Slot, term: Term, is_part: bool) -> None:
        item = term if is_part else self.name_item(slot)
        if not is_part:
            self.triples += [
                (slot.holder, DOXA.item, item),
                (item, DOXA.of, slot.field.path),
                (item, RDF.value, term),
            ]
        self.triples.append((item, DOXA.index, f'"{slot.step}"^^{XSD.integer}'))

    def _take_value(self, slot: Slot, given: Any) -> tuple[Term | None, bool]:
        """Its term, and whether that is a part of its holder, which no other node shares."""
        field, record = slot.field, None
        if form := self.form_under(field):
            record = self.as_record(given, form)
            if record is None and form.wraps_a_value and not field.key:
                record = {RDF.value: given}
        if not form or record is None:
            term = self.term_for(slot, given)
        elif field.key and not field.node and is_only_a_key(record, form, field.key):
            term = self.identify(slot.holder, field.key, key_values(record, form, field.key))
        else:
            term = self._take_nested(slot, form, given, record)
        if term:
            self.triples.append((slot.holder, field.path, term))
        return term, record is not None and not field.key

    def _take_nested(self, slot: Slot, form: Form, given: Any, record: Record) -> Term | None:
        if not (isinstance(slot.step, str) and (path := slot.field.keyed_by)):
            return self.nest(slot, form, given, record)
        whole = self.with_key(slot, form, record, path)
        node = None if whole is None else self.nest(slot, form, given, whole)
        if node and whole is not record:
            self.triples.append((slot.holder, DOXA.omits, slot.field.path))
        return node


def value_in(record: Record, form: Form, path: Term) -> Any:
    """Under whichever spelling of that field the record uses."""
    fields = form.spellings
    found = (given for key, given in record.items() if key in fields and fields[key].path == path)
    return next((given for given in found if given is not None), None)


def key_values(record: Record, form: Form, key: Key) -> list[Any]:
    return [value_in(record, form, path) for path in key.paths]


def is_only_a_key(record: Record, form: Form, key: Key) -> bool:
    paths = [field.path if (field := form.spellings.get(name)) else None for name in record]
    return set(paths) == set(key.paths)
