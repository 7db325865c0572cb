"""Search and recall."""

from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import JSONResponse, Response

from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.features.search.recall import asking
from doxa.features.search.recall.questions import Question
from doxa.features.search.results import Hit, Recalled
from doxa.rdf.json_text import to_json
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["search"], route_class=JsonRoute)

OfType = Annotated[str | None, Query(description="Only this class, such as `Task`.")]
Time = Annotated[str | None, Query(description="An ISO 8601 time or date, which is included.")]


@router.get("/search")
def search(
    session: RequestSession,
    q: Annotated[str, Query(description="Words, all of which must occur. None is an operator.")],
    type: OfType = None,
    limit: Annotated[int, Query(ge=1)] = Search.limit,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> list[Hit]:
    """Find entities and resources by words in their text: names first, and then the latest."""
    return session.read(hits.search, Search(q, type, limit, offset))


@router.get("/recall", response_model=list[Recalled])
def recall(
    session: RequestSession,
    q: Annotated[str, Query(description="A question in plain words.")],
    type: OfType = None,
    about: Annotated[
        str | None, Query(description="Only this entity, and what is linked to it.")
    ] = None,
    since: Time = None,
    until: Time = None,
    limit: Annotated[int, Query(ge=1)] = Question.limit,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """The best matches for a question, each with the entities that are linked to it."""
    found = asking.ask(session, Question(q, type, about, since, until, limit, offset))
    try:
        return JSONResponse(found)
    except TypeError:  # A property holds a decimal, whose digits only the slower way keeps.
        return Response(to_json(found), media_type="application/json")
