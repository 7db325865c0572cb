"""From a literal to its value, and back."""

import base64
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from doxa.rdf.terms import (
    Term,
    canonical,
    datatype_of,
    is_blank,
    is_literal,
    is_typed,
    literal,
    text_of,
)
from doxa.rdf.values.numbers import Number, read_number
from doxa.rdf.values.times import (
    DURATION_TYPES,
    MOMENT_TYPES,
    Duration,
    Moment,
    read_duration,
    read_moment,
)
from doxa.rdf.vocabulary import NUMBERS, RDF, XSD, shorten

TRUE, FALSE = literal("true", XSD.boolean), literal("false", XSD.boolean)


class NoValue(Exception):
    """An operation has no result. The text names kinds of value, and never shows data."""


class Text(NamedTuple):
    text: str
    language: str = ""


class Token(NamedTuple):
    """A value that is only ever equal to another, or not: a URI, or some bytes."""

    datatype: Term
    text: str


Value: TypeAlias = Number | Moment | Duration | Text | Token | bool

STRINGS = {
    XSD.string: r"(?s).*",
    XSD.normalizedString: r"[^\t\n\r]*",
    XSD.token: r"([^\t\n\r ]+( [^\t\n\r ]+)*)?",
    XSD.language: r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*",
    XSD.Name: r"([^\W\d]|:)[\w.:-]*",
    XSD.NCName: r"[^\W\d][\w.-]*",
    XSD.NMTOKEN: r"[\w.:-]+",
}


def _read_bytes(text: str, datatype: Term) -> Token | None:
    try:
        if datatype == XSD.hexBinary:
            return Token(datatype, base64.b16decode(text, casefold=True).hex().upper())
        octets = base64.b64decode("".join(text.split()), validate=True)
        return Token(datatype, base64.b64encode(octets).decode())
    except ValueError:
        return None


def _read_string(text: str, datatype: Term) -> Text | None:
    return Text(text) if re.fullmatch(STRINGS[datatype], text) else None


_READERS: dict[Term, Callable[[str, Term], Value | None]] = {
    **dict.fromkeys(NUMBERS, read_number),
    **dict.fromkeys(MOMENT_TYPES, read_moment),
    **dict.fromkeys(DURATION_TYPES, read_duration),
    **dict.fromkeys(STRINGS, _read_string),
    **dict.fromkeys((XSD.hexBinary, XSD.base64Binary), _read_bytes),
    XSD.anyURI: lambda text, datatype: Token(datatype, text),
    XSD.boolean: lambda text, _: {"true": True, "1": True, "false": False, "0": False}.get(text),
}
DATATYPES = frozenset(_READERS)


def read(text: str, datatype: Term) -> Value | None:
    """None if the text is ill-formed, or the datatype unknown."""
    return _READERS[datatype](text, datatype) if datatype in _READERS else None


def is_well_formed(term: Term) -> bool:
    """False only for a literal that its own datatype rules out."""
    if not is_typed(term):
        return True
    text, datatype = _parts(term)
    return datatype not in DATATYPES or read(text, datatype) is not None


def value_of(term: Term) -> Value | None:
    """None for a node, and for a literal that is ill-formed or of an unknown datatype."""
    if is_typed(term):
        return _typed_value(term)
    if not is_literal(term):
        return None
    text, _, tag = term[1:].rpartition('"')
    return Text(text_of(term) if "\\" in text else text, tag[1:])


@lru_cache(maxsize=4096)
def _typed_value(term: Term) -> Value | None:
    """The store mends some literals, such as `"300"^^xsd:byte`, and queries see only that form."""
    value = read(*_parts(term))
    return read(*_parts(canonical(term))) if value is None else value


def _parts(term: Term) -> tuple[str, Term]:
    text, _, datatype = term[1:].rpartition('"^^')
    return text_of(term) if "\\" in text else text, datatype


def term_of(value: Value) -> Term:
    match value:
        case bool():
            return TRUE if value else FALSE
        case Text(text, language):
            return f"{literal(text)}@{language}" if language else literal(text)
        case Token(datatype, text):
            return literal(text, datatype)
    return f'"{value}"^^{value.datatype}'


def describe(term: Term) -> str:
    """The kind of a term, for a message."""
    if not is_literal(term):
        return "a blank node" if is_blank(term) else "an IRI"
    if (datatype := datatype_of(term)) == RDF.langString:
        return "text with a language"
    return f"a value of {'' if is_well_formed(term) else 'ill-formed '}type {shorten(datatype)}"
