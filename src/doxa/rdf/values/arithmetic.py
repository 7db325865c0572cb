"""`+`, `-`, `*` and `/`, on numbers, times and durations."""

from decimal import Decimal

from doxa.rdf.terms import Term
from doxa.rdf.values.literals import NoValue, Value, describe, term_of, value_of
from doxa.rdf.values.numbers import EXACT, Number, combine, product, quotient, rounded
from doxa.rdf.values.times import Duration, Moment
from doxa.rdf.vocabulary import XSD

_MOVABLE = (XSD.dateTime, XSD.date, XSD.time)


def calculate(sign: str, left: Term, right: Term) -> Term:
    if (result := _result(sign, value_of(left), value_of(right))) is None:
        raise NoValue(f"{sign} has no result for {describe(left)} and {describe(right)}")
    return term_of(result)


def negate(term: Term) -> Term:
    match value := value_of(term):
        case Number(datatype, amount):
            opposite = amount.copy_negate() if isinstance(amount, Decimal) else -amount
            return term_of(Number(datatype, opposite))
        case Duration():
            return term_of(_opposite(value))
    raise NoValue(f"- has no result for {describe(term)}")


def _result(sign: str, a: Value | None, b: Value | None) -> Value | None:
    match a, sign, b:
        case Number(), _, Number():
            return combine(sign, a, b)
        case Moment() | Duration(), "-", Duration():
            return _result("+", a, _opposite(b))
        case (Duration(), "+", Moment()) | (Number(), "*", Duration()):
            return _result(sign, b, a)
        case Moment(), "+", Duration() if a.datatype in _MOVABLE:
            is_senseless = (a.datatype, b.datatype) == (XSD.time, XSD.yearMonthDuration)
            return None if is_senseless else a.plus(b.months, b.seconds)
        case Moment(), "-", Moment() if a.datatype == b.datatype and a.datatype in _MOVABLE:
            return Duration(XSD.dayTimeDuration, 0, EXACT.subtract(a.instant, b.instant))
        case Duration(), "+", Duration():
            return _sum(a, b)
        case Duration(), "*" | "/", Number() if b.exact.is_finite() and (sign == "*" or b.amount):
            scale = product if sign == "*" else quotient
            months = rounded(Number(XSD.decimal, scale(Decimal(a.months), b.exact))).exact
            return Duration(a.datatype, int(months), scale(a.seconds, b.exact))
        case Duration(), "/", Duration() if not (a.months or b.months) and b.seconds:
            return Number(XSD.decimal, quotient(a.seconds, b.seconds))
        case Duration(), "/", Duration() if not (a.seconds or b.seconds) and b.months:
            return Number(XSD.decimal, quotient(Decimal(a.months), Decimal(b.months)))
    return None


def _sum(a: Duration, b: Duration) -> Duration | None:
    """A month less a day is no duration."""
    months, seconds = a.months + b.months, EXACT.add(a.seconds, b.seconds)
    datatype = a.datatype if a.datatype == b.datatype else XSD.duration
    return None if months * seconds < 0 else Duration(datatype, months, seconds)


def _opposite(duration: Duration) -> Duration:
    return Duration(duration.datatype, -duration.months, duration.seconds.copy_negate())
