"""The page that a request asks of a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.web.paging import LARGEST_OFFSET, LARGEST_PAGE, PAGE


@dataclass
class _Page:
    request: Request
    limit: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most to return.")] = PAGE
    offset: Annotated[int, Query(ge=0, le=LARGEST_OFFSET, description="How many to skip.")] = 0

    def link_to_next(self) -> dict[str, str]:
        url = self.request.url.include_query_params(offset=self.offset + self.limit)
        return {"Link": f'<{url}>; rel="next"'}

    def of(self, items: Sequence[object]) -> Response:
        """Given one item more than the limit, if there is one, it links to the next page."""
        headers = self.link_to_next() if len(items) > self.limit else None
        return JSONResponse(items[: self.limit], headers=headers)


RequestPage = Annotated[_Page, Depends()]
"""A route's parameter, which stands for `limit` and `offset`."""
