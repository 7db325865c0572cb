"""Keep a tool's result small enough for a model to read, and say so whenever it was cut."""

import sys
from itertools import islice
from typing import Any

from doxa.rdf.json_text import to_json
from doxa.settings import Settings
from doxa.web.paging import ToolResult

_DEPTH = 64
"""Clients refuse JSON that nests much deeper, as a long proof does."""
_CHARACTERS_PER_ITEM = 50
_MARK = "…"


def truncate(result: ToolResult, settings: Settings) -> ToolResult:
    """For what a page cannot divide: one long text, one large entity, one deep proof."""
    most = length = settings.max_tool_characters
    if len(to_json(result)) <= most and _cut(result, sys.maxsize, _DEPTH) == result:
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
