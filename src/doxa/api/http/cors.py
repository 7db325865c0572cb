"""Let pages of other origins call the service, where the settings name those origins."""

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from doxa.settings import Settings


def origins_in(settings: Settings) -> list[str]:
    return [o.rstrip("/") for o in settings.cors_origins.lower().replace(",", " ").split()]


def allow_origins(app: FastAPI, origins: list[str]) -> None:
    """Call this after adding `ContextMiddleware`: a preflight request carries no token."""
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Doxa-Commit", "Server-Timing", "Location", "Mcp-Session-Id"],
        )
