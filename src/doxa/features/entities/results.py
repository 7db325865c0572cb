"""Entities and relations, as callers get them."""

from typing import Any, Literal, TypeAlias

from typing_extensions import TypedDict

from doxa.results import JsonObject, Result, Warned

Properties: TypeAlias = JsonObject
"""Those of a type, and any others."""
Direction: TypeAlias = Literal["outgoing", "incoming"]


class Entity(Warned):
    id: str
    type: str
    properties: Properties
    created: str | None
    updated: str | None


class Deleted(Warned):
    status: Literal["deleted"]
    id: str


PropertyChange = TypedDict(
    "PropertyChange",
    {"commit": int, "time": str, "speaker": str | None, "property": str, "from": Any, "to": Any},
)
"""`from` is null where a property was added, and `to` where it was removed."""

Ends = TypedDict("Ends", {"from": str, "rel": str, "to": str})


class CreatedRelation(Ends, Warned):
    properties: Properties


class UpdatedRelation(CreatedRelation):
    status: Literal["updated"]


class DeletedRelation(Ends, Warned):
    status: Literal["deleted"]


class ListedRelation(Result):
    from_id: str
    rel_type: str
    to_id: str
    properties: Properties


class Related(Result):
    relation: str
    direction: Direction
    entity: Entity
    properties: Properties


class Step(Result):
    relation: str
    direction: Direction
    entity_id: str
    entity_type: str


class BlockedTask(Result):
    task: Entity
    blockers: list[Entity]


class Validity(Warned):
    valid: bool
    errors: list[str]
