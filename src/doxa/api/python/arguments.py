"""Which of a guarded function's arguments are the call's."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any

from doxa.api.python.values import as_arguments
from doxa.errors import unknown

_CONTEXT = re.compile(
    r"([\w.]+\.)?(RunContext|RunContextWrapper|ToolContext|ToolRuntime|RunnableConfig)"
    r"|(fast)?mcp\.([\w.]+\.)?Context"
)
"""What agent frameworks hand to a tool beside the model's arguments. None of them is imported."""
_OUTERMOST_TYPE = re.compile(r"['\"]?(?:(?:typing\.)?(?:Optional|Annotated)\[)*([\w.]*)")


class Arguments:
    def __init__(self, function: Callable[..., Any], ignore: Iterable[str]) -> None:
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        self._left_out = {ignore} if isinstance(ignore, str) else set(ignore)
        takes_any = any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values())
        if not takes_any and (strays := self._left_out - parameters.keys()):
            raise TypeError(unknown("parameter", min(strays), parameters))
        self._left_out |= {name for name in list(parameters)[:1] if name in ("self", "cls")}
        self._left_out |= {name for name, p in parameters.items() if _takes_a_context(p)}

    def of(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """By name and with their defaults, as JSON."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named: dict[str, Any] = {}
        for name, value in bound.arguments.items():
            if name in self._left_out:
                continue
            if self._signature.parameters[name].kind is not Parameter.VAR_KEYWORD:
                named[name] = value
            elif twice := named.keys() & value.keys():
                raise TypeError(f"The call has two arguments named {min(twice)!r}.")
            else:
                named |= {key: item for key, item in value.items() if key not in self._left_out}
        return as_arguments({k: value for k, value in named.items() if not _is_context(value)})


def _takes_a_context(parameter: Parameter) -> bool:
    given = parameter.annotation
    named = _OUTERMOST_TYPE.match(given if isinstance(given, str) else _text_of(given))
    return bool(named and _CONTEXT.fullmatch(named[1]))


def _text_of(annotation: object) -> str:
    return _full_name(annotation) if isinstance(annotation, type) else repr(annotation)


def _is_context(value: object) -> bool:
    return any(_CONTEXT.fullmatch(_full_name(kind)) for kind in type(value).__mro__)


def _full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__.partition('[')[0]}"
