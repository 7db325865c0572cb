"""What holds for every page: no forged requests, no foreign scripts, and refusals as pages."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.api.console.links import ROOT, link, root_path
from doxa.api.console.rendering import render
from doxa.api.console.sign_in_form import sign_in_form
from doxa.api.console.sign_ins import SignedOut
from doxa.errors import DoxaError, Forbidden, Invalid, Unauthenticated
from doxa.web.documents import retry_header

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guarded_router() -> APIRouter:
    return APIRouter(prefix=ROOT, route_class=_GuardedRoute, include_in_schema=False)


class _GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            root_path.set(request.scope["root_path"])
            try:
                _require_own_origin(request)
                response = await handle(request)
            except RequestValidationError as error:
                faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
                response = _refusal(request, Invalid("invalid-request", " ".join(faults)))
            except DoxaError as error:
                response = await run_in_threadpool(_refusal, request, error)
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return guarded


def _require_own_origin(request: Request) -> None:
    """A GET changes nothing. All else must come from the console's own pages, whichever origins
    may call the API. No page can set these two headers, and a browser sends at least one."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        is_own = site in ("same-origin", "none")
    else:
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if request.method != "GET" and not is_own:
        raise Forbidden("foreign-origin", "Only the console's own pages may send it a form.")


def _refusal(request: Request, error: DoxaError) -> Response:
    response: Response
    if request.query_params.get("format") == "json":
        response = JSONResponse(error.as_json(), error.status)
    elif isinstance(error, Unauthenticated):
        wanted = f"{request.url.path}?{request.url.query}" if request.method == "GET" else link()
        why = {"fault": error.detail} if isinstance(error, SignedOut) else {}
        response = sign_in_form(request, error.status, next=wanted.removesuffix("?"), **why)
    else:
        visit, title = getattr(request.state, "visit", None), HTTPStatus(error.status).phrase
        values = {"title": title, "error": error.as_json(), "was_sent": request.method == "POST"}
        response = render("refusal", error.status, visit=visit, **values)
    response.headers.update(retry_header(error))
    if isinstance(error, Unauthenticated):
        # A Basic challenge would cover the sign-in page with the browser's own prompt.
        response.headers["WWW-Authenticate"] = 'Bearer realm="Doxa"'
    return response
