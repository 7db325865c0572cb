"""What the entity, relation and helper routes share: their bodies, answers and refusals."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from doxa.features.entities.refusals import invalid
from doxa.features.entities.results import Properties
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage


class Body(BaseModel, extra="forbid"):
    """A misplaced key, such as a `visibility` beside `properties`, is refused and not ignored."""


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


def answer_page(page: RequestPage, items: str, has_more: bool) -> Response:
    return Response(items, 200, page.link_to_next() if has_more else None, "application/json")
