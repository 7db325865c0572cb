"""Where records come from. The caller reads them, so the server opens no file or database."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, cast

from doxa.errors import BadInput, NotFound, UnsupportedFormat
from doxa.features.records.batches import Batch, Row, rows_of
from doxa.features.records.sources import sqlite, text
from doxa.features.records.sources.typed import as_json
from doxa.settings import Settings

RecordSource: TypeAlias = str | PathLike[str] | Iterable[Mapping[str, Any]] | Mapping[str, Any]
"""A file; a table or a SELECT; or records, by themselves or by their ids."""

_Select: TypeAlias = Callable[[str], Iterator[Row]]

_QUERY = re.compile(r"\s*(\(|--|/\*|(select|with)[\s*(])", re.IGNORECASE)
_DATABASE_URL = re.compile(r"[\w+]+://\S*@|(postgres(ql)?|sqlite)(\+\w+)?://", re.IGNORECASE)
_SHOWN = 60


def rows_in(source: str, database: str | None, settings: Settings) -> Iterator[Row]:
    """The rows of a file or, given a database's URL, of a table or a SELECT."""
    with ExitStack() as resources:
        select = resources.enter_context(_snapshot(database, settings)) if database else None
        yield from _open(source, select, settings)[1]


@contextmanager
def batches_of(
    sources: Iterable[tuple[str, RecordSource]],
    database: str | None,
    settings: Settings,
    watch: Callable[[Iterator[Row]], Iterable[Row]] = iter,
) -> Iterator[tuple[Batch, ...]]:
    """Copy each class's source to a scratch file. The database is closed before they are used."""
    with tempfile.TemporaryDirectory(prefix="doxa-import-") as home:
        batches = []
        with ExitStack() as resources:
            select = resources.enter_context(_snapshot(database, settings)) if database else None
            for number, (kind, source) in enumerate(sources):
                _refuse_url(kind)
                name, rows = _open(source, select, settings)
                batches.append(Batch.spooled(kind, name, watch(rows), Path(home, str(number))))
        yield tuple(batches)


def _open(
    source: RecordSource, select: _Select | None, settings: Settings
) -> tuple[str, Iterator[Row]]:
    """Its name, for messages, and its rows."""
    if isinstance(source, str | PathLike):
        _refuse_url(name := fspath(source))
        if not (select and isinstance(source, str)):
            rows = _file(name, settings)
        elif _QUERY.match(name):
            rows, name = select(name), " ".join(name.split())
            name = name[:_SHOWN] + "…" * (len(name) > _SHOWN)
        else:
            quoted = ('"' + part.replace('"', '""') + '"' for part in name.split("."))
            rows = select(f"SELECT * FROM {'.'.join(quoted)}")
    else:
        name, rows = "the records", _given(source)
    return name, _naming(name, rows)


def _refuse_url(given: str) -> None:
    """One in the wrong place would be quoted in a message, password and all."""
    if _DATABASE_URL.match(given.strip()):
        raise BadInput(
            "bad-source",
            "A database's URL is not a class or a source. Give it apart, as in "
            "CLASS=TABLE --from URL.",
        )


def _naming(name: str, rows: Iterator[Row]) -> Iterator[Row]:
    try:
        yield from rows
    except BadInput as error:
        raise BadInput(error.code, f"Cannot read {name}. {error.detail}", **error.extra) from None


def _given(records: Iterable[Any]) -> Iterator[Row]:
    if isinstance(records, Mapping):
        yield from rows_of(as_json(records, 1))
    else:
        yield from ((place, as_json(record, place)) for place, record in enumerate(records, 1))


def _file(name: str, settings: Settings) -> Iterator[Row]:
    with_sheet = re.fullmatch(r"(.*\.xlsx)#(.+)", name, re.IGNORECASE)
    path = Path(with_sheet[1] if with_sheet else name)
    if not path.is_file():
        raise NotFound(
            "no-source", f"There is no file {path}. For a table, give its database with --from."
        )
    match path.suffix.lower():
        case ".csv" | ".tsv":
            yield from text.table(path)
        case ".json":
            yield from text.document(path, settings)
        case ".jsonl" | ".ndjson":
            yield from text.lines(path, settings)
        case ".parquet":
            yield from _extra("parquet", name).rows(path)
        case ".xlsx":
            yield from _extra("xlsx", name).rows(path, with_sheet and with_sheet[2])
        case _:
            raise UnsupportedFormat(
                "unsupported-format",
                f"Cannot tell the format of {name}. Its name must end in .csv, .tsv, .json, "
                ".jsonl, .ndjson, .parquet or .xlsx.",
            )


def _snapshot(url: str, settings: Settings) -> AbstractContextManager[_Select]:
    if url.startswith("sqlite:///"):
        return sqlite.snapshot(Path(url.removeprefix("sqlite:///")))
    if url.startswith(("postgresql://", "postgres://")):
        opened = _extra("postgres", "PostgreSQL").snapshot(url, settings)
        return cast(AbstractContextManager[_Select], opened)
    raise BadInput("bad-source", "A database's URL starts with postgresql:// or sqlite:///.")


def _extra(module: str, what: str) -> ModuleType:
    """Each of these modules has the name of the extra that installs its library."""
    try:
        return import_module(f"{__name__}.{module}")
    except ImportError as error:
        raise NotFound(
            f"no-{module}", f"Reading {what} needs the extra `doxa[{module}]`: {error}"
        ) from None
