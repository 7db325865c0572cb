"""Text search."""

from typing import Annotated

from fastapi import APIRouter, Query

from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.features.search.results import Hit
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["search"], route_class=JsonRoute)


@router.get("/search")
def search(
    session: RequestSession,
    q: Annotated[str, Query(description="Words, all of which must occur. None is an operator.")],
    type: Annotated[str | None, Query(description="Only this class, such as `Task`.")] = None,
    limit: Annotated[int, Query(ge=1)] = Search.limit,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> list[Hit]:
    """Find entities and resources by words in their text: names first, and then the latest."""
    return session.read(hits.search, Search(q, type, limit, offset))
