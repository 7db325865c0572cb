"""The application: its routes, and what stands in front of them."""

from importlib import import_module
from importlib.metadata import version

from fastapi import FastAPI
from starlette.routing import Route

from doxa import registry
from doxa.commit.session import Session
from doxa.console.routes import add_console
from doxa.credentials.keyring import Keyring
from doxa.http import backups, health, mcp, metrics, openapi
from doxa.http.authentication import MCP, Authenticator
from doxa.http.bodies import BodyMiddleware
from doxa.http.context import ContextMiddleware
from doxa.http.cors import allow_origins, origins_in
from doxa.http.errors import HANDLERS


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
    features = map(import_module, registry.modules("routes"))
    for routes in (*features, health, backups, metrics):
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
