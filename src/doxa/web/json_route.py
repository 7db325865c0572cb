"""Routes whose JSON is read and written by Doxa, and not by FastAPI."""

from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any

from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.rdf.json_text import parse_json


class JsonRoute(APIRoute):
    """A body goes through Doxa's one reader of JSON. A result is sent as it is: its type only
    describes it in /openapi.json, so no key is added or dropped, and no deep proof walked again."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, _responding(endpoint), **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_and_handle(request: Request) -> Response:
            if self.body_field and (body := await request.body()):
                settings = request.scope["doxa"].settings
                document = await run_in_threadpool(parse_json, body, settings)
                request = _ReadRequest(request, body, document)
            return await handle(request)

        return read_and_handle


def _responding(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    def respond(result: object) -> Response:
        return result if isinstance(result, Response) else JSONResponse(result)

    def in_thread(**arguments: Any) -> Response:
        return respond(endpoint(**arguments))

    async def on_loop(**arguments: Any) -> Response:
        return respond(await endpoint(**arguments))

    return wraps(endpoint)(on_loop if iscoroutinefunction(endpoint) else in_thread)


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
