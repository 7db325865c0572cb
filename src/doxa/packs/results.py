"""What packs define, as callers get it."""

from typing import Any, NotRequired

from doxa.results import JsonSchema, Result


class Parameter(Result):
    name: str
    type: str
    description: str
    required: bool
    default: str | None
    minimum: NotRequired[int | None]
    maximum: NotRequired[int | None]


class Helper(Result):
    name: str
    pack: str
    description: str
    parameters: list[Parameter]
    result: str
    query: str


class FieldDescription(Result):
    name: str
    predicate: str
    description: str
    types: list[str]
    choices: list[Any]
    min: int
    max: int | None
    fields: list["FieldDescription"]
    key: NotRequired[list[str]]
    """Where its values are records, the fields that name one."""


class RuleDescription(Result):
    shape: str | None
    targets: list[str]
    description: str
    messages: list[str]
    """The author's words."""
    constraints: list[str]
    """The gate's words, where the author gave none."""
    blocks: bool
    asks_approval: NotRequired[bool]
    """Present if an action that fails it waits for a person's approval."""


class PackDescription(Result):
    name: str
    digest: str
    description: str
    prefixes: dict[str, str]
    rules: list[RuleDescription]


class Named(Result):
    name: str
    iri: str
    pack: str
    description: str


class TermDescription(Named):
    kind: str | None
    max_age: str | None


class ClassDescription(TermDescription):
    superclasses: list[str]
    fields: list[FieldDescription]


class PredicateDescription(TermDescription):
    domain: list[str]
    range: list[str]
    acyclic: bool


class ActionDescription(Named):
    proposer: str
    scope: str
    needs_approval: bool
    tools: list[str]
    """The names under which it is called."""
    lookup: bool
    returns: str | None
    fields: list[FieldDescription]
    rules: list[RuleDescription]
    schema: JsonSchema
    """Of the whole action."""
    arguments: JsonSchema
    """Of its fields alone."""


class Schema(Result):
    prefixes: dict[str, str]
    packs: list[PackDescription]
    classes: list[ClassDescription]
    predicates: list[PredicateDescription]
    kinds: dict[str, str]
    actions: list[ActionDescription]
