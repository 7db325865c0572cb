"""Routes whose bodies are read by Doxa's one reader of JSON, and not by FastAPI's."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from doxa.rdf.json_text import parse_json


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_and_handle(request: Request) -> Response:
            if self.body_field and (body := await request.body()):
                settings = request.scope["doxa"].settings
                document = await run_in_threadpool(parse_json, body, settings)
                request = _ReadRequest(request, body, document)
            return await handle(request)

        return read_and_handle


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
