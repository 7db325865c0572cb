"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from doxa.errors import BadInput
from doxa.features.records.batches import Row
from doxa.features.records.sources import typed


def rows(path: Path) -> Iterator[Row]:
    try:
        with path.open("rb") as file:
            parquet = ParquetFile(file)
            # pandas saves the row numbers of a filtered frame under such a name.
            names = [n for n in parquet.schema_arrow.names if not n.startswith("__index_level_")]
            batches = (
                map(_values, batch.select(names).columns) for batch in parquet.iter_batches()
            )
            yield from typed.table(names, (r for b in batches for r in zip(*b, strict=True)))
    except (pa.ArrowException, OSError, OverflowError, KeyError, ValueError) as error:
        raise BadInput("bad-source", f"pyarrow says: {str(error).strip()}") from None


def _values(column: Any) -> Any:
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # Or 0.1 would be 0.10000000149.
    return column.to_pylist(maps_as_pydicts="strict")
