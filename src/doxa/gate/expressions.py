"""SPARQL's operators and aggregates, where rdflib's would let a bad value through.

rdflib orders any two literals (`"ten" > 5` is true) and rounds sums to 28 digits. A constraint that
compares an amount with a limit needs an exact answer, or an error.
"""

import operator
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, Decimal, localcontext
from types import SimpleNamespace
from typing import Any

from rdflib import XSD
from rdflib.plugins.sparql import operators
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.term import BNode, Identifier, Literal, URIRef

from doxa.gate.adapter import from_rdflib
from doxa.rdf.terms import datatype_of, is_literal
from doxa.rdf.vocabulary import NUMBERS, shorten

CASTS = {XSD.string, XSD.boolean, XSD.integer, XSD.decimal, XSD.float, XSD.double}
CASTS |= {XSD.dateTime, XSD.date}

_TEXT, _DATE = {None, XSD.string}, XSD.date  # rdflib is slow to find a name in a namespace.
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_QUOTIENT_DIGITS = 40
"""How many more digits than its operands have a quotient is worked out to."""

_CONTEXT = SimpleNamespace(prologue=SimpleNamespace(absolutize=lambda iri: iri))


class EvaluationError(Exception):
    """An expression has no value. The text names kinds of value and never shows data."""


def truth(node: Identifier) -> bool:
    if isinstance(node, Literal) and not node.ill_typed:
        held = str(node) if node.datatype is None else node.value
        if isinstance(held, str | int | float | Decimal):
            return bool(held) and held == held
    raise EvaluationError(f"{_kind(node)} is neither true nor false")


def is_numeric(node: Identifier) -> bool:
    """By its datatype alone, so that an ill-formed number goes on to fail its comparison."""
    return isinstance(node, Literal) and f"<{node.datatype}>" in NUMBERS


def compare(sign: str, left: Identifier, right: Identifier) -> bool:
    (family, a), (other, b) = _comparable(left), _comparable(right)
    if family and family == other:
        if isinstance(a, float) or isinstance(b, float):
            a, b = float(a), float(b)
        return bool({**_ORDERINGS, "=": operator.eq, "!=": operator.ne}[sign](a, b))
    ill_typed = any(isinstance(node, Literal) and node.ill_typed for node in (left, right))
    if sign in _ORDERINGS or (
        ill_typed and isinstance(left, Literal) and isinstance(right, Literal)
    ):
        raise EvaluationError(f"{_kind(left)} cannot be compared with {_kind(right)}")
    return (left == right) == (sign == "=")


def _comparable(node: Identifier) -> tuple[str | None, Any]:
    """The family of values within which a term has an order, and its value."""
    if not isinstance(node, Literal) or node.ill_typed:
        return None, None
    if node.datatype in _TEXT:
        return f"text@{node.language}", str(node)
    match held := node.value:
        case bool():
            return "boolean", held
        case int() | Decimal() | float() if held == held:
            return "number", held
        case datetime() | time():
            return type(held).__name__, held if held.tzinfo else held.replace(tzinfo=UTC)
        case date() | timedelta():
            return type(held).__name__, held
    return None, None


def _kind(node: Identifier) -> str:
    if not is_literal(term := from_rdflib(node)):
        return "a blank node" if isinstance(node, BNode) else "an IRI"
    flaw = "ill-formed " if isinstance(node, Literal) and node.ill_typed else ""
    return f"a value of {flaw}type {shorten(datatype_of(term))}"


def apply(function: Callable[..., Any], name: str, arguments: dict[str, Any]) -> Identifier:
    """Call one of rdflib's functions on arguments that have been evaluated."""
    operands = [
        node
        for argument in arguments.values()
        for node in (argument if isinstance(argument, list) else [argument])
        if isinstance(node, Identifier)
    ]
    arithmetic = not name.startswith("Builtin_") and name != "Function"
    digits = _digits(operands) if "/" in arguments.get("op", ()) else MAX_PREC
    result = None
    if not (arithmetic and any(getattr(node, "ill_typed", False) for node in operands)):
        try:
            with localcontext(prec=digits):
                if arguments.get("iri") == _DATE:
                    result = _as_date(*arguments["expr"])
                else:
                    result = function(CompValue(name, **arguments), _CONTEXT)
        except (operators.SPARQLError, ArithmeticError, AttributeError, TypeError, ValueError):  # type: ignore[attr-defined]
            pass
    if isinstance(result, Identifier):
        return result
    called = " ".join(arguments.get("op", ())) or name.removeprefix("Builtin_")
    if name == "Function":
        called, operands = shorten(from_rdflib(arguments["iri"])), arguments["expr"]
    raise EvaluationError(f"{called} has no result for {' and '.join(map(_kind, operands))}")


def _digits(operands: Sequence[Identifier]) -> int:
    return _QUOTIENT_DIGITS + sum(map(len, operands))


def _as_date(node: Literal) -> Literal:
    held = node.value
    return Literal(date.fromisoformat(held if isinstance(held, str) else held.isoformat()[:10]))


def sort_key(node: Identifier | None) -> tuple[Any, ...]:
    """SPARQL's order for ORDER BY, made total."""
    if not isinstance(node, Literal):
        return (0 if node is None else 2 if isinstance(node, URIRef) else 1, str(node))
    family, held = _comparable(node)
    return (3, family or "", held if family else str(node))


def aggregate(name: str, values: Sequence[Identifier], separator: str) -> Identifier | None:
    if name == "Count":
        return Literal(len(values))
    if name == "GroupConcat":
        return Literal(separator.join(values))
    if name in ("Sum", "Avg"):
        return _total(values, len(values) if name == "Avg" else 0)
    if name != "Sample" and all(isinstance(node, Literal) for node in values):
        for node in values[1:]:
            compare("<", values[0], node)
    return (max if name == "Max" else min)(values, key=sort_key, default=None)


def _total(values: Sequence[Identifier], divisor: int) -> Literal:
    numbers = []
    for node in values:
        family, held = _comparable(node)
        if family != "number":
            raise EvaluationError(f"{_kind(node)} cannot be added up")
        numbers.append(held)
    if any(isinstance(number, float) for number in numbers):
        return Literal(sum(map(float, numbers)) / (divisor or 1))
    with localcontext(prec=MAX_PREC):
        total = Literal(sum(numbers))
    if not divisor:
        return total
    with localcontext(prec=_digits([total])):
        return Literal(Decimal(total.value) / divisor)
