"""The application: its routes, and what stands in front of them."""

from importlib import import_module
from importlib.metadata import version

from fastapi import FastAPI
from starlette.routing import Route

from doxa import features
from doxa.api.console.routes import add_console
from doxa.api.http import backups, health, mcp, metrics, openapi
from doxa.api.http.authentication import MCP, Authenticator
from doxa.api.http.bodies import BodyMiddleware
from doxa.api.http.context import ContextMiddleware
from doxa.api.http.cors import allow_origins, origins_in
from doxa.api.http.errors import HANDLERS
from doxa.features.credentials.keyring import Keyring
from doxa.txn.session import Session


def create_app(session: Session, keyring: Keyring, host: str) -> FastAPI:
    tools = mcp.Endpoint(session.settings)
    app = FastAPI(
        title="Doxa",
        summary="A reasoning service for AI agents.",
        description=openapi.DESCRIPTION,
        generate_unique_id_function=openapi.operation_id,
        version=version("doxa"),
        docs_url=None,
        redoc_url=None,
        exception_handlers=HANDLERS,
        lifespan=tools.lifespan,
    )
    modules = map(import_module, features.modules("routes"))
    for routes in (*modules, health, backups, metrics):
        app.include_router(routes.router)
    app.router.routes.append(Route(MCP, tools))
    add_console(app, keyring, session.settings)
    openapi.describe(app)
    origins = origins_in(session.settings)
    app.add_middleware(BodyMiddleware)
    app.add_middleware(
        ContextMiddleware, session=session, authenticator=Authenticator(keyring, host, origins)
    )
    allow_origins(app, origins)
    app.add_middleware(metrics.MetricsMiddleware, engine=session.engine)
    return app
