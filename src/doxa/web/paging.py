"""The bounds of a page, and pages of a tool's result that a model has room for."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypeAlias

from doxa.rdf.json_text import to_json
from doxa.results import Result
from doxa.settings import Settings

ToolResult: TypeAlias = Mapping[str, Any]
"""Any JSON object: a `Page`, or what a job gave."""

PAGE = 100
LARGEST_PAGE = 1000
LARGEST_OFFSET = 2**31


class Page(Result):
    items: list[Any]
    truncated: bool
    next_offset: NotRequired[int]
    note: NotRequired[str]


def page(rest: Sequence[Any], offset: int, settings: Settings, limit: int | None = None) -> Page:
    """The first of `rest`, which are the items from `offset` on, or one more than a page holds."""
    room, items = settings.max_tool_characters * 0.9, list[Any]()
    cause = f"limit={limit}" if size(settings, limit) == limit else settings.cite("max_tool_items")
    for item in rest[: size(settings, limit)]:
        room -= len(to_json(item)) + 1
        if room < 0 and items:
            cause = settings.cite("max_tool_characters")
            break
        items.append(item)
    if len(items) == len(rest):
        return {"items": items, "truncated": False}
    following = offset + len(items)
    return {
        "items": items,
        "truncated": True,
        "next_offset": following,
        "note": f"The list was cut after {len(items)} items ({cause}). For more, call again with "
        f"offset={following}, or ask a narrower question.",
    }


def size(settings: Settings, limit: int | None) -> int:
    return min(limit or settings.max_tool_items, settings.max_tool_items)
