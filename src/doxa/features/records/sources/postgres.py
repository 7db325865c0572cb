"""Tables and queries in PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import psycopg
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from doxa.errors import BadInput, Unavailable
from doxa.features.records.batches import Row
from doxa.features.records.sources import typed
from doxa.rdf.json_text import parse_json
from doxa.settings import Settings
from doxa.store.log.postgres import URL_FORM, parameters_in

_FETCHED = 5000
_TYPED = {"bool", "bytea", "float4", "float8", "int2", "int4", "int8", "json", "jsonb", "numeric"}
_TIMES = {"date", "time", "timestamp", "timestamptz", "timetz"}
_SPELLING = """SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO;
    SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 1"""
"""So that a record's text does not depend on who reads it."""


@contextmanager
def snapshot(url: str, settings: Settings) -> Iterator[Callable[[str], Iterator[Row]]]:
    """Runs queries in one transaction, which cannot write."""
    if not (given := parameters_in(url)):
        raise BadInput("bad-source", f"The database's URL must be like {URL_FORM}.")
    try:
        parameters = {"application_name": "doxa", **given, "client_encoding": "utf8"}
        with closing(psycopg.connect(**parameters)) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(_SPELLING)
            set_json_loads(partial(parse_json, settings=settings), connection)
            # The rest stay text. psycopg would turn an interval of a month into 30 days.
            for kind in connection.adapters.types:
                if kind.name not in _TYPED | _TIMES:
                    connection.adapters.register_loader(kind.oid, TextLoader)
            yield partial(_select, connection)
    except psycopg.Error as error:
        raise Unavailable("unreachable", f"Cannot reach PostgreSQL: {_cause(error)}.") from None


def _select(connection: psycopg.Connection[Any], query: str) -> Iterator[Row]:
    try:
        with connection.cursor("doxa_import") as cursor:
            cursor.itersize = _FETCHED
            cursor.execute(query)
            yield from typed.table([column.name for column in cursor.description or ()], cursor)
    except psycopg.Error as error:
        raise BadInput("bad-source", f"PostgreSQL says: {_cause(error)}.") from None


def _cause(error: psycopg.Error) -> str:
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")
