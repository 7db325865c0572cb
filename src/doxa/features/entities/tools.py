"""Tools for entities, relations and helpers. Each does what its route does, as the same speaker."""

from typing import Annotated, Final, Literal

from pydantic import Field

from doxa.features.entities import helpers, history, listing, lookup, relations, writing
from doxa.features.entities.listing import Selection
from doxa.features.entities.relations import RelationKey
from doxa.features.entities.results import (
    CreatedRelation,
    Deleted,
    DeletedRelation,
    Entity,
    Properties,
)
from doxa.features.entities.writing import NewEntity
from doxa.web import paging
from doxa.web.paging import LARGEST_PAGE, ToolResult
from doxa.web.tools import Call, Limit, Offset, adding_tool, reading_tool, tool

Id = Annotated[str, Field(description="An entity's id, or a Person's speaker_id.")]
OfType = Annotated[str | None, Field(description="Only this type, such as Task.")]
Relation = Annotated[str, Field(description="A relation that get_schema lists, such as blocks.")]


@adding_tool
def create_entity(call: Call, type: str, properties: Properties, id: str | None = None) -> Entity:
    """Create an entity of a type that get_schema lists, such as a Note, Task or Person. The
    property `visibility` is public, family or private."""
    return call.session.write(writing.create, NewEntity(type, properties, id))


@reading_tool
def get_entity(call: Call, id: Id) -> Entity:
    """Get one entity."""
    return call.session.read(lookup.one, id)


@reading_tool
def list_entities(
    call: Call,
    type: OfType = None,
    where: Annotated[Properties | None, Field(description="Property values to match.")] = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> paging.Page:
    """List entities, the latest update first."""
    count = min(paging.size(call.session.settings, limit) + 1, LARGEST_PAGE)
    found = call.session.read(listing.page, Selection(type, where or {}, count, offset))
    asked = count - 1 if count == LARGEST_PAGE else limit
    return paging.page(found, offset, call.session.settings, asked)


@tool
def update_entity(call: Call, id: Id, properties: Properties) -> Entity:
    """Change some of an entity's properties. A null removes one."""
    return call.session.write(writing.patch, id, properties)


@tool
def delete_entity(call: Call, id: Id) -> Deleted:
    """Delete an entity, with its relations and the references to it."""
    return call.session.write(writing.delete, id)


@reading_tool
def get_related(
    call: Call,
    id: Id,
    rel: Relation | None = None,
    dir: Literal["outgoing", "incoming", "both"] = "outgoing",
    limit: Limit = None,
    offset: Offset = 0,
) -> ToolResult:
    """List the entities that are related to one."""
    return call.page(call.session.read(relations.related, id, rel, dir), offset, limit)


@reading_tool
def get_history(call: Call, id: Id, limit: Limit = None, offset: Offset = 0) -> paging.Page:
    """List who changed which property of an entity, when, and from what to what, the latest first.
    For its owner, admins and agents."""
    settings = call.session.settings
    found = call.session.read(history.page, id, paging.size(settings, limit) + 1, offset)
    return paging.page(found, offset, settings, limit)


@adding_tool
def create_relation(
    call: Call, from_id: Id, rel_type: Relation, to_id: Id, properties: Properties | None = None
) -> CreatedRelation:
    """Relate two entities."""
    key = RelationKey(from_id, rel_type, to_id)
    return call.session.write(relations.create, key, properties or {})


@tool
def delete_relation(call: Call, from_id: Id, rel_type: Relation, to_id: Id) -> DeletedRelation:
    """Delete a relation. Its two entities stay."""
    return call.session.write(relations.delete, RelationKey(from_id, rel_type, to_id))


@reading_tool
def list_helpers(call: Call, limit: Limit = None, offset: Offset = 0) -> ToolResult:
    """List the canned queries that run_helper runs, with their parameters."""
    found = call.session.read(helpers.catalogue)
    shown: Final = "name", "description", "parameters"
    return call.page([{key: helper[key] for key in shown} for helper in found], offset, limit)


@reading_tool
def run_helper(
    call: Call,
    name: str,
    parameters: Properties | None = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> ToolResult:
    """Run a canned query that list_helpers lists."""
    return call.page(call.session.read(helpers.run, name, parameters or {}), offset, limit)
