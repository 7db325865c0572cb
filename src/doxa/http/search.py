"""Text search."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from doxa.http.context import RequestSession
from doxa.search import hits
from doxa.search.hits import Search

router = APIRouter(tags=["search"])


class Hit(BaseModel):
    iri: str
    id: str | None = Field(description="The entity's id, if the resource is an entity.")
    type: str | None
    label: str | None = Field(description="Its name, title or label.")
    snippet: str = Field(description="Plain text around the words.")
    graph: str = Field(description="The graph that holds the text.")


@router.get("/search", response_model=list[Hit])
def search(
    session: RequestSession,
    q: Annotated[str, Query(description="Words, all of which must occur. None is an operator.")],
    type: Annotated[str | None, Query(description="Only this class, such as `Task`.")] = None,
    limit: Annotated[int, Query(ge=1)] = Search.limit,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Any:
    """Find entities and resources by words in their text: names first, and then the latest."""
    return session.read(hits.search, Search(q, type, limit, offset))
