"""SPARQL's operators and functions, from terms to a term. Each raises NoValue for an error."""

import hashlib
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

import pyoxigraph as ox

from doxa.rdf import values
from doxa.rdf.terms import (
    Term,
    canonical,
    datatype_of,
    iri,
    is_blank,
    is_iri,
    is_literal,
    is_typed,
    literal,
)
from doxa.rdf.values import Duration, Moment, NoValue, Number, Text, Value, regexes, value_of
from doxa.rdf.values.numbers import rounded, to_whole
from doxa.rdf.values.times import clock_parts
from doxa.rdf.vocabulary import XSD
from doxa.sparql.names import absolute


class Function(NamedTuple):
    apply: Callable[..., Term]
    least: int
    most: int | None
    """How many arguments it takes."""


def function_named(name: str) -> Function | None:
    if not name.strip("+-*/"):
        return Function(partial(_arithmetic, name), 1, None)
    if name in values.CASTS:
        return Function(partial(values.cast, name), 1, 1)
    return _FUNCTIONS.get(name)


def truth(term: Term) -> bool:
    """The effective boolean value."""
    match value := value_of(term):
        case bool():
            return value
        case Number(_, amount):
            return bool(amount) and amount == amount
        case Text(text):
            return bool(text)
    raise NoValue(f"{values.describe(term)} is neither true nor false")


def _arithmetic(signs: str, result: Term, *others: Term) -> Term:
    if not others:
        negated = values.negate(result)
        return negated if signs == "-" else values.negate(negated)
    for sign, other in zip(signs, others, strict=True):
        result = values.calculate(sign, result, other)
    return result


def _is_among(term: Term, *options: Term) -> bool:
    """One option that is equal settles it, even if another cannot be compared."""
    errors = []
    for option in options:
        try:
            if values.are_equal(term, option):
                return True
        except NoValue as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return False


# What a parameter takes. Each gives None for any other term.


def _term(term: Term) -> Term:
    return term


def _literal(term: Term) -> Term | None:
    return canonical(term) if is_literal(term) else None


def _text(term: Term) -> Value | None:
    return None if is_typed(term) else value_of(term)


def _string(term: Term) -> str | None:
    return value.text if isinstance(value := _text(term), Text) and not value.language else None


def _of(kind: type) -> Callable[[Term], Value | None]:
    return lambda term: value if isinstance(value := value_of(term), kind) else None


def _with(field: str) -> Callable[[Term], Moment | None]:
    return lambda term: m if isinstance(m := value_of(term), Moment) and m.has(field) else None


_number, _moment = _of(Number), _of(Moment)

# Text


def _on_two_texts(compute: Callable[[Text, str], Value]) -> Callable[[Text, Text], Value | None]:
    return lambda a, b: compute(a, b.text) if b.language in ("", a.language) else None


def _before(whole: Text, part: str) -> Text:
    place = whole.text.find(part)
    return Text("") if place < 0 else Text(whole.text[:place], whole.language)


def _after(whole: Text, part: str) -> Text:
    place = whole.text.find(part)
    return Text("") if place < 0 else Text(whole.text[place + len(part) :], whole.language)


def _concat(*parts: Text) -> Text:
    languages = {part.language for part in parts}
    return Text("".join(part.text for part in parts), min(languages) if len(languages) == 1 else "")


def _substring(whole: Text, start: Number, length: Number | None = None) -> Text:
    """The first character is at 1. Places before that count towards the length."""
    first = float(rounded(start).amount)
    end = first + float(rounded(length).amount) if length else float("inf")
    if not max(first, 1) < end:
        return Text("", whole.language)
    size = len(whole.text) + 1
    begin, stop = (int(min(max(place, 1), size)) - 1 for place in (first, end))
    return Text(whole.text[begin:stop], whole.language)


def _matches_language(tag: str, wanted: str) -> bool:
    return bool(tag) if wanted == "*" else f"{tag.lower()}-".startswith(f"{wanted.lower()}-")


def _hash(algorithm: str, text: str) -> Text:
    return Text(hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest())


def _matches(text: Text, pattern: str, flags: str = "") -> bool:
    return regexes.compiled(pattern, flags).search(text.text) is not None


def _replace(text: Text, pattern: str, replacement: str, flags: str = "") -> Text:
    return Text(regexes.replace(text.text, pattern, replacement, flags), text.language)


# Terms


def _iri(term: Term, base: str | None = None) -> Term | None:
    if (text := _string(term)) is not None:
        with suppress(ValueError, SyntaxError):
            return absolute(text, base) if base and "\\" not in text else iri(text)
    return term if is_iri(term) else None


def _tagged(text: str, language: str) -> Term | None:
    with suppress(ValueError):
        return str(ox.Literal(text, language=language))
    return None


def _language(term: Term) -> Text:
    return Text("" if is_typed(term) else re.split('"@?', term)[-1].partition("--")[0])


# Numbers and times


def _whole(amount: int) -> Number:
    return Number(XSD.integer, Decimal(amount))


def _absolute(number: Number) -> Number:
    amount = number.amount
    return Number(
        number.datatype, amount.copy_abs() if isinstance(amount, Decimal) else abs(amount)
    )


