"""Doxa: a reasoning service for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from doxa.errors import DoxaError, Refused

if TYPE_CHECKING:
    from doxa.api.python.async_client import AsyncClient
    from doxa.api.python.client import Client
    from doxa.api.python.knowledge_base import KnowledgeBase

__all__ = ["AsyncClient", "Client", "DoxaError", "KnowledgeBase", "Refused"]

_MODULES = {"AsyncClient": "async_client", "Client": "client", "KnowledgeBase": "knowledge_base"}


def __getattr__(name: str) -> Any:
    # Each child process imports this package, and should not pay for the features it never runs.
    if name in _MODULES:
        return getattr(import_module(f"doxa.api.python.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'doxa' has no attribute {name!r}")
