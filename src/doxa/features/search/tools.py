"""The tools that find text."""

from typing import Annotated

from pydantic import Field

from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.features.search.recall import asking
from doxa.features.search.recall.questions import Question
from doxa.web import paging
from doxa.web.tools import Call, Limit, Offset, reading_tool

OfType = Annotated[str | None, Field(description="Only this type, such as Task.")]
About = Annotated[
    str | None, Field(description="An entity's id: only it and what it is linked to.")
]
Time = Annotated[str | None, Field(description="An ISO 8601 time or date, which is included.")]


@reading_tool
def search(
    call: Call, q: str, type: OfType = None, limit: Limit = None, offset: Offset = 0
) -> paging.Page:
    """Find entities and resources whose text has all of the words in `q`."""
    settings = call.session.settings
    count = min(paging.size(settings, limit or Search.limit) + 1, settings.max_hits)
    found = call.session.read(hits.search, Search(q, type, count, offset))
    return paging.page(found, offset, settings, count - 1)


@reading_tool
def recall(
    call: Call,
    q: str,
    type: OfType = None,
    about: About = None,
    since: Time = None,
    until: Time = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> paging.Page:
    """Ask memory a question in plain words. Gives the best matches first, each with its properties
    and linked entities. A match need not be an answer, so read it."""
    settings = call.session.settings
    count = min(paging.size(settings, limit or Question.limit) + 1, settings.max_hits)
    found = asking.ask(call.session, Question(q, type, about, since, until, count, offset))
    return paging.page(found, offset, settings, count - 1)