def _zone(moment: Moment) -> Duration | None:
    zone = moment.zone
    return None if zone is None else Duration(XSD.dayTimeDuration, 0, Decimal(60 * zone))


def _adjust(moment: Moment, zone: Duration) -> Moment | None:
    is_a_zone = not zone.months and abs(zone.seconds) <= 14 * 3600 and not zone.seconds % 60
    return moment.in_zone(int(zone.seconds) // 60) if is_a_zone else None


def _ordering(test: Callable[[int, int], bool]) -> Callable[[Term, Term], bool]:
    return lambda left, right: test(values.order(left, right), 0)


def _function(name: str, compute: Callable[..., Any], *takes: Any, least: int = -1) -> Function:
    """`takes` has a reader for each parameter, and may end in `...` for more of the last."""
    is_open = takes[-1] is ...
    readers = takes[:-1] if is_open else takes

    def apply(*terms: Term) -> Term:
        given = [readers[min(n, len(readers) - 1)](term) for n, term in enumerate(terms)]
        if None in given or (result := compute(*given)) is None:
            kinds = " and ".join(map(values.describe, terms))
            raise NoValue(f"{name} has no result for {kinds}")
        return result if isinstance(result, str) else values.term_of(result)

    return Function(apply, len(readers) if least < 0 else least, None if is_open else len(readers))


_TABLE: list[tuple[Any, ...]] = [
    ("=", values.are_equal, _term, _term),
    ("!=", lambda a, b: not values.are_equal(a, b), _term, _term),
    ("<", _ordering(operator.lt), _term, _term),
    ("<=", _ordering(operator.le), _term, _term),
    (">", _ordering(operator.gt), _term, _term),
    (">=", _ordering(operator.ge), _term, _term),
    ("IN", _is_among, _term, ...),
    ("NOT IN", lambda *terms: not _is_among(*terms), _term, ...),
    ("SAMETERM", lambda a, b: canonical(a) == canonical(b), _term, _term),
    ("ISIRI", is_iri, _term),
    ("ISBLANK", is_blank, _term),
    ("ISLITERAL", is_literal, _term),
    ("ISNUMERIC", lambda term: _number(term) is not None, _term),
    ("STR", partial(values.cast, XSD.string), _term),
    ("LANG", _language, _literal),
    ("DATATYPE", datatype_of, _literal),
    ("IRI", _iri, _term, _string),
    (
        "STRDT",
        lambda text, to: canonical(literal(text, to)) if is_iri(to) else None,
        _string,
        _term,
    ),
    ("STRLANG", _tagged, _string, _string),
    ("STRLEN", lambda text: _whole(len(text.text)), _text),
    ("SUBSTR", _substring, _text, _number, _number),
    ("UCASE", lambda text: Text(text.text.upper(), text.language), _text),
    ("LCASE", lambda text: Text(text.text.lower(), text.language), _text),
    ("STRSTARTS", _on_two_texts(lambda a, b: a.text.startswith(b)), _text, _text),
    ("STRENDS", _on_two_texts(lambda a, b: a.text.endswith(b)), _text, _text),
    ("CONTAINS", _on_two_texts(lambda a, b: b in a.text), _text, _text),
    ("STRBEFORE", _on_two_texts(_before), _text, _text),
    ("STRAFTER", _on_two_texts(_after), _text, _text),
    ("ENCODE_FOR_URI", lambda text: Text(quote(text.text, safe="")), _text),
    ("CONCAT", _concat, _text, ...),
    ("LANGMATCHES", _matches_language, _string, _string),
    ("REGEX", _matches, _text, _string, _string),
    ("REPLACE", _replace, _text, _string, _string, _string),
    *(
        (name, partial(_hash, name), _string)
        for name in ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")
    ),
    ("ABS", _absolute, _number),
    ("ROUND", rounded, _number),
    ("CEIL", partial(to_whole, rounding=ROUND_CEILING), _number),
    ("FLOOR", partial(to_whole, rounding=ROUND_FLOOR), _number),
    ("YEAR", lambda moment: _whole(moment.year), _with("year")),
    ("MONTH", lambda moment: _whole(moment.month), _with("month")),
    ("DAY", lambda moment: _whole(moment.day), _with("day")),
    ("HOURS", lambda moment: _whole(clock_parts(moment.clock)[0]), _with("clock")),
    ("MINUTES", lambda moment: _whole(clock_parts(moment.clock)[1]), _with("clock")),
    ("SECONDS", lambda moment: Number(XSD.decimal, clock_parts(moment.clock)[2]), _with("clock")),
    ("TIMEZONE", _zone, _moment),
    ("TZ", lambda moment: Text(moment.zone_text), _moment),
    ("ADJUST", _adjust, _moment, _of(Duration)),
]
_LEAST = {"CONCAT": 0, "IRI": 1, "SUBSTR": 2, "REGEX": 2, "REPLACE": 3}
_FUNCTIONS = {row[0]: _function(*row, least=_LEAST.get(row[0], -1)) for row in _TABLE}
