"""The application: its routes, and what stands in front of them."""

from importlib import import_module
from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from doxa import features
from doxa.api.console.routes import add_console
from doxa.api.http import mcp, metrics, openapi, routes
from doxa.api.http.authentication import MCP, Authenticator
from doxa.api.http.bodies import BodyMiddleware
from doxa.api.http.context import ContextMiddleware
from doxa.api.http.errors import HANDLERS
from doxa.api.http.root_path import RootPathMiddleware
from doxa.features.credentials.keyring import Keyring
from doxa.txn.session import Session
from doxa.web.watch import Watch


def create_app(session: Session, keyring: Keyring, host: str) -> FastAPI:
    settings = session.settings
    tools = mcp.Endpoint(settings)
    app = FastAPI(
        title="Doxa",
        summary="A reasoning service for AI agents.",
        description=openapi.DESCRIPTION,
        generate_unique_id_function=lambda route: route.name,  # So a function names its tool.
        version=version("doxa"),
        docs_url=None,
        redoc_url=None,
        exception_handlers=HANDLERS,
        lifespan=tools.lifespan,
    )
    app.state.watch = Watch(session.engine)
    modules = map(import_module, features.modules("routes"))
    for module in (*modules, routes, metrics):
        app.include_router(module.router)
    app.router.routes.append(Route(MCP, tools))
    add_console(app, keyring, session.engine)
    openapi.describe(app)
    origins = [o.rstrip("/") for o in settings.cors_origins.lower().replace(",", " ").split()]
    # A request meets the last of these first.
    app.add_middleware(BodyMiddleware)
    app.add_middleware(
        ContextMiddleware, session=session, authenticator=Authenticator(keyring, host, origins)
    )
    if origins:  # Ahead of authentication, since a preflight request carries no token.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[
                "Doxa-Commit",
                "Server-Timing",
                "Location",
                "Mcp-Session-Id",
                "Retry-After",
            ],
        )
    app.add_middleware(metrics.MetricsMiddleware, engine=session.engine)
    app.add_middleware(RootPathMiddleware, root=settings.root_path)
    return app
