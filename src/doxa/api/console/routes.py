"""Add the console to an application."""

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from doxa.api.console.guard import guarded_router
from doxa.api.console.kept import Kept
from doxa.api.console.links import ROOT
from doxa.api.console.pages import (
    admin,
    beliefs,
    browse,
    calls,
    erasure,
    gate,
    history,
    quality,
    query,
    recall,
    sign_in,
    verdicts,
)
from doxa.api.console.reads.belief_steps import BeliefSteps
from doxa.api.console.reads.name_index import NameIndex
from doxa.api.console.sign_ins import SignIns
from doxa.api.console.visits import Visiting
from doxa.errors import NotFound
from doxa.features.credentials.keyring import Keyring
from doxa.features.tidying.services import Tidier
from doxa.txn.engine import Engine

_PAGES = (
    *(sign_in, browse, history, recall, quality, erasure, query),
    *(beliefs, gate, verdicts, calls, admin),
)
_FILES = StaticFiles(packages=[("doxa.api.console", "static")])
_rest = guarded_router()


def add_console(app: FastAPI, keyring: Keyring, engine: Engine) -> None:
    """Each request's scope must hold its session, `doxa`, and its headers' `credentials`."""
    app.state.keyring = keyring
    app.state.sign_ins = SignIns(engine.settings.console_sign_in)
    app.state.kept = Kept(engine.settings)
    if tidier := engine.services.find(Tidier):
        tidier.include(NameIndex, BeliefSteps)
    app.add_api_route("/", _to_console, include_in_schema=False)
    for page in _PAGES:
        app.include_router(page.router)
    app.include_router(_rest)


async def _to_console(request: Request) -> Response:
    return RedirectResponse(request.scope["root_path"] + ROOT, 303)


@_rest.get("/static/{name}")
async def _static_file(request: Request, name: str) -> Response:
    response = await _FILES.get_response(name, request.scope)
    response.headers["Cache-Control"] = "no-cache"
    return response


@_rest.get("/{path:path}")
def _no_such_page(_: Visiting, path: str) -> Response:
    raise NotFound("not-found", f"The console has no page {path!r}.")
