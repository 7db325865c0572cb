"""What a tool is, and how one is made from a function.

A feature offers each tool that its `tools` module defines. The module may also have these:

- `tools_from_packs(session)` gives tools that depend on the installed packs. They replace any of
  the same name.
- `before_call(session)` gives the session in which any tool is called, or refuses the call.
"""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, ValidationError, create_model

from doxa.access.speakers import Scope
from doxa.errors import Invalid
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import Term
from doxa.results import JsonSchema
from doxa.txn.session import Session
from doxa.web import paging
from doxa.web.paging import LARGEST_OFFSET, ToolResult
from doxa.web.person import Person

Limit = Annotated[int | None, Field(ge=1, description="The most items to return.")]
Offset = Annotated[int, Field(ge=0, le=LARGEST_OFFSET, description="How many items to skip.")]


class Call(NamedTuple):
    """The store as the caller may use it, and the person whom a tool may ask."""

    session: Session
    person: Person

    def page(self, whole: Any, offset: int, limit: int | None) -> ToolResult:
        """A page of an answer that was worked out whole. One that is no list is left as it is."""
        if not isinstance(whole, list):
            return {"result": whole}
        return {
            **paging.page(whole[offset:], offset, self.session.settings, limit),
            "total": len(whole),
        }


class Refused(Exception):
    """A no that is a whole result, such as a verdict, and not an error's code and detail."""

    def __init__(self, result: ToolResult) -> None:
        self.result = result


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: JsonSchema
    run: Callable[[Call, Mapping[str, Any]], ToolResult]
    read_only: bool = False
    for_runs: bool = False
    """Whether a governed run has it too."""
    scope: Scope = Scope.PROPOSE
    """What a token needs to be offered it. Its jobs say for themselves what they need."""
    action: Term | None = None
    """The class that it proposes. A token that is kept to others is not offered it."""
    only_adds: bool = False
    """Whether it leaves all that was there as it was."""
    alias: str | None = None
    """Another name by which it may be called."""


def tool(function: Callable[..., ToolResult], read_only: bool = False) -> Tool:
    """Its name, docstring and parameters after the `Call` are what the model sees."""
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    model = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    def run(call: Call, arguments: Mapping[str, Any]) -> ToolResult:
        # Read as a request body is, with the same limits, and with decimals in place of floats.
        given = parse_json(json.dumps(arguments).encode(), call.session.settings)
        try:
            checked = model.model_validate(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors())
            takes = f"{function.__name__} takes {', '.join(fields) or 'no arguments'}."
            raise Invalid("bad-arguments", " ".join([*faults, takes])) from None
        return function(call, **dict(checked))

    description = " ".join((function.__doc__ or "").split())
    schema, scope = model.model_json_schema(), Scope.READ if read_only else Scope.WRITE
    return Tool(function.__name__, description, schema, run, read_only, scope=scope)


def reading_tool(function: Callable[..., ToolResult]) -> Tool:
    return tool(function, read_only=True)


def adding_tool(function: Callable[..., ToolResult]) -> Tool:
    return replace(tool(function), only_adds=True)


def for_runs(plain: Tool) -> Tool:
    """A run changes data only by actions, so whatever else it has takes no more than `read`."""
    return replace(plain, for_runs=True, scope=Scope.READ)
