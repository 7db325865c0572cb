"""A shorter way to the routes that agents call most. FastAPI's routing, dependencies and thread
pool together cost a small request about half a millisecond."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from inspect import iscoroutinefunction, signature

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from doxa.errors import DoxaError
from doxa.http.errors import response_for

# The engine limits how many requests wait, and so the threads.
_threads = ThreadPoolExecutor(sys.maxsize, thread_name_prefix="shortcut")


async def in_thread(answer: Callable[..., Response], *arguments: object) -> Response:
    return await asyncio.wrap_future(_threads.submit(answer, *arguments))


def _is_plain(route: APIRoute) -> bool:
    takes_only_request = list(signature(route.endpoint).parameters) == ["request"]
    return takes_only_request and iscoroutinefunction(route.endpoint) and not route.dependencies


class Shortcut:
    """Calls routes that are async, take nothing but the request, and have no dependencies."""

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        routes = (r for router in routers for r in router.routes if isinstance(r, APIRoute))
        self._routes = {
            (method, route.path): route
            for route in filter(_is_plain, routes)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get((scope.get("method", ""), scope.get("path", "")))
        if route is None:
            return await self._app(scope, receive, send)
        scope["route"] = route
        try:
            response = await route.endpoint(Request(scope, receive))
        except DoxaError as refusal:
            response = response_for(refusal)
        await response(scope, receive, send)
        return None
