"""The datatype under which some sample values would come back as they went in."""

import re
from decimal import Decimal
from typing import Any

from doxa.features.ontologies.drafts.outline import snake
from doxa.features.records.literals import Spelling, Unreadable
from doxa.rdf.json_text import is_plain
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import XSD

_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
"""No leading zero, and no more digits than an amount has: the others are codes."""
_HUGE = re.compile(r"-?(INF|\d(\.\d+)?e\+\d+)")
"""A float that a typed source gives as text."""
_CODE = re.compile(r"(^|_)(zip|zipcode|postcode|postal|phone|telephone|code)(_|$)")
_MONEY = re.compile(r"(^|_)(amount|balance|cost|fee|price|total)s?$")


def datatype_for(name: str, values: list[Any], is_text: bool) -> Term | None:
    """None for a mixture, in which each value keeps its own type."""
    kinds = set(map(type, values))
    if kinds == {bool}:
        return XSD.boolean
    if kinds == {str}:
        texts = set(values)
        return (_in_cells(name, texts) if is_text else None) or _in_texts(texts)
    if kinds and kinds <= {int, Decimal}:
        is_exact = all(is_plain(value) for value in values if isinstance(value, Decimal))
        return _number(name, kinds == {int}) if is_exact else XSD.double
    is_float = (type(v) in (int, Decimal) or _HUGE.fullmatch(str(v)) for v in values)
    return XSD.double if values and all(is_float) else None


def _number(name: str, is_whole: bool) -> Term:
    """A price may have cents, even if no sample has."""
    return XSD.integer if is_whole and not _MONEY.search(snake(name)) else XSD.decimal


def _in_cells(name: str, texts: set[str]) -> Term | None:
    if {text.lower() for text in texts} <= {"true", "false"}:
        return XSD.boolean
    if all(map(_NUMBER.fullmatch, texts)) and not _CODE.search(snake(name)):
        return _number(name, not any("." in text for text in texts))
    return None


def _in_texts(texts: set[str]) -> Term:
    moments = XSD.date, XSD.dateTime, XSD.time
    return next((kind for kind in moments if all(_keeps(kind, t) for t in texts)), XSD.string)


def _keeps(datatype: Term, text: str) -> bool:
    try:
        return text_of(Spelling().literal(text, datatype)) == text
    except Unreadable:
        return False
