"""What the entity, relation and helper routes share: their bodies, answers and refusals."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from doxa.entities.refusals import invalid
from doxa.entities.service import LARGEST_OFFSET, LARGEST_PAGE, Page
from doxa.rdf.json_text import parse_json

Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most to return.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET, description="How many to skip.")]
Direction = Literal["outgoing", "incoming"]


class Body(BaseModel):
    """A misplaced key, such as a `visibility` beside `properties`, is refused and not ignored."""

    model_config = ConfigDict(extra="forbid")


class Patch(Body):
    properties: dict[str, Any] = Field(description="A JSON merge patch: null removes a key.")


class Entity(BaseModel):
    id: str
    type: str
    properties: dict[str, Any]
    created: str
    updated: str


class Faults(BaseModel):
    validation_errors: list[str]


class EntityRefusal(BaseModel):
    detail: Faults | str
    code: str


class _ReadRequest(Request):
    """A request whose body is JSON, whatever its media type says."""

    def __init__(self, request: Request, body: bytes, document: Any) -> None:
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._text, self._document = body, document

    async def body(self) -> bytes:
        return self._text

    async def json(self) -> Any:
        return self._document


class _EntityRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_and_handle(request: Request) -> Response:
            if self.body_field and (body := await request.body()):
                settings = request.scope["doxa"].settings
                document = await run_in_threadpool(parse_json, body, settings)
                request = _ReadRequest(request, body, document)
            try:
                return await handle(request)
            except RequestValidationError as error:
                faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}." for f in error.errors())
                raise invalid(faults, "invalid-request") from None

        return read_and_handle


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
