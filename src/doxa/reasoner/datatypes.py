"""The datatypes of OWL 2 RL: which value a literal has, and which datatypes hold that value."""

import re
import struct
from collections.abc import Callable, Hashable
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import NamedTuple

from doxa.rdf.terms import Term, datatype_of, is_literal, is_typed, text_of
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


def _decimal(text: str) -> Decimal:
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", text):
        raise ValueError(text)
    return Decimal(text)


_PRIMITIVES: dict[Term, Callable[[str], Hashable]] = {
    XSD.decimal: _decimal,
    XSD.string: str,
    # By their bits, because OWL tells 0.0 from -0.0 and takes NaN for itself.
    XSD.double: lambda text: struct.pack("d", float(text)),
    XSD.float: lambda text: struct.pack("f", float(text)),
    XSD.boolean: {"true": True, "1": True, "false": False, "0": False}.__getitem__,
    XSD.dateTime: datetime.fromisoformat,
    XSD.hexBinary: bytes.fromhex,
    XSD.base64Binary: lambda text: text.replace(" ", ""),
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
    if space := _SPACE_OF.get(datatype_of(term)):
        try:
            return Value(space, _PRIMITIVES[space](text_of(term)))
        except (ValueError, KeyError, OverflowError):
            return None
    return None


def is_datatype(term: Term) -> bool:
    return term in DATATYPES


def is_member(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal whose value the datatype holds."""
    if not is_literal(term):
        return False
    if datatype == RDFS.Literal or (found := value_of(term)) is None:
        return datatype in (RDFS.Literal, datatype_of(term))
    space, value = found
    if datatype == RDF.PlainLiteral:
        return space in (XSD.string, RDF.langString)
    if space != _SPACE_OF.get(datatype):
        return False
    if isinstance(value, Decimal) and datatype in _INTEGERS:
        least, most = _INTEGERS[datatype]
        return value == value.to_integral_value() and least <= int(value) <= most
    if isinstance(value, datetime) and datatype == XSD.dateTimeStamp:
        return value.tzinfo is not None
    return datatype not in _STRINGS or _STRINGS[datatype].fullmatch(str(value)) is not None


def is_outside(term: Term, datatype: Term) -> bool:
    return value_of(term) is not None and not is_member(term, datatype)


def have_same_value(a: Term, b: Term) -> bool:
    return value_of(a) is not None and value_of(a) == value_of(b)


def have_different_values(a: Term, b: Term) -> bool:
    first, second = value_of(a), value_of(b)
    return first is not None and second is not None and first != second


def has_other_spellings(term: Term) -> bool:
    """Whether the store could hold this literal's value under another term: `1` and `1.0`."""
    found = value_of(term)
    return found is not None and found.space in (XSD.decimal, XSD.dateTime)
