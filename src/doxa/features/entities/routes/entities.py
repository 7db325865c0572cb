"""Entities."""

from typing import Annotated, Literal

from fastapi import Body as FromBody
from fastapi import Path, Query
from pydantic import Field
from starlette.responses import Response

from doxa.features.entities import history, listing, lookup, relations, validation, writing
from doxa.features.entities.as_text import as_page, as_text
from doxa.features.entities.listing import Selection
from doxa.features.entities.results import (
    Deleted,
    Entity,
    Properties,
    PropertyChange,
    Related,
    Validity,
)
from doxa.features.entities.routes.common import Body, Patch, answer, answer_page, entity_router
from doxa.web.context import RequestSession
from doxa.web.lists import RequestPage

router = entity_router("entities")

Id = Annotated[str, Path(description="An entity's id, or a Person's speaker_id.")]
OfType = Annotated[str | None, Query(description="Only this type, such as Task, and its subtypes.")]


class NewEntity(Body):
    type: str = Field(description="A type of an installed pack.", examples=["Task"])
    properties: Properties = Field(
        default={},
        description="Those of the type, and any others. `visibility` is public, family or private.",
        examples=[{"title": "Water the plants", "status_enum": "open"}],
    )
    id: str | None = Field(default=None, description="Made up if it is left out.")

    def as_request(self) -> writing.NewEntity:
        return writing.NewEntity(self.type, self.properties, self.id)


class EntityPatch(Patch):
    """An entity may be sent back as it was read. Only its properties can change."""

    id: str | None = Field(default=None, description="Ignored.")
    type: str | None = Field(default=None, description="Ignored.")
    created: str | None = Field(default=None, description="Ignored.")
    updated: str | None = Field(default=None, description="Ignored.")
    warnings: list[str] | None = Field(default=None, description="Ignored.")


@router.post("/entities", response_model=Entity)
def create_entity(session: RequestSession, entity: NewEntity) -> Response:
    """Create an entity. An unknown speaker registers by creating a Person."""
    return answer(session.write(as_text(writing.create), entity.as_request()))


@router.post("/entities/bulk", response_model=list[Entity])
def create_entities(session: RequestSession, entities: list[NewEntity]) -> Response:
    """Create several entities, all or none. Those that are given ids may refer to each other."""
    items = [entity.as_request() for entity in entities]
    return answer(session.write(as_text(writing.create_all), items))


@router.get("/entities", response_model=list[Entity])
def list_entities(session: RequestSession, page: RequestPage, type: OfType = None) -> Response:
    """List entities, the latest update first. The Link header leads to the next page."""
    return query_entities(session, page, None, type)


@router.post("/entities/query", response_model=list[Entity])
def query_entities(
    session: RequestSession,
    page: RequestPage,
    where: Annotated[Properties | None, FromBody(examples=[{"status_enum": "open"}])] = None,
    type: OfType = None,
) -> Response:
    """List the entities that have all of these property values. A list matches by its items."""
    selection = Selection(type, where or {}, page.limit + 1, page.offset)
    return answer_page(page, *session.read(as_page(listing.page, page.limit), selection))


@router.get("/entities/{id}", response_model=Entity)
def get_entity(session: RequestSession, id: Id) -> Response:
    """Get one entity."""
    return answer(session.read(as_text(lookup.one), id))


@router.patch("/entities/{id}", response_model=Entity)
def update_entity(session: RequestSession, id: Id, patch: EntityPatch) -> Response:
    """Change some of an entity's properties."""
    return answer(session.write(as_text(writing.patch), id, patch.properties))


@router.delete("/entities/{id}", response_model=Deleted)
def delete_entity(session: RequestSession, id: Id) -> Response:
    """Delete an entity, with its relations and the references to it."""
    return answer(session.write(as_text(writing.delete), id))


@router.get("/entities/{id}/related", response_model=list[Related])
def get_related(
    session: RequestSession,
    id: Id,
    rel: Annotated[str | None, Query(description="Only this relation, such as blocks.")] = None,
    dir: Literal["outgoing", "incoming", "both"] = "outgoing",
) -> Response:
    """List the entities related to one, in whichever spelling each relation was written."""
    return answer(session.read(as_text(relations.related), id, rel, dir))


@router.get("/entities/{id}/history", response_model=list[PropertyChange])
def get_history(session: RequestSession, id: Id, page: RequestPage) -> Response:
    """Who changed which property, when, and from what to what, the latest first. For the entity's
    owner, admins and agents."""
    job = as_page(history.page, page.limit)
    return answer_page(page, *session.read(job, id, page.limit + 1, page.offset))


@router.post("/admin/validate")
def validate_store(session: RequestSession) -> Validity:
    """Check all shared data against every shape. For admins, agents and trusted callers."""
    return session.read(validation.validate)
