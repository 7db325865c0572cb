"""The tool that searches text."""

from typing import Annotated

from pydantic import Field

from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.web import paging
from doxa.web.tools import Call, Limit, Offset, reading_tool

OfType = Annotated[str | None, Field(description="Only this type, such as Task.")]


@reading_tool
def search(
    call: Call, q: str, type: OfType = None, limit: Limit = None, offset: Offset = 0
) -> paging.Page:
    """Find entities and resources whose text has all of the words in `q`."""
    settings = call.session.settings
    count = min(paging.size(settings, limit or Search.limit) + 1, settings.max_hits)
    found = call.session.read(hits.search, Search(q, type, count, offset))
    return paging.page(found, offset, settings, count - 1)
