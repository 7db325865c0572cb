"""A tool's arguments and results as JSON: models, dataclasses, dates, enums and exact numbers."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from doxa.errors import BadInput

_ANYTHING = TypeAdapter[Any](Any)


def as_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """What is judged must be what the tool gets, so a value with no JSON form is refused."""
    return {name: _as_json(value, _refusing(name)) for name, value in arguments.items()}


def as_result(result: Any) -> Any:
    """The tool has run by now, so a value with no JSON form is given as its text."""
    return _as_json(result, lambda value: as_text(str(value)), as_text)


def as_text(text: str) -> str:
    """Doxa refuses half a surrogate pair, as a cut emoji or an odd file name leaves it."""
    return text.encode(errors="backslashreplace").decode()


def _refusing(name: str) -> Callable[[Any], Any]:
    def refuse(value: Any) -> Any:
        raise BadInput(
            "bad-argument",
            f"The argument {name!r} holds a {type(value).__name__}, which has no JSON form. Give "
            "plain values, dataclasses or pydantic models, or name it in the guard's `ignore`.",
        )

    return refuse


def _as_json(value: Any, otherwise: Callable[[Any], Any], text: Callable[[str], str] = str) -> Any:
    """Pydantic's own JSON would make a `Decimal` a string, and use up an iterator."""

    def convert(value: Any) -> Any:
        match value:
            case Enum():
                return convert(value.value)
            case str() if not value.isascii():
                return text(value)
            case Decimal():
                return value if value.is_finite() else _not_finite(value)
            case float() if not math.isfinite(value):
                return _not_finite(Decimal(value))
            case Mapping():
                return {str(convert(key)): convert(member) for key, member in value.items()}
            case list() | tuple() | set() | frozenset() | deque():
                return list(map(convert, value))
            case Iterator():
                return otherwise(value)
        try:
            return to_jsonable_python(value, by_alias=True)
        except ValueError:
            return otherwise(value)

    return convert(_ANYTHING.dump_python(value, by_alias=True, warnings=False))


def _not_finite(number: Decimal) -> str:
    """As XML Schema writes it."""
    return "NaN" if number.is_nan() else "INF" if number > 0 else "-INF"
