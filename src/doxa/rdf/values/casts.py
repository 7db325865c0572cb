"""`xsd:integer(…)` and the other casts."""

from decimal import ROUND_DOWN, Decimal

from doxa.rdf.terms import Term, canonical, is_blank, literal, text_of
from doxa.rdf.values.literals import NoValue, Text, Value, describe, read, term_of, value_of
from doxa.rdf.values.numbers import Number, digits_of, floating
from doxa.rdf.values.times import DURATION_TYPES, LAYOUTS, MOMENT_TYPES, Duration, Moment
from doxa.rdf.vocabulary import INTEGERS, NUMBERS, XSD, shorten

CASTS = frozenset([XSD.string, XSD.boolean, *NUMBERS, *MOMENT_TYPES, *DURATION_TYPES])


def cast(datatype: Term, term: Term) -> Term:
    if datatype == XSD.string and not is_blank(term):
        return literal(text_of(canonical(term)))
    if (result := _converted(value_of(term), datatype)) is None:
        raise NoValue(f"{shorten(datatype)} has no result for {describe(term)}")
    return term_of(result)


def _converted(value: Value | None, datatype: Term) -> Value | None:
    match value:
        case Text(text, ""):
            return read(text.strip(" \t\n\r"), datatype)
        case bool():
            return _converted(Number(XSD.integer, Decimal(value)), datatype)
        case Number() if datatype == XSD.boolean:
            return bool(value.amount) and not value.exact.is_nan()
        case Number() if datatype in (XSD.float, XSD.double):
            return floating(datatype, value.amount)
        case Number() if datatype in NUMBERS and (exact := value.exact).is_finite():
            whole = exact.to_integral_value(ROUND_DOWN)
            return read(digits_of(whole if datatype in INTEGERS else exact), datatype)
        case Moment() if datatype == XSD.dateTimeStamp:
            return None if value.zone is None else _converted(value, XSD.dateTime)
        case Moment() if datatype in LAYOUTS:
            # A date becomes a time on that day, but no other field is ever made up.
            wanted = [f for f in ("year", "month", "day", "clock") if f in LAYOUTS[datatype]]
            is_midnight = (value.datatype, datatype) == (XSD.date, XSD.dateTime)
            return value.as_type(datatype) if is_midnight or all(map(value.has, wanted)) else None
        case Duration(_, months, seconds) if datatype in DURATION_TYPES:
            return Duration(
                datatype,
                0 if datatype == XSD.dayTimeDuration else months,
                Decimal(0) if datatype == XSD.yearMonthDuration else seconds,
            )
    return None
