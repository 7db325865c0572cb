"""The values of a source that has types, as JSON's. Numbers keep their digits."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral
from typing import Any
from uuid import UUID

from doxa.errors import BadInput
from doxa.features.records.batches import Row
from doxa.rdf.json_text import below

_EXACT_FLOATS = 2**53


def table(columns: list[str], rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """The header is row 0, so that records count from 1."""
    yield 0, columns
    for row, cells in enumerate(rows, 1):
        yield row, [as_json(cell, row, name) for name, cell in zip(columns, cells, strict=True)]


def as_json(value: Any, row: int, field: str = "") -> Any:
    match value:
        case Enum():
            return as_json(value.value, row, field)
        case None | str() | int():
            return value
        case float() | Decimal():
            return _number(value)
        case Integral():
            return int(value)
        case date() | time():
            text = value.isoformat()
            return None if text == "NaT" else text  # As pandas writes a gap.
        case timedelta():
            return _duration(value)
        case UUID():
            return str(value)
        case bytes():
            return base64.b64encode(value).decode()
        case Mapping():
            members = ((str(as_json(key, row, field)), member) for key, member in value.items())
            return {key: as_json(member, row, below(field, key)) for key, member in members}
        case list() | tuple():
            return [as_json(item, row, below(field, n)) for n, item in enumerate(value)]
    raise BadInput(
        "bad-source",
        f"In row {row}, {field.lstrip('.') or 'the record'} is of type {type(value).__name__}. "
        "Give text, numbers, dates, lists and dicts.",
    )


def _number(value: float | Decimal) -> Decimal | str | None:
    number = Decimal(str(value))
    if number.is_nan():
        return None  # As pandas writes a gap.
    if number.is_infinite():
        return "INF" if number > 0 else "-INF"
    if isinstance(value, float) and abs(value) >= _EXACT_FLOATS:
        return f"{number:e}"  # It may have been rounded, and an integer field refuses this form.
    return number


def _duration(span: timedelta) -> str:
    size = abs(span)
    seconds = f"{size.seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' * (span.days < 0)}P{size.days}DT{seconds}S"
