"""Doxa: a reasoning service for AI agents."""

from typing import TYPE_CHECKING, Any

from doxa.errors import DoxaError

if TYPE_CHECKING:
    from doxa.api.knowledge_base import KnowledgeBase

__all__ = ["DoxaError", "KnowledgeBase"]


def __getattr__(name: str) -> Any:
    # Each child process imports this package, and should not pay for the features it never runs.
    if name == "KnowledgeBase":
        from doxa.api.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module 'doxa' has no attribute {name!r}")
