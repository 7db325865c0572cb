"""Outline the shapes that some sample records fit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

from doxa.errors import BadInput
from doxa.features.ontologies.drafts.datatypes import datatype_for
from doxa.features.ontologies.drafts.links import key_of
from doxa.features.ontologies.drafts.outline import Outline, Property, Shape, snake, unused
from doxa.features.records.batches import Batch, Row
from doxa.features.records.sheets import as_object
from doxa.rdf.vocabulary import RDF, XSD
from doxa.settings import Settings

Record: TypeAlias = dict[str, Any]

_ID = re.compile(r"^\d|\d\d|@")
_MOST_FIELDS = 200
"""A nested object with more keys than this is taken to be keyed by id."""
_TOP_ROWS = 20
"""A table's header is looked for in these."""


def outline_class(
    outline: Outline, shape: Shape, batches: list[Batch], others: list[str], settings: Settings
) -> None:
    """`others` are the names of the other sources' classes."""
    rows, unnamed = list[Row](), set[str]()
    for batch in batches:
        rows += _records(batch, shape, unnamed, settings)
    records = [record for _, record in rows]
    if rows and all(isinstance(place, str) for place, _ in rows):
        entries = [(str(place), record) for place, record in rows]
        shape.key = [_own_key(entries) or unused(_keys(records), "id", "key")]
        records = [{shape.key[0]: place} | record for place, record in entries]
    _fill(outline, shape, records)
    for name in unnamed:
        shape.properties[name].min_count = 0  # No header could show that it is there.
    shape.key = shape.key or key_of(shape, others)


def _records(batch: Batch, shape: Shape, unnamed: set[str], settings: Settings) -> Iterator[Row]:
    rows = batch.rows(settings)
    if not (top := list(islice(rows, _TOP_ROWS))):
        raise BadInput("empty-source", f"{batch.name} has no records to draft a class from.")
    header = _header(batch, top) if all(isinstance(cells, list) for _, cells in top) else []
    shape.properties |= {name: Property(name) for name in header if name}
    for place, record in chain(top, rows):
        if header and isinstance(record, list):
            record = as_object(header, record)
            unnamed |= record.keys() - header
        elif not isinstance(record, dict) or not record or "" in record:
            raise BadInput(
                "bad-source", f"{batch.name}, row {place}: a record is an object with named fields."
            )
        yield place, record


def _header(batch: Batch, top: list[Row]) -> list[str]:
    """Takes it out of `top`, with any title above it, which fills fewer cells."""
    widths = [sum(cell is not None for cell in cells) for _, cells in top]
    start = next((n for n, width in enumerate(widths) if width > max(widths) / 2), 0)
    names = ["" if cell is None else str(cell).strip() for cell in top[start][1]]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise BadInput("bad-source", f"{batch.name} has two columns for {twice[0]}.")
    del top[: start + 1]
    return names


def _fill(outline: Outline, shape: Shape, records: list[Record]) -> None:
    columns = defaultdict[str, list[Any]](list, {name: [] for name in shape.properties})
    for record in records:
        for name, value in record.items():
            columns[name] += [] if value is None else [value]
    for name, values in columns.items():
        shape.properties[name] = found = _property(outline, shape, name, values)
        is_in_all = 0 < len(values) == len(records)
        found.min_count = int(is_in_all and found.max_count == 1)


def _property(outline: Outline, holder: Shape, name: str, values: list[Any]) -> Property:
    arrays = [value for value in values if isinstance(value, list)]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    found, kinds = Property(name, max_count=None if arrays else 1), set(map(type, items))
    if kinds.isdisjoint({dict, list, type(None)}):
        found.samples, found.datatype = items, datatype_for(name, items, holder.is_text)
        # Amounts and times may repeat, even if no sample does.
        found.keeps_repeats = bool(arrays) and (
            found.datatype not in (None, XSD.string) or any(len({*a}) < len(a) for a in arrays)
        )
        return found
    if kinds == {dict} and (keys := _keys(items)) and "" not in keys:
        entries = [entry for item in items for entry in item.items()]
        if not arrays and _are_records_by_id(entries):
            return _map(outline, holder, name, entries)
        if not _are_ids(keys):
            found.nested = outline.add_nested(holder, name, is_plural=bool(arrays))
            _fill(outline, found.nested, items)
            return found
    return Property(name, RDF.JSON, note="No shape fits its samples, so it is kept whole.")


def _map(outline: Outline, holder: Shape, name: str, entries: list[tuple[str, Record]]) -> Property:
    shape, ids = outline.add_nested(holder, name, is_plural=True), [key for key, _ in entries]
    own = _own_key(entries)
    wanted = "date" if datatype_for("", ids, is_text=False) == XSD.date else "key"
    key = own or unused({*ids, *_keys(entry for _, entry in entries)}, wanted)
    _fill(outline, shape, [{key: place} | entry for place, entry in entries])
    # Numbers may start again in each holder, and so may names.
    is_text_id = snake(key).split("_")[-1] == "id" and shape.properties[key].datatype == XSD.string
    if is_text_id and len(set(ids)) == len(ids) and all(ids):
        shape.is_class, shape.key = True, [key]
    return Property(name, nested=shape, max_count=None, keyed_by=None if shape.key else key)


def _are_records_by_id(entries: list[tuple[str, Any]]) -> bool:
    if not all(isinstance(entry, dict) for _, entry in entries):
        return False
    ids, fields = {key for key, _ in entries}, _keys(entry for _, entry in entries)
    are_fields = "" not in fields and not _are_ids(fields)
    is_distinct = ids.isdisjoint({*fields, *map(snake, fields)})
    return are_fields and is_distinct and (_are_ids(ids) or bool(_own_key(entries)))


def _are_ids(keys: set[str]) -> bool:
    return len(keys) > _MOST_FIELDS or all(map(_ID.search, keys))


def _own_key(entries: list[tuple[str, Record]]) -> str | None:
    """The field in which each record repeats the id that it stands under."""
    for name, first in entries[0][1].items():
        values = ((key, record.get(name)) for key, record in entries)
        kind = type(first)
        if kind in (str, int) and all(type(v) is kind and str(v) == key for key, v in values):
            return name
    return None


def _keys(records: Iterable[Record]) -> set[str]:
    return {key for record in records for key in record}
