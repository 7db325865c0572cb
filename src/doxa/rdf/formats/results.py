"""Writes the results of a query in the formats that clients ask for, and reads a table back."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, TypeAlias, cast

import pyoxigraph as ox

from doxa.errors import BadInput, NotAcceptable
from doxa.rdf.formats import rdfxml
from doxa.rdf.terms import NO_GRAPH
from doxa.rdf.vocabulary import NUMBERS

Result: TypeAlias = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Table: TypeAlias = tuple[list[str], list[list[Any]]]
"""The names of the variables, and a row of values for each solution."""

TSV = "text/tab-separated-values"
"""In JSON, pyoxigraph reads no term over 8 MB."""

SPREADSHEET = "text/csv; profile=spreadsheet"
"""CSV in which no cell is a formula, marked as UTF-8 in the way that Excel needs."""

_TABLES = {
    "application/sparql-results+json": ox.QueryResultsFormat.JSON,
    "application/sparql-results+xml": ox.QueryResultsFormat.XML,
    "text/csv": ox.QueryResultsFormat.CSV,
    TSV: ox.QueryResultsFormat.TSV,
    SPREADSHEET: ox.QueryResultsFormat.CSV,
    "application/json": ox.QueryResultsFormat.JSON,
    "application/xml": ox.QueryResultsFormat.XML,
    "text/xml": ox.QueryResultsFormat.XML,
}
_GRAPHS = {
    "text/turtle": ox.RdfFormat.TURTLE,
    "application/n-triples": ox.RdfFormat.N_TRIPLES,
    "application/ld+json": ox.RdfFormat.JSON_LD,
    "application/rdf+xml": ox.RdfFormat.RDF_XML,
    "application/n-quads": ox.RdfFormat.N_QUADS,
    "application/trig": ox.RdfFormat.TRIG,
    "text/n3": ox.RdfFormat.TURTLE,
    "application/x-turtle": ox.RdfFormat.TURTLE,
    "application/turtle": ox.RdfFormat.TURTLE,
    "application/json": ox.RdfFormat.JSON_LD,
    "application/xml": ox.RdfFormat.RDF_XML,
    "text/xml": ox.RdfFormat.RDF_XML,
    "text/plain": ox.RdfFormat.N_TRIPLES,
}
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # also at full width


@contextmanager
def evaluating() -> Iterator[None]:
    """Results are lazy, so a query can still fail while they are read."""
    try:
        yield
    except (RuntimeError, SyntaxError) as error:
        raise BadInput("query-failed", f"The query cannot run: {error}") from None


def media_types(form: str) -> list[str]:
    """What `write_results` can write for a form of query, with the default first."""
    return list(_GRAPHS if form in ("construct", "describe") else _TABLES)


def write_results(
    result: Result, media_type: str, output: IO[bytes], prefixes: Mapping[str, str]
) -> None:
    """Call this on the thread that ran the query. `output` is left open."""
    offered = _GRAPHS if isinstance(result, ox.QueryTriples) else _TABLES
    if media_type not in offered:
        raise NotAcceptable(
            "not-acceptable",
            f"These results cannot be written as {media_type}. Ask for {', '.join(offered)}.",
        )
    if offered[media_type] == ox.RdfFormat.RDF_XML:  # pyoxigraph's own may be ill-formed.
        triples = cast(ox.QueryTriples, result)
        rdfxml.write(((str(s), str(p), str(o), NO_GRAPH) for s, p, o in triples), output)
    elif isinstance(result, ox.QueryTriples):
        ox.serialize(result, output, _GRAPHS[media_type], prefixes=dict(prefixes))
    elif media_type == SPREADSHEET and isinstance(result, ox.QuerySolutions):
        names = [variable.value for variable in result.variables]
        write_spreadsheet(names, (map(_cell, solution) for solution in result), output)
    elif offered[media_type] == ox.QueryResultsFormat.XML:
        result.serialize(cast(IO[bytes], _EscapingWriter(output)), _TABLES[media_type])
    else:
        result.serialize(output, _TABLES[media_type])


def read_table(tsv: bytes) -> bool | Table:
    """What `write_results` wrote as TSV."""
    results = ox.parse_query_results(tsv, ox.QueryResultsFormat.TSV)
    if isinstance(results, ox.QueryBoolean):
        return bool(results)
    names = [variable.value for variable in results.variables]
    try:
        return names, [list(solution) for solution in results]
    except SyntaxError:  # That parser is never lenient, and a load may have kept a bad tag.
        return names, [list(map(_read_cell, row.split(b"\t"))) for row in tsv.split(b"\n")[1:-1]]


def _read_cell(cell: bytes) -> object:
    if not cell:
        return None
    return next(ox.parse(b"<a:> <a:> %b ." % cell, ox.RdfFormat.TURTLE, lenient=True)).object


class _EscapingWriter(io.RawIOBase):
    """pyoxigraph writes control characters bare. A parser drops a return, and stops at the rest."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output

    def write(self, data: Any) -> int:
        if _NOT_XML.search(data):
            raise NotAcceptable(
                "not-acceptable",
                "A value holds a control character, which XML cannot express. Ask for JSON.",
            )
        self._output.write(data.replace(b"\r", b"&#13;"))
        return len(data)


def write_spreadsheet(
    heading: Iterable[str], rows: Iterable[Iterable[str]], output: IO[bytes]
) -> None:
    """Text from users has to pass `as_inert` first."""
    text = io.TextIOWrapper(output, encoding="utf-8-sig", newline="")
    try:
        # Quoting every cell keeps it whole where a spreadsheet also splits at `;`.
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        writer.writerow(heading)
        writer.writerows(rows)
    finally:
        text.detach()


def _cell(node: object) -> str:
    if not isinstance(node, ox.Literal):
        return node.value if isinstance(node, ox.NamedNode) else str(node or "")
    text = node.value
    is_number = str(node.datatype) in NUMBERS and not text.lstrip("+-").strip("0123456789.")
    return text if is_number else as_inert(text)


def as_inert(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    looks_active = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if looks_active else text
