"""What the gateway adds to a tool's description, and what it reads from a tool's result."""

import json
from collections.abc import Sequence

from mcp import types

_UNNAMED = "Doxa refuses every call of this tool, because no pack names it."


def described(tool: types.Tool, rules: Sequence[str] | None) -> types.Tool:
    """`rules` is None for a tool that no pack names."""
    if rules is None:
        added = _UNNAMED
    elif rules:
        added = "\n".join(["Each call is checked against these rules:", *(f"- {r}" for r in rules)])
    else:
        return tool
    return tool.model_copy(update={"description": f"{tool.description or ''}\n\n{added}".lstrip()})


def value_of(result: types.CallToolResult, tool: types.Tool) -> object:
    """What the tool returned. Text is left for Doxa to parse, so its numbers keep their digits."""
    structured = result.structured_content
    if isinstance(structured, dict) and structured.keys() == {"result"} and _is_wrapped(tool):
        return structured["result"]
    if structured is not None:
        return structured
    texts = _texts(result)
    if len(texts) > 1 and all(map(_is_record, texts)):  # As the SDK sends a list.
        return f"[{','.join(texts)}]"
    return text_of(result) or None


def text_of(result: types.CallToolResult) -> str:
    return "\n".join(_texts(result))


def tool_error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _texts(result: types.CallToolResult) -> list[str]:
    return [block.text for block in result.content if isinstance(block, types.TextContent)]


def _is_wrapped(tool: types.Tool) -> bool:
    """The SDK puts what is no object under `result`. A tool's own model has a title of its own."""
    schema = tool.output_schema or {}
    is_nameless = str(schema.get("title", "Output")).endswith("Output")
    is_alone = list(schema.get("properties", ())) == schema.get("required") == ["result"]
    return is_alone and (is_nameless or "x-fastmcp-wrap-result" in schema)


def _is_record(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
