"""The one place where errors become responses."""

from collections.abc import Callable, Coroutine
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Match

from doxa.api.http.root_path import route_path
from doxa.errors import DoxaError, Invalid, Unauthenticated
from doxa.web.documents import retry_header

# Basic comes first, because some SPARQL clients read no further.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Doxa", Bearer realm="Doxa"'}


def response_for(error: DoxaError) -> Response:
    headers = _CHALLENGE if isinstance(error, Unauthenticated) else retry_header(error)
    return JSONResponse(error.as_json(), error.status, headers)


async def _refusal(_: Request, error: DoxaError) -> Response:
    return response_for(error)


async def _invalid_request(_: Request, error: RequestValidationError) -> Response:
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()]
    return response_for(Invalid("invalid-request", " ".join(faults)))


async def _routing(request: Request, error: HTTPException) -> Response:
    code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
    routes = f"{request.scope['root_path']}/openapi.json"
    detail = f"{error.detail}: {request.method} {request.url.path}. {routes} lists the routes."
    headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
    return JSONResponse({"detail": detail, "code": code}, error.status_code, headers)


def _allowed(request: Request) -> str:
    """Starlette would name the methods of only one of the path's routes."""
    scope = {"type": "http", "path": route_path(request.scope), "headers": []}
    return ", ".join(
        method
        for method in HTTPMethod
        if any(r.matches(scope | {"method": method})[0] is Match.FULL for r in request.app.routes)
    )


async def _failure(_: Request, __: Exception) -> Response:
    return response_for(DoxaError("internal-error", "Doxa failed. Its log has the details."))


HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    DoxaError: _refusal,
    RequestValidationError: _invalid_request,
    HTTPException: _routing,
    Exception: _failure,
}
