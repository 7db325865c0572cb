"""What the entity, relation and helper routes share: their bodies, answers and refusals."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import Response

from doxa.features.entities.as_text import Page
from doxa.features.entities.refusals import invalid
from doxa.features.entities.results import Properties
from doxa.web.json_route import JsonRoute
from doxa.web.paging import LARGEST_OFFSET, LARGEST_PAGE

Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most to return.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET, description="How many to skip.")]


class Body(BaseModel):
    """A misplaced key, such as a `visibility` beside `properties`, is refused and not ignored."""

    model_config = ConfigDict(extra="forbid")


class Patch(Body):
    properties: Properties = Field(description="A JSON merge patch: null removes a key.")


class Faults(BaseModel):
    validation_errors: list[str]


class EntityRefusal(BaseModel):
    detail: Faults | str
    code: str


class _EntityRoute(JsonRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_list_faults(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors())
                raise invalid(faults, "invalid-request") from None

        return handle_or_list_faults


def entity_router(tag: str) -> APIRouter:
    meanings = {
        400: "The body is not JSON, or the relation exists already.",
        403: "The speaker may not do this.",
        404: "An entity is absent or hidden.",
        409: "An id is taken, or the change would take away what must stay.",
        422: "The request breaks the schema. `detail.validation_errors` lists each fault.",
    }
    return APIRouter(
        tags=[tag],
        route_class=_EntityRoute,
        generate_unique_id_function=lambda route: route.name,
        responses={s: {"model": EntityRefusal, "description": m} for s, m in meanings.items()},
    )


def answer(text: str) -> Response:
    return Response(text, media_type="application/json")


def answer_page(request: Request, page: Page, next_offset: int) -> Response:
    response = answer(page.items)
    if page.has_more:
        url = request.url.include_query_params(offset=next_offset)
        response.headers["Link"] = f'<{url}>; rel="next"'
    return response
