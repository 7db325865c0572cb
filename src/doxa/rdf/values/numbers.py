"""Integers and decimals of any length, floats and doubles."""

import ctypes
import math
import operator
import re
from collections.abc import Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_DOWN, ROUND_FLOOR, Context, Decimal
from functools import reduce
from typing import NamedTuple

from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import XSD

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
"""Python's own operators would round a Decimal to 28 digits."""

_STORE_PLACES = 18
"""Oxigraph cuts a quotient off here, and computes nothing with a longer decimal."""
_LONG_PLACES = 100
"""Or a balance would gain digits with every payment of interest."""

INTEGER_RANGES: dict[Term, tuple[float, float]] = {
    XSD.integer: (-math.inf, math.inf),
    XSD.nonNegativeInteger: (0, math.inf),
    XSD.positiveInteger: (1, math.inf),
    XSD.nonPositiveInteger: (-math.inf, 0),
    XSD.negativeInteger: (-math.inf, -1),
    **{
        XSD[name]: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        for name, bits in [("long", 64), ("int", 32), ("short", 16), ("byte", 8)]
    },
    **{
        XSD[f"unsigned{name}"]: (0, 2**bits - 1)
        for name, bits in [("Long", 64), ("Int", 32), ("Short", 16), ("Byte", 8)]
    },
}
_PROMOTIONS = (XSD.integer, XSD.decimal, XSD.float, XSD.double)
_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_FLOATING = re.compile(rf"{_DECIMAL.pattern}([eE][+-]?[0-9]+)?|[+-]?INF|NaN")


class Number(NamedTuple):
    datatype: Term
    """xsd:integer or xsd:decimal, with a Decimal. Or xsd:float or xsd:double, with a float."""
    amount: Decimal | float

    @property
    def exact(self) -> Decimal:
        """For a float, the shortest decimal that stands for it. It may be infinite, or NaN."""
        if isinstance(self.amount, Decimal):
            return self.amount
        if self.datatype == XSD.float and math.isfinite(self.amount):
            spellings = (f"{self.amount:.{digits}g}" for digits in range(1, 10))
            return Decimal(next(s for s in spellings if _single(float(s)) == self.amount))
        return Decimal(repr(self.amount))

    def __str__(self) -> str:
        if not (exact := self.exact).is_finite():
            return str(exact).replace("Infinity", "INF")
        return "-0" if str(self.amount) == "-0.0" else digits_of(exact)


def read_number(text: str, datatype: Term) -> Number | None:
    if datatype == XSD.decimal:
        return Number(datatype, Decimal(text)) if _DECIMAL.fullmatch(text) else None
    if datatype not in INTEGER_RANGES:
        return floating(datatype, float(text)) if _FLOATING.fullmatch(text) else None
    least, most = INTEGER_RANGES[datatype]
    if _INTEGER.fullmatch(text) and least <= (amount := Decimal(text)) <= most:
        return Number(XSD.integer, amount)
    return None


def digits_of(amount: Decimal) -> str:
    return f"{amount.normalize(EXACT):f}" if amount else "0"


def floating(datatype: Term, amount: Decimal | float) -> Number:
    if isinstance(amount, Decimal):
        places = _places(amount)
        # In two steps, as Oxigraph does it. They can differ from one step in the 17th digit.
        is_stored = places <= _STORE_PLACES and amount.adjusted() < 21
        amount = float(amount.scaleb(places, EXACT)) / 10**places if is_stored else float(amount)
    return Number(datatype, _single(amount) if datatype == XSD.float else amount)


def promoted(numbers: Sequence[Number]) -> list[Number]:
    """All in the widest of their types."""
    datatype = max({number.datatype for number in numbers}, key=_PROMOTIONS.index)
    convert = Number if datatype in _PROMOTIONS[:2] else floating
    return [n if n.datatype == datatype else convert(datatype, n.amount) for n in numbers]


def combine(sign: str, left: Number, right: Number) -> Number | None:
    (datatype, a), (_, b) = promoted((left, right))
    if isinstance(a, Decimal) and isinstance(b, Decimal):
        if sign == "/":
            return Number(XSD.decimal, quotient(a, b)) if b else None
        exactly = {"+": EXACT.add, "-": EXACT.subtract, "*": product}[sign]
        return Number(datatype, exactly(a, b))
    if sign == "/" and not b:
        return Number(datatype, float(a) * math.copysign(math.inf, b))
    roughly = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[sign]
    return floating(datatype, roughly(a, b))


def total(numbers: Sequence[Number]) -> Number:
    """The same in whichever order they come."""
    datatype = max({XSD.integer, *(number.datatype for number in numbers)}, key=_PROMOTIONS.index)
    amounts = [Decimal(number.amount) for number in numbers]
    if strays := [float(amount) for amount in amounts if not amount.is_finite()]:
        return Number(datatype, sum(strays))
    exact = reduce(EXACT.add, amounts, Decimal(0))
    return (
        Number(datatype, exact) if datatype in _PROMOTIONS[:2] else floating(datatype, float(exact))
    )


def product(a: Decimal, b: Decimal) -> Decimal:
    if _places(whole := EXACT.multiply(a, b)) <= _LONG_PLACES:
        return whole
    last_place = Decimal(1).scaleb(-max(_LONG_PLACES, _places(a), _places(b)), EXACT)
    return whole.quantize(last_place, ROUND_DOWN, EXACT)


def quotient(a: Decimal, b: Decimal) -> Decimal:
    places = max(_places(a), _places(b))
    places = _STORE_PLACES if places <= _STORE_PLACES else max(places, _LONG_PLACES)
    return EXACT.divide_int(a.scaleb(places, EXACT), b).scaleb(-places, EXACT)


def to_whole(number: Number, rounding: str) -> Number:
    """Without a fraction, and of the same type."""
    whole = Decimal(number.amount).to_integral_value(rounding)
    return Number(number.datatype, whole if isinstance(number.amount, Decimal) else float(whole))


def rounded(number: Number) -> Number:
    """XPath rounds a half upward, so -2.5 becomes -2."""
    exact = Decimal(number.amount)
    whole = EXACT.add(exact, Decimal("0.5")).to_integral_value(ROUND_FLOOR).copy_sign(exact)
    return Number(number.datatype, whole if isinstance(number.amount, Decimal) else float(whole))


def _places(amount: Decimal) -> int:
    return max(0, -int(amount.normalize(EXACT).as_tuple().exponent))


def _single(amount: float) -> float:
    return ctypes.c_float(amount).value
