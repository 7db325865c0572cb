"""Which values are equal, which comes first, and one order for them all."""

from decimal import Decimal
from typing import Any

from doxa.rdf.terms import Term, canonical, is_blank, is_literal, is_typed, literal, text_of
from doxa.rdf.values.literals import NoValue, Text, Value, describe, term_of, value_of
from doxa.rdf.values.numbers import EXACT, Number, digits_of, promoted
from doxa.rdf.values.times import Duration, Moment
from doxa.rdf.vocabulary import XSD

_STARTS = [Moment(XSD.dateTime, *start) for start in [(1696, 9), (1697, 2), (1903, 3), (1903, 7)]]
"""XSD's four dates, from which months are as short and as long as they get."""
_AVERAGE_MONTH = 2_629_746


def are_equal(left: Term, right: Term) -> bool:
    """Raises NoValue where either is a literal whose value is not known."""
    a, b = value_of(left), value_of(right)
    if a is None or b is None:
        has_language = any(isinstance(value, Text) and value.language for value in (a, b))
        if left != right and is_literal(left) and is_literal(right) and not has_language:
            raise _incomparable(left, right)
        return left == right
    if isinstance(a, Duration) and isinstance(b, Duration):
        return a[1:] == b[1:]
    return all(x == y for x, y in pairs) if (pairs := _magnitudes(a, b)) else a == b


def order(left: Term, right: Term) -> int:
    """Below, at or above zero as `left` is less, equal or greater. Raises NoValue."""
    pairs = _magnitudes(value_of(left), value_of(right))
    signs = {(x > y) - (x < y) for x, y in pairs if x == x and y == y}
    if len(signs) != 1:
        raise _incomparable(left, right)
    return int(signs.pop())


def _magnitudes(a: Value | None, b: Value | None) -> list[tuple[Any, Any]]:
    """What to compare in their place. Two durations have an order only if all pairs agree."""
    match a, b:
        case Number(), Number():
            x, y = (a, b) if a.datatype == b.datatype else promoted((a, b))
            return [(x.amount, y.amount)]
        case Text(), Text() if a.language == b.language:
            return [(a.text, b.text)]
        case Moment(), Moment() if a.datatype == b.datatype:
            return [(a.instant, b.instant)]
        case Duration(), Duration() if a.months == b.months:
            return [(a.seconds, b.seconds)]
        case Duration(), Duration():
            return [(start.plus(*a[1:]).instant, start.plus(*b[1:]).instant) for start in _STARTS]
        case bool(), bool():
            return [(a, b)]
    return []


def _incomparable(left: Term, right: Term) -> NoValue:
    return NoValue(f"{describe(left)} cannot be compared with {describe(right)}")


def identity(term: Term) -> Term:
    """One key for all terms of this value: `400` and `400.0`, or an instant in any zone."""
    match value := value_of(term) if is_typed(term) else None:
        case None:
            return term
        case Number():
            return literal(str(value) if value.amount else "0", XSD.decimal)
        case Moment():
            return literal(f"at {digits_of(value.instant)}", value.datatype)
        case Duration():
            return term_of(value._replace(datatype=XSD.duration))
    return term_of(value)


def sort_key(term: Term | None) -> tuple[int, Decimal | str]:
    """SPARQL's order for ORDER BY, made total: no value, blank nodes, IRIs and then literals."""
    if term is None or not is_literal(term):
        return (0, "") if term is None else (1 if is_blank(term) else 2, term[1:].rstrip(">"))
    match value := value_of(term):
        case Number() if value.amount == value.amount:
            return 3, value.exact
        case Moment():
            return 4, value.instant
        case Duration():
            return 5, EXACT.add(value.seconds, value.months * _AVERAGE_MONTH)
        case Text():
            return 6, value.text
    return 6, text_of(canonical(term))
