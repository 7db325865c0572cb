"""Tables and queries in a SQLite file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from doxa.errors import BadInput, NotFound
from doxa.features.records.batches import Row
from doxa.features.records.sources import typed


@contextmanager
def snapshot(path: Path) -> Iterator[Callable[[str], Iterator[Row]]]:
    """Runs queries in one transaction, which cannot write."""
    try:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    except sqlite3.Error as error:
        raise NotFound("no-source", f"Cannot open {path.absolute()}: {error}.") from None
    with closing(connection):
        connection.execute("BEGIN")
        yield partial(_select, connection)


def _select(connection: sqlite3.Connection, query: str) -> Iterator[Row]:
    try:
        cursor = connection.execute(query)
        yield from typed.table([column[0] for column in cursor.description or ()], cursor)
    except sqlite3.Error as error:
        raise BadInput("bad-source", f"SQLite says: {str(error).rstrip('.')}.") from None
