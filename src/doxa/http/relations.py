"""Relations between entities."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from doxa.entities.relations import RelationKey
from doxa.entities.service import PAGE
from doxa.http.context import Doxa
from doxa.http.entity_api import Body, Limit, Offset, Patch, answer, answer_page, entity_router

router = entity_router("relations")


class Relation(Body):
    from_id: str = Field(description="The source's id, or a Person's speaker_id.")
    rel_type: str = Field(description="A relation of an installed pack.", examples=["blocks"])
    to_id: str = Field(description="The target's id, or a Person's speaker_id.")
    properties: dict[str, Any] | None = None


class _Ends(BaseModel):
    source: str = Field(alias="from")
    rel: str
    to: str


class CreatedRelation(_Ends):
    properties: dict[str, Any]


class UpdatedRelation(CreatedRelation):
    status: Literal["updated"]


class DeletedRelation(_Ends):
    status: Literal["deleted"]


async def _key(from_id: str, rel_type: str, to_id: str) -> RelationKey:
    return RelationKey(from_id, rel_type, to_id)


Key = Annotated[RelationKey, Depends(_key)]


@router.post("/relations", response_model=CreatedRelation)
def create_relation(doxa: Doxa, relation: Relation) -> Response:
    """Relate two entities. It takes the right to write one and to read the other."""
    key = RelationKey(relation.from_id, relation.rel_type, relation.to_id)
    return answer(doxa.entities.relate(key, relation.properties or {}))


@router.get("/relations", response_model=list[Relation])
def list_relations(
    doxa: Doxa,
    request: Request,
    rel_type: Annotated[str | None, Query(description="Only this relation.")] = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Response:
    """List relations as they were written. The Link header leads to the next page."""
    return answer_page(request, doxa.entities.relations(rel_type, limit, offset), offset + limit)


@router.patch("/relations", response_model=UpdatedRelation)
def update_relation(doxa: Doxa, key: Key, patch: Patch) -> Response:
    """Change some of a relation's properties."""
    return answer(doxa.entities.patch_relation(key, patch.properties))


@router.delete("/relations", response_model=DeletedRelation)
def delete_relation(doxa: Doxa, key: Key) -> Response:
    """Delete a relation. Its two entities stay."""
    return answer(doxa.entities.unrelate(key))
