"""CSV, TSV, JSON and JSON Lines."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from doxa.errors import BadInput
from doxa.features.records.batches import Row, rows_of
from doxa.features.records.sources import arrays
from doxa.rdf.json_text import parse_json
from doxa.settings import Settings

_DELIMITERS = "\t;|,"
"""The comma loses a tie, as the likeliest to be part of a text."""
_SAMPLE_LINES = 100
_ANY_SIZE = 2**31 - 1


def table(path: Path) -> Iterator[Row]:
    """Cells stay text, since only the shape can tell the postcode 01234 from a number."""
    csv.field_size_limit(_ANY_SIZE)
    lines = _text_of(path)
    sample = list(islice(lines, _SAMPLE_LINES))
    delimiters = "\t" if path.suffix.lower() == ".tsv" else _DELIMITERS
    delimiter = max(delimiters, key=lambda delimiter: _evenness(sample, delimiter))
    # In `a, b` the space is layout, but only if each line has it.
    is_spaced = {f"{delimiter} " in text for text in sample if delimiter in text} == {True}
    reader = csv.reader(
        chain(sample, lines), delimiter=delimiter, skipinitialspace=is_spaced, strict=True
    )
    line = 1
    try:
        for texts in reader:
            if any(cells := [cell if cell.strip() else None for cell in texts]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise BadInput(
            "syntax-error",
            f"A cell in row {line} opens with a quote, and does not end with one. "
            "Put the whole cell in quotes, and double each quote inside it.",
            line=line,
        ) from None


def _text_of(path: Path) -> Iterator[str]:
    count = 0
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for line in file:
                count += 1
                yield line
    except UnicodeDecodeError as error:
        count += error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            "syntax-error", f"Line {count} is not UTF-8. Save the file as UTF-8.", line=count
        ) from None


def _evenness(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows it splits alike, and into how many cells. A title or a decimal comma misleads
    `csv.Sniffer`."""
    widths = Counter(map(len, csv.reader(sample, delimiter=delimiter)))
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))


def document(path: Path, settings: Settings) -> Iterator[Row]:
    """An array is read an item at a time. Anything else is read whole, and so is an array with a
    fault, so that the message can give its place in the file."""
    count = 0
    with suppress(BadInput, ValueError), path.open(encoding="utf-8-sig", newline="") as file:
        for item in arrays.items(file):
            [record] = parse_json(f"[{item}]", settings)
            yield (count := count + 1), record
        return
    yield from rows_of(parse_json(path.read_bytes(), settings))[count:]


def lines(path: Path, settings: Settings) -> Iterator[Row]:
    for number, line in enumerate(_text_of(path), 1):
        try:
            if line.strip():
                yield number, parse_json(line.rstrip(), settings)
        except BadInput as error:
            detail = error.detail.replace("at line 1, column", "at column")
            raise BadInput(error.code, f"Line {number}: {detail}", line=number) from None
