"""A query's answer as RDF terms, as Python's own values, and as a pandas DataFrame."""

from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

import pyoxigraph as ox

from doxa.errors import BadInput, Unavailable
from doxa.rdf.formats.results import TSV, Table, read_table
from doxa.rdf.record_names import RECORD, id_of
from doxa.rdf.terms import Term, is_blank, text_of
from doxa.rdf.values import Moment, Number, value_of
from doxa.rdf.values.numbers import EXACT
from doxa.rdf.vocabulary import XSD

if TYPE_CHECKING:
    import pandas

Answer: TypeAlias = bool | Table | list[ox.Triple]

ACCEPT = f"{TSV}, text/turtle"
_DTYPES: dict[type, str] = {bool: "boolean", int: "Int64", float: "Float64", str: "string"}


def read_answer(media_type: str, content: bytes) -> Answer:
    """Given one of the formats in `ACCEPT`."""
    if media_type.startswith(TSV):
        return read_table(content)
    return [quad.triple for quad in ox.parse(content, ox.RdfFormat.TURTLE, lenient=True)]


def by_name(answer: Answer) -> Any:
    """A table as a dict for each row, and any other answer as it is."""
    if not isinstance(answer, tuple):
        return answer
    names, rows = answer
    return [dict(zip(names, row, strict=True)) for row in rows]


def plain_table(answer: Answer) -> Table:
    if not isinstance(answer, tuple):
        raise BadInput("not-select", "Only a SELECT has rows. Pass any other to `query`.")
    names, rows = answer
    return names, [[None if node is None else plain(str(node)) for node in row] for row in rows]


def plain(term: Term) -> Any:
    """A literal for which Python has no type is its text."""
    if term in RECORD:
        return id_of(term)
    match value := value_of(term):
        case bool():
            return value
        case Number(XSD.integer, amount):
            return int(amount)
        case Number(XSD.decimal, amount):
            return amount
        case Number():
            return float(value.exact)
        case Moment(XSD.date, year, month, day) if MINYEAR <= year <= MAXYEAR:
            return date(year, month, day)
        case Moment(XSD.dateTime, year, month, day, clock, zone) if MINYEAR <= year <= MAXYEAR:
            offset = None if zone is None else timezone(timedelta(minutes=zone))
            time = timedelta(microseconds=int(EXACT.multiply(clock, Decimal(10**6))))
            return datetime(year, month, day, tzinfo=offset) + time
    return term if is_blank(term) else text_of(term)


def as_dataframe(names: list[str], rows: list[list[Any]]) -> "pandas.DataFrame":
    """Left to itself, pandas would round the integers beside a gap to floats."""
    try:
        import pandas
    except ImportError as error:
        raise Unavailable(
            "no-pandas", f"A DataFrame needs the extra `doxa[pandas]`: {error}"
        ) from None
    columns = {name: [row[n] for row in rows] for n, name in enumerate(names)}
    series = {name: pandas.Series(cells, dtype=_dtype(cells)) for name, cells in columns.items()}
    return pandas.DataFrame(series, index=pandas.RangeIndex(len(rows)))


def _dtype(cells: list[Any]) -> str:
    bound = [cell for cell in cells if cell is not None]
    if len(kinds := set(map(type, bound))) != 1:
        return "object"
    if (kind := kinds.pop()) is datetime:
        if any(cell.utcoffset() and cell.year in (MINYEAR, MAXYEAR) for cell in bound):
            return "object"  # In UTC it may fall outside Python's calendar.
        return "datetime64[us, UTC]" if any(cell.tzinfo for cell in bound) else "datetime64[us]"
    if kind is int and not -(2**63) <= min(bound) <= max(bound) < 2**63:
        return "object"
    return _DTYPES.get(kind, "object")
