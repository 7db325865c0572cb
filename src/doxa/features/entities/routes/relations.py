"""Relations between entities."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field
from starlette.responses import Response

from doxa.features.entities import relations
from doxa.features.entities.as_text import as_page, as_text
from doxa.features.entities.relations import RelationKey
from doxa.features.entities.results import (
    CreatedRelation,
    DeletedRelation,
    ListedRelation,
    Properties,
    UpdatedRelation,
)
from doxa.features.entities.routes.common import Body, Patch, answer, answer_page, entity_router
from doxa.web.context import RequestSession
from doxa.web.lists import RequestPage

router = entity_router("relations")


class Relation(Body):
    from_id: str = Field(description="The source's id, or a Person's speaker_id.")
    rel_type: str = Field(description="A relation of an installed pack.", examples=["blocks"])
    to_id: str = Field(description="The target's id, or a Person's speaker_id.")
    properties: Properties | None = None


Key = Annotated[RelationKey, Depends()]


@router.post("/relations", response_model=CreatedRelation)
def create_relation(session: RequestSession, relation: Relation) -> Response:
    """Relate two entities. It takes the right to write one and to read the other."""
    key = RelationKey(relation.from_id, relation.rel_type, relation.to_id)
    return answer(session.write(as_text(relations.create), key, relation.properties or {}))


@router.get("/relations", response_model=list[ListedRelation])
def list_relations(
    session: RequestSession,
    page: RequestPage,
    rel_type: Annotated[str | None, Query(description="Only this relation.")] = None,
) -> Response:
    """List relations as they were written. The Link header leads to the next page."""
    job = as_page(relations.page, page.limit)
    return answer_page(page, *session.read(job, rel_type, page.limit + 1, page.offset))


@router.patch("/relations", response_model=UpdatedRelation)
def update_relation(session: RequestSession, key: Key, patch: Patch) -> Response:
    """Change some of a relation's properties."""
    return answer(session.write(as_text(relations.patch), key, patch.properties))


@router.delete("/relations", response_model=DeletedRelation)
def delete_relation(session: RequestSession, key: Key) -> Response:
    """Delete a relation. Its two entities stay."""
    return answer(session.write(as_text(relations.delete), key))
