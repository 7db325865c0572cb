"""One JSON value as one RDF term, and back."""

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from doxa.rdf.json_text import is_plain, to_json
from doxa.rdf.terms import Term, datatype_of, is_literal, is_typed, literal, text_of
from doxa.rdf.vocabulary import ENTITY, FRACTIONS, INTEGERS, NUMBERS, RDF, XSD

_NOT_TEXT = {*NUMBERS, XSD.boolean, RDF.JSON}
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-](0\d|1[0-3]):\d\d)", re.ASCII)


def to_term(value: Any, datatypes: frozenset[Term] = frozenset()) -> Term:
    """With one of these datatypes, if it can be read so. If not, the gate will refuse it."""
    if isinstance(value, str):
        return _text_term(value, datatypes)
    if isinstance(value, bool):
        return literal(to_json(value), XSD.boolean)
    if isinstance(value, int):
        fitting = datatypes & INTEGERS or datatypes & FRACTIONS
        return literal(str(value), min(fitting, default=XSD.integer))
    if isinstance(value, Decimal):
        fitting = datatypes & FRACTIONS if is_plain(value) else frozenset([XSD.double])
        return literal(to_json(value), min(fitting, default=XSD.decimal))
    return literal(to_json(value), RDF.JSON)


def from_term(term: Term) -> Any:
    """An entity becomes its id. A literal that JSON has no form for becomes its text."""
    if not is_literal(term):
        return ENTITY(term) if term in ENTITY else text_of(term)
    text = text_of(term)
    datatype = datatype_of(term) if is_typed(term) else None
    with suppress(ValueError, ArithmeticError, RecursionError):
        if datatype in INTEGERS:
            return int(text)
        if datatype in FRACTIONS and (number := Decimal(text)).is_finite():
            return number
        if datatype == XSD.boolean:
            return text in ("true", "1")
        if datatype == RDF.JSON:
            return json.loads(text, parse_float=Decimal, parse_constant=str)
    return text


def instant_of(text: str) -> datetime | None:
    """An ISO 8601 date or time. Without a zone it is UTC."""
    with suppress(ValueError, OverflowError):
        if _DAY.match(text):
            moment = datetime.fromisoformat(text.upper())
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _text_term(text: str, datatypes: frozenset[Term]) -> Term:
    if XSD.date in datatypes and _DAY.fullmatch(text):
        with suppress(ValueError):
            return literal(date.fromisoformat(text).isoformat(), XSD.date)
    if XSD.dateTime in datatypes and (moment := instant_of(text)):
        return literal(text if _INSTANT.fullmatch(text) else moment.isoformat(), XSD.dateTime)
    others = datatypes - _NOT_TEXT - {XSD.date, XSD.dateTime, RDF.langString}
    return literal(text, None if XSD.string in others else min(others, default=None))
