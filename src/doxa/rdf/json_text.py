"""JSON with exact numbers. The one reader is also closed to what parsers disagree about."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from doxa.errors import BadInput
from doxa.settings import Settings

_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_PLACES = 100


@dataclass(frozen=True)
class _Fault:
    """Stands in for a refused value, since `json` does not tell its hooks where they are."""

    cause: str


def parse_json(data: bytes | str, settings: Settings) -> Any:
    """Read a JSON text. A number with a fraction or an exponent becomes a `Decimal`."""
    try:
        document = json.loads(
            data.encode(errors="surrogatepass") if isinstance(data, str) else data,
            object_pairs_hook=_object,
            parse_float=_decimal,
            parse_int=_integer,
            parse_constant=lambda name: _Fault(f"{name} is not a JSON number. Write a finite one"),
        )
        _check(document, "$", settings.max_nesting, settings)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            "syntax-error", f"Line {line} of the JSON is not UTF-8. Save it as UTF-8.", line=line
        ) from None
    except json.JSONDecodeError as error:
        raise BadInput(
            "syntax-error",
            f"Invalid JSON at line {error.lineno}, column {error.colno}: {_cause(error)}.",
            line=error.lineno,
        ) from None
    except RecursionError:
        raise _too_deep("$", settings) from None
    return document


def to_json(value: Any) -> str:
    """JSON text in which a `Decimal` keeps its digits, as the `json` module cannot."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(k)}:{to_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(to_json, value)) + "]"
    if isinstance(value, Decimal):
        return format(value, "f") if is_plain(value) else str(value)
    return json.dumps(value, ensure_ascii=False)


def for_display(text: str) -> Any:
    """Stored JSON, for an answer. A number that a float would round is given as text."""

    def exact(digits: str) -> float | str:
        return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else digits

    return json.loads(text, parse_float=exact)


def is_plain(number: Decimal) -> bool:
    """Whether a number is one to write without an exponent."""
    return -_MOST_PLACES <= int(number.as_tuple().exponent) <= 0


def below(place: str, step: str | int) -> str:
    """The JSONPath of a member or an item: `$.order[0]`."""
    if isinstance(step, int):
        return f"{place}[{step}]"
    return f"{place}.{step}" if step.lstrip("@").isidentifier() else f"{place}[{step[:80]!r}]"


def _cause(error: json.JSONDecodeError) -> str:
    """Names the slips that models make most, which `json` reports only by what it expected."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "it is empty"
    if rest.startswith("```"):
        return "it has a Markdown fence. Send the JSON alone"
    if rest.startswith(("//", "/*")):
        return "JSON has no comments. Remove this one"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma comes before the closing bracket. Remove it"
    return error.msg


def _object(members: list[tuple[str, Any]]) -> dict[str, Any] | _Fault:
    merged = dict(members)
    if len(merged) == len(members):
        return merged
    [(key, _)] = Counter(key for key, _ in members).most_common(1)
    return _Fault(f"the key {key!r} appears more than once. Keep one, or use a list")


def _integer(digits: str) -> int | _Fault:
    try:
        return int(digits)
    except ValueError:
        return _Fault("the number has too many digits. Write it as a string")


def _decimal(digits: str) -> Decimal | _Fault:
    try:
        return Decimal(digits)
    except ArithmeticError:
        return _Fault("the number's exponent is out of range. Write it as a string")


def _check(value: Any, place: str, levels_left: int, settings: Settings) -> None:
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        value = _Fault("a string holds half of a surrogate pair. Write the whole character")
    if isinstance(value, _Fault):
        raise BadInput("syntax-error", f"Invalid JSON at {place}: {value.cause}.")
    if isinstance(value, dict | list):
        if not levels_left:
            raise _too_deep(place, settings)
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str):
                _check(step, place, levels_left, settings)
            if not (isinstance(member, str) and member.isascii()):
                _check(member, below(place, step), levels_left - 1, settings)


def _too_deep(place: str, settings: Settings) -> BadInput:
    return BadInput(
        "too-deep",
        f"The JSON nests deeper than {settings.cite('max_nesting')} below {place[:80]}. "
        "Flatten it, or raise the limit.",
    )
