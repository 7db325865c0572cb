"""What results are made of. Each is a dict, which a child sends and Python returns as is."""

from typing import Any, NotRequired, TypeAlias

from typing_extensions import TypedDict  # Before Python 3.12, pydantic reads no other.

JsonObject: TypeAlias = dict[str, Any]
"""An object whose keys are not Doxa's to choose."""
JsonLd: TypeAlias = JsonObject
JsonSchema: TypeAlias = JsonObject


class Result(TypedDict):
    """/openapi.json describes a result from its class: its types and its fields' docstrings."""


Result.__pydantic_config__ = {"use_attribute_docstrings": True}  # type: ignore[attr-defined]


class Warned(Result):
    warnings: NotRequired[list[str]]
    """Left out if there are none."""
