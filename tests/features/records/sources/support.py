"""Sources for the pack `post`, in each format."""

import csv
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from doxa import DoxaError

POST = Path(__file__).parent / "post"


def write(path, header, *rows):
    """A table, in the format that the name asks for."""
    records = [dict(zip(header, row, strict=True)) for row in rows]
    match path.suffix:
        case ".csv" | ".tsv":
            with path.open("w", newline="") as file:
                dialect = "excel" if path.suffix == ".csv" else "excel-tab"
                csv.writer(file, dialect).writerows([header, *rows])
        case ".json":
            path.write_text(json.dumps(records))
        case ".jsonl":
            path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        case ".parquet":
            pq.write_table(pa.Table.from_pylist(records), path)
        case ".xlsx":
            workbook(header, *rows).save(path)
    return path


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def counts(report):
    names = "added", "changed", "unchanged", "removed", "skipped"
    return {name: report[name] for name in names if report[name]}


def refusal(kb, sources, **options):
    """Of an import, which must have stored nothing."""
    commit = kb.commit
    with pytest.raises(DoxaError) as caught:
        kb.import_records(sources, **options)
    assert kb.commit == commit
    return caught.value
