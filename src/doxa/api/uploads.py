"""Files and packs as the parts of a request, for the command line and for Python."""

import json
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from doxa.errors import BadInput
from doxa.rdf.formats import Source
from doxa.rdf.terms import text_of

if TYPE_CHECKING:
    from doxa.features.reports.inputs import ReportRequest

Part: TypeAlias = tuple[str, tuple[Any, ...]]


def opened(source: Source, resources: ExitStack) -> IO[bytes]:
    """A pipe will not do, since a request that is sent again reads its files again."""
    try:
        if source.path.is_fifo():
            raise OSError(0, "it is a pipe. Copy it to a file")
        return resources.enter_context(source.path.open("rb"))
    except OSError as error:
        raise BadInput("unreadable-file", f"Cannot read {source.name}: {error.strerror}.") from None


def rdf_part(source: Source, file: object, field: str = "file") -> Part:
    headers = {"Content-Location": source.base, "Content-Encoding": source.compression or ""}
    return field, (source.name, file, source.format.media_type, headers)


def records_part(spool: object) -> Part:
    return "file", ("records.jsonl", spool, "application/jsonl")


def report_form(request: "ReportRequest", resources: ExitStack) -> dict[str, Any]:
    """The `params` and `files` of POST /reports."""
    parts: list[Part] = [
        ("pack", (pack.name, json.dumps({"name": pack.name, "files": pack.files}).encode()))
        for pack in request.packs
    ]
    for field, sources in ("file", request.files), ("shapes", request.shapes):
        parts += [rdf_part(source, opened(source, resources), field) for source in sources]
    graph = request.graph and text_of(request.graph)
    options = {"graph": graph, "lenient": request.lenient, "turtle": request.turtle}
    return {"params": options, "files": parts}
