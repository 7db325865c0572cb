"""A cell or a JSON value as a literal of its field's datatype. Nothing ambiguous is guessed."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from doxa.errors import BadInput
from doxa.rdf.json_text import to_json
from doxa.rdf.terms import Term, literal
from doxa.rdf.values import DATATYPES, read
from doxa.rdf.vocabulary import INTEGERS, NUMBERS, RDF, XSD, shorten

DATE_ORDERS = ("dmy", "mdy")
DECIMAL_MARKS = (".", ",")
MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "1"), "true"),
    **dict.fromkeys(("false", "f", "no", "0"), "false"),
}
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}([.'\s]\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:(?:T|,? +)(.+))?")
_NAMED_MONTH = re.compile(
    r"(?:(\d\d?)[-\s]([a-z]+)\.?[-\s]|([a-z]+)\.?\s(\d\d?),?\s)(\d{4})\b", re.I
)
_YEAR = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: n for n, name in enumerate(_YEAR.split(), 1) for end in (3, 4, None)}
_TIME = re.compile(r"(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?\s*([AP]M)?\s*(Z|[+-]\d\d(?::?\d\d)?)?", re.I)
_MIDNIGHT = re.compile(r"00:00:00(\.0+)?")


class Unreadable(Exception):
    """Its text goes on from the value: "which is not a number"."""


@dataclass(frozen=True)
class Spelling:
    """How a source writes what people write in more than one way."""

    date_order: str | None = None
    decimal_mark: str | None = None

    def __post_init__(self) -> None:
        for given, choices in (self.date_order, DATE_ORDERS), (self.decimal_mark, DECIMAL_MARKS):
            if given not in (None, *choices):
                raise BadInput("bad-import", f"{given!r} is not {' or '.join(map(repr, choices))}.")

    def literal(self, given: Any, datatype: Term | None) -> Term:
        if datatype == RDF.JSON:
            return literal(to_json(given), datatype)
        if isinstance(given, dict | list):
            raise Unreadable("where a single value belongs")
        datatype = datatype or _own_type(given)
        text = given if isinstance(given, str) else to_json(given)
        if datatype in (XSD.string, RDF.langString):
            return literal(text)
        if datatype not in DATATYPES:
            return literal(text, datatype)
        text = text.strip()
        if datatype in NUMBERS:
            text = _plain(
                self._number(text, datatype) if isinstance(given, str) else text, datatype
            )
        elif datatype == XSD.boolean:
            text = _BOOLEANS.get(text.lower(), text)
        elif datatype in (XSD.date, XSD.dateTime):
            text = self._moment(text, datatype)
        elif datatype == XSD.time:
            text = _time(text)
        if read(text, datatype) is None:
            raise Unreadable(f"which is not an {shorten(datatype)}")
        return literal(text, datatype)

    def _number(self, text: str, datatype: Term) -> str:
        if self.decimal_mark == ",":
            if not _GROUPED[","].fullmatch(text):
                raise Unreadable("which is not a number with a decimal comma")
            return re.sub(r"[.'\s]", "", text).replace(",", ".")
        if not self.decimal_mark and (mark := _doubtful_mark(text, datatype)):
            raise Unreadable(
                f"and its {mark} may mark decimals or thousands. Give the decimal mark, "
                "as in --decimal-mark , or --decimal-mark ."
            )
        return re.sub(r"[,'\s]", "", text) if _GROUPED["."].fullmatch(text) else text

    def _moment(self, text: str, datatype: Term) -> str:
        if (named := _NAMED_MONTH.match(text)) and (
            number := _MONTHS.get((named[2] or named[3]).lower())
        ):
            text = f"{named[5]}-{number}-{named[1] or named[4]}{text[named.end() :]}"
        if not (match := _DATE.fullmatch(text)):
            return text
        first, _, second, third, time = match.groups()
        if len(first) == 4:
            year, month, day = first, second, third
        elif len(third) < 4:
            raise Unreadable("and its year needs all four digits")
        else:
            year, (day, month) = third, self._day_and_month(first, second)
        date, time = f"{year}-{month:0>2}-{day:0>2}", time and _time(time)
        # A spreadsheet keeps each date as its midnight.
        is_a_date = not time or (datatype == XSD.date and _MIDNIGHT.fullmatch(time))
        return date if is_a_date else f"{date}T{time}"

    def _day_and_month(self, first: str, second: str) -> tuple[str, str]:
        if not self.date_order and int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise Unreadable(
                "which is ambiguous: the day or the month may come first. Give the date order, "
                "as in --date-order dmy or --date-order mdy"
            )
        is_day_first = self.date_order == "dmy" if self.date_order else int(first) > 12
        return (first, second) if is_day_first else (second, first)


def _own_type(given: Any) -> Term:
    types = {bool: XSD.boolean, int: XSD.integer, Decimal: XSD.decimal}
    return types.get(type(given), XSD.string)


def _doubtful_mark(text: str, datatype: Term) -> str | None:
    if "," in text:
        return "comma" if _GROUPED[","].fullmatch(text) else None
    return "point" if datatype in INTEGERS and MAY_BE_THOUSANDS.fullmatch(text) else None


def _plain(text: str, datatype: Term) -> str:
    """A number without the exponent, or the `.0`, that its datatype does not allow."""
    if datatype in INTEGERS:
        if "e" in text.lower() and read(text, XSD.double):
            raise Unreadable("which a spreadsheet may have rounded. Write all of its digits")
        return re.sub(r"(?<=\d)\.0*$", "", text)
    if datatype == XSD.decimal and re.fullmatch(r"[+-]?[\d.]+[eE][+-]?\d\d?", text, re.ASCII):
        number = Decimal(text) if read(text, XSD.double) else None
        return format(number, "f") if number is not None else text
    return text


def _time(text: str) -> str:
    if not (match := _TIME.fullmatch(text)) or (match[4] and not 1 <= int(match[1]) <= 12):
        return text
    hour, minute, second, half, zone = match.groups("")
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    zone = f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}" if len(zone) > 1 else zone.upper()
    return f"{hours:02}:{minute}{second or ':00'}{zone}"
