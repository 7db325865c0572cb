"""One sheet of an Excel workbook."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_datetime

from doxa.errors import BadInput, DoxaError, unknown
from doxa.features.records.batches import Row
from doxa.features.records.sources.typed import as_json

_DIGITS = 15
"""A spreadsheet keeps no more. Those after them are noise."""


def rows(path: Path, sheet: str | None) -> Iterator[Row]:
    try:
        sheet = _chosen(path, sheet)
        # openpyxl gives formulas or their results. This second pass runs only as far as needed.
        with closing(_cells(path, sheet, results=True)) as results:
            for row, written in _cells(path, sheet, results=False):
                cells = written
                if any(cell.data_type == "f" for cell in written):
                    cells = next(found for number, found in results if number == row)
                values = list(map(_value, cells, written))
                if any(value is not None for value in values):
                    yield row, values
    except DoxaError:
        raise
    except Exception as error:  # A damaged file fails in zipfile, in XML or anywhere in openpyxl.
        raise BadInput("bad-source", f"It is not a sound .xlsx workbook: {error}") from None


def _chosen(path: Path, name: str | None) -> str:
    with closing(load_workbook(path, read_only=True)) as book:
        sheets = book.worksheets
        if name:
            if name not in (titles := [sheet.title for sheet in sheets]):
                raise BadInput("bad-source", unknown("sheet", name, titles))
            return name
        filled = [s.title for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
        if len(filled) > 1:
            raise BadInput(
                "bad-source",
                f"It has the sheets {', '.join(filled)}. Name one, as in {path.name}#{filled[0]}.",
            )
        return filled[0] if filled else sheets[0].title


def _cells(path: Path, name: str, results: bool) -> Generator[tuple[int, Any]]:
    with closing(load_workbook(path, read_only=True, data_only=results)) as book:
        sheet: Any = book[name]
        sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
        yield from enumerate(sheet.rows, 1)


def _value(cell: Any, written: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":
        raise BadInput("bad-source", f"Cell {cell.coordinate} holds the error {value}. Correct it.")
    if value is None and written.data_type == "f" and cell.data_type == "n":
        raise BadInput(
            "bad-source",
            f"The formula in cell {written.coordinate} has no saved result. "
            "Open the file in a spreadsheet, and save it.",
        )
    if value is None or isinstance(value, str):
        return value if value and value.strip() else None
    if cell.data_type == "n":
        if abs(value) >= 10**_DIGITS:
            return f"{value:.{_DIGITS}g}"  # An integer field refuses this form, as rounded.
        if isinstance(value, float):
            value = float(f"{value:.{_DIGITS}g}")
        elif re.fullmatch("00+", cell.number_format):
            return f"{value:0{len(cell.number_format)}}"  # The postcode that is shown as 01234.
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date() if is_datetime(cell.number_format.lower()) == "date" else value
    return as_json(value, cell.row)
