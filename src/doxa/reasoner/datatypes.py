"""The datatypes of OWL 2 RL: which value a literal has, and which datatypes hold that value."""

import re
import struct
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import NamedTuple

from doxa.rdf.terms import Term, datatype_of, is_literal, is_typed, literal, text_of
from doxa.rdf.vocabulary import RDF, RDFS, XSD


class Value(NamedTuple):
    space: Term
    """The primitive datatype. Values of two spaces are never the same."""
    value: Hashable


_INTEGERS: dict[Term, tuple[float, float]] = {
    XSD.integer: (-inf, inf),
    XSD.nonNegativeInteger: (0, inf),
    XSD.positiveInteger: (1, inf),
    XSD.nonPositiveInteger: (-inf, 0),
    XSD.negativeInteger: (-inf, -1),
    **{
        XSD[name]: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        for name, bits in [("long", 64), ("int", 32), ("short", 16), ("byte", 8)]
    },
    **{
        XSD[f"unsigned{name}"]: (0, 2**bits - 1)
        for name, bits in [("Long", 64), ("Int", 32), ("Short", 16), ("Byte", 8)]
    },
}

_STRINGS = {
    XSD.string: re.compile(r".*", re.DOTALL),
    XSD.normalizedString: re.compile(r"[^\t\n\r]*"),
    XSD.token: re.compile(r"([^\t\n\r ]+( [^\t\n\r ]+)*)?"),
    XSD.language: re.compile(r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"),
    XSD.Name: re.compile(r"([^\W\d]|:)[\w.:-]*"),
    XSD.NCName: re.compile(r"[^\W\d][\w.-]*"),
    XSD.NMTOKEN: re.compile(r"[\w.:-]+"),
}


_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
_MOMENT = r"-?\d{4,}-(0[1-9]|1[0-2])-([0-2]\d|3[01])T[0-2]\d:[0-5]\d:[0-5]\d(\.\d+)?"
_ZONE = r"(Z|[+-]\d\d:\d\d)"
_SPELLINGS = {
    **dict.fromkeys(_INTEGERS, r"[+-]?[0-9]+"),
    **dict.fromkeys((XSD.double, XSD.float), rf"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN"),
    XSD.decimal: _DECIMAL,
    XSD.boolean: r"true|false|1|0",
    XSD.dateTime: rf"{_MOMENT}{_ZONE}?",
    XSD.dateTimeStamp: rf"{_MOMENT}{_ZONE}",
    XSD.hexBinary: r"([0-9a-fA-F]{2})*",
    XSD.base64Binary: r"[A-Za-z0-9+/=\s]*",
}


def _moment(text: str) -> Hashable:
    """In OWL, one instant in two time zones is two values."""
    moment = datetime.fromisoformat(text)
    return moment, moment.utcoffset()


_PRIMITIVES: dict[Term, Callable[[str], Hashable]] = {
    XSD.decimal: Decimal,
    XSD.string: str,
    # By their bits, because OWL tells 0.0 from -0.0 and takes NaN for itself.
    XSD.double: lambda text: struct.pack("d", float(text)),
    XSD.float: lambda text: struct.pack("f", float(text)),
    XSD.boolean: lambda text: text in ("true", "1"),
    XSD.dateTime: _moment,
    XSD.hexBinary: bytes.fromhex,
    XSD.base64Binary: lambda text: "".join(text.split()),
    XSD.anyURI: str,
}

_SPACE_OF = (
    {datatype: datatype for datatype in _PRIMITIVES}
    | dict.fromkeys(_INTEGERS, XSD.decimal)
    | dict.fromkeys(_STRINGS, XSD.string)
    | {XSD.dateTimeStamp: XSD.dateTime}
)

DATATYPES: tuple[Term, ...] = (RDFS.Literal, RDF.PlainLiteral, RDF.XMLLiteral, *_SPACE_OF)


@lru_cache(maxsize=65536)
def value_of(term: Term) -> Value | None:
    """None for an IRI, an ill-formed literal or one whose datatype OWL 2 RL does not define."""
    if not is_literal(term):
        return None
    if not is_typed(term):
        plain = term.endswith('"')
        return Value(XSD.string, text_of(term)) if plain else Value(RDF.langString, term)
    if (space := _SPACE_OF.get(datatype_of(term))) and not _is_ill_formed(term):
        text = text_of(term)
        with suppress(ValueError, OverflowError):  # Such as a year that Python cannot hold.
            return Value(space, _PRIMITIVES[space](text if space == XSD.string else text.strip()))
    return None


def _is_ill_formed(term: Term) -> bool:
    spelling = _SPELLINGS.get(datatype_of(term)) if is_typed(term) else None
    return spelling is not None and not re.fullmatch(spelling, text_of(term).strip())


def is_datatype(term: Term) -> bool:
    return term in DATATYPES


def is_member(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal whose value the datatype holds."""
    if not is_literal(term):
        return False
    if datatype == RDFS.Literal:
        return True
    if (found := value_of(term)) is None:
        return datatype == datatype_of(term) and not _is_ill_formed(term)
    space, value = found
    if datatype == RDF.PlainLiteral:
        return space in (XSD.string, RDF.langString)
    if space != _SPACE_OF.get(datatype):
        return False
    if isinstance(value, Decimal) and datatype in _INTEGERS:
        least, most = _INTEGERS[datatype]
        return value == value.to_integral_value() and least <= int(value) <= most
    if datatype == XSD.dateTimeStamp:
        return re.search(f"{_ZONE}$", text_of(term)) is not None
    return datatype not in _STRINGS or _STRINGS[datatype].fullmatch(str(value)) is not None


def is_outside(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal that the datatype is known not to hold."""
    is_known = value_of(term) is not None or _is_ill_formed(term)
    return is_known and not is_member(term, datatype)


def have_same_value(a: Term, b: Term) -> bool:
    return value_of(a) is not None and value_of(a) == value_of(b)


def have_different_values(a: Term, b: Term) -> bool:
    first, second = value_of(a), value_of(b)
    return first is not None and second is not None and first != second


def has_other_spellings(term: Term) -> bool:
    """Whether the store could hold this literal's value under another term: `1` and `1.0`."""
    found = value_of(term)
    return found is not None and found.space in (XSD.decimal, XSD.string, XSD.hexBinary)


def respelt(term: Term) -> Term | None:
    """A whole number as the store's other term for it: a decimal for an integer, and back."""
    if is_typed(term) and re.fullmatch(_SPELLINGS[XSD.integer], text := text_of(term)):
        other = {XSD.integer: XSD.decimal, XSD.decimal: XSD.integer}.get(datatype_of(term))
        return other and literal(text, other)
    return None
