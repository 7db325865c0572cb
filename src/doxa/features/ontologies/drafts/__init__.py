"""Draft a pack from sample records and from an MCP server's list of tools."""

import re
from collections.abc import Sequence
from typing import Any

from doxa.errors import BadInput
from doxa.features.ontologies.drafts.links import link
from doxa.features.ontologies.drafts.outline import Outline, Shape, snake, unused
from doxa.features.ontologies.drafts.sample_action import sample_action
from doxa.features.ontologies.drafts.samples import outline_class
from doxa.features.ontologies.drafts.tool_list import outline_tools
from doxa.features.ontologies.drafts.turtle import Writer
from doxa.features.records.batches import Batch
from doxa.packs.pack import MEMORY, Pack
from doxa.rdf.vocabulary import PREFIXES
from doxa.settings import Settings

_NAME = re.compile(r"(?:([A-Za-z]\w*):)?([A-Za-z]\w*)", re.ASCII)
_STARTER = "order_id,total,placed\nA-1,40.00,2024-05-01\nA-2,19.99,2024-05-02\n"
_RECORDS = "# Drafted from samples. Check the keys, and what is required: every sample had it."
_TOOLS = (
    "# Drafted from the tools' schemas, which give each action's form. Add your rules as shapes."
)


def draft(name: str, batches: Sequence[Batch], tools: Any, settings: Settings) -> Pack:
    """With neither records nor tools, a starter."""
    if name == MEMORY:
        raise BadInput("bad-pack", f"The pack {MEMORY} is Doxa's own. Give yours another name.")
    files = {}
    if not batches and tools is None:
        files["orders.csv"] = _STARTER
        cells = (line.split(",") for line in _STARTER.split())
        batches = [Batch("Order", "orders.csv", list(enumerate(cells)))]
    outline = Outline()
    writer = Writer(outline, _prefix(name, batches), f"https://example.org/{name}/")
    _outline_records(outline, batches, settings)
    records = len(outline.shapes)
    if tools is not None:
        outline_tools(outline, tools)
    for file, comment, shapes in (
        ("records.ttl", _RECORDS, outline.shapes[:records]),
        ("actions.ttl", _TOOLS, outline.shapes[records:]),
    ):
        if shapes:
            files[file] = writer.file(comment, (b for s in shapes for b in writer.blocks(s)))
    return Pack(name, files | (sample_action(outline, writer) if tools is None else {}))


def _outline_records(outline: Outline, batches: Sequence[Batch], settings: Settings) -> None:
    by_class = dict[str, list[Batch]]()
    for batch in batches:
        by_class.setdefault(batch.kind.rpartition(":")[2], []).append(batch)
    # These keep the names that they were given, whatever is nested in an earlier one.
    outline.names |= {f"{kind}{ending}" for kind in by_class for ending in ("", "Shape")}
    for kind, own in by_class.items():
        is_text = any(batch.name.lower().endswith((".csv", ".tsv")) for batch in own)
        outline.shapes.append(shape := Shape(kind, is_class=True, is_text=is_text))
        outline_class(outline, shape, own, [k for k in by_class if k != kind], settings)
    link(outline)


def _prefix(name: str, batches: Sequence[Batch]) -> str:
    """The one that the classes were given with, or else the pack's name."""
    given = set()
    for batch in batches:
        if not (match := _NAME.fullmatch(batch.kind)):
            raise BadInput("bad-class", f"Name the class of {batch.name} like Order or shop:Order.")
        given |= {match[1]} - {None}
    if len(given) > 1 or given & PREFIXES.keys():
        raise BadInput("bad-class", "Give the classes one prefix of your own, or none.")
    return given.pop() if given else unused(PREFIXES, re.sub(r"^(?=\d|$)", "p", snake(name)))
