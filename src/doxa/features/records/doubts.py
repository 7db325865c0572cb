"""What reads without a fault, and yet may not be what a table's author meant."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from doxa.features.records.literals import MAY_BE_THOUSANDS, Spelling
from doxa.packs.forms import Field
from doxa.rdf.vocabulary import INTEGERS, NUMBERS

_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


class Doubts:
    def __init__(self, source: str, columns: Mapping[str, Field], spelling: Spelling) -> None:
        self._source = source
        self._unsettled = {
            name
            for name, field in columns.items()
            if field.datatype in NUMBERS and field.datatype not in INTEGERS
            if not spelling.decimal_mark
        }
        """The columns in which no point has yet proved to be a decimal one."""
        self._examples: dict[str, tuple[int | str, str]] = {}
        self._last: tuple[int | str, dict[str, Any]] = 0, {}

    def see(self, place: int | str, record: dict[str, Any]) -> None:
        self._last = place, record
        for name in self._unsettled.intersection(record):
            if isinstance(cell := record[name], str) and "." in cell:
                self._examples.setdefault(name, (place, cell))
                if not MAY_BE_THOUSANDS.fullmatch(cell.strip()):
                    self._unsettled.remove(name)

    def warnings(self) -> Iterator[str]:
        for name, (place, cell) in self._examples.items():
            if name in self._unsettled:
                yield (
                    f"{self._source}, row {place}: the point in {name} {cell} was read as a "
                    "decimal mark. If it marks thousands, give --decimal-mark ,"
                )
        place, record = self._last
        if _TOTAL.fullmatch(str(next(iter(record.values()), ""))):
            yield f"{self._source}, row {place} looks like a total, and was read as a record."
