"""Keep a tool's result small enough for a model to read, and say so whenever it was cut."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NotRequired, TypeAlias

from doxa.entities.values import to_json
from doxa.results import Result
from doxa.settings import Settings

ToolResult: TypeAlias = Mapping[str, Any]
"""Any JSON object: a `Page`, or what a job gave."""

_DEPTH = 64
"""Clients refuse JSON that nests much deeper, as a long proof does."""
_CHARACTERS_PER_ITEM = 50
_MARK = "…"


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


def fitted(result: ToolResult, settings: Settings) -> ToolResult:
    """For what a page cannot divide: one long text, one large entity, one deep proof."""
    most = length = settings.max_tool_characters
    if len(to_json(result)) <= most and not _is_deeper(result, _DEPTH):
        return result
    warning = (
        f"This result was too large ({settings.cite('max_tool_characters')}), so texts and lists "
        f"were cut where {_MARK} stands. Do not write them back. Ask for less, or use the HTTP API."
    )
    while True:
        cut = {key: _cut(value, length, _DEPTH) for key, value in result.items()}
        cut |= {"truncated": True, "warning": warning}
        if len(to_json(cut)) <= most or not length:
            return cut
        length //= 2


def _is_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return not depth or any(_is_deeper(part, depth - 1) for part in parts)


def _cut(value: Any, length: int, depth: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= length else value[:length] + _MARK
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return _MARK
    width = length // _CHARACTERS_PER_ITEM
    if isinstance(value, list):
        first = [_cut(part, length, depth - 1) for part in value[:width]]
        return [*first, _MARK] if len(value) > width else first
    kept = {_cut(k, length, 0): _cut(v, length, depth - 1) for k, v in islice(value.items(), width)}
    return kept | {_MARK: _MARK} if len(value) > width else kept
