"""Reports."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from doxa.access.speakers import Scope
from doxa.errors import BadInput, TooLarge, unknown
from doxa.features.graphs.routes.store import Flag
from doxa.features.reports import reporting
from doxa.features.reports.inputs import ReportRequest
from doxa.features.reports.results import ShapeReport
from doxa.packs.pack import Pack
from doxa.rdf.terms import given_iri
from doxa.settings import Settings
from doxa.web.context import RequestSession
from doxa.web.documents import send
from doxa.web.json_route import JsonRoute
from doxa.web.uploads import Upload, uploads_of

router = APIRouter(tags=["reports"], route_class=JsonRoute)

_FIELDS = ("file", "shapes", "pack")
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "properties": dict.fromkeys(_FIELDS, _FILES)}
_UPLOAD = {"requestBody": {"content": {"multipart/form-data": {"schema": _FORM}}}}


class ReportOptions(BaseModel, extra="forbid"):
    graph: str | None = Field(None, description="A graph to judge, or for the files to replace.")
    lenient: Flag = Field(False, description="Judge what parses, and note the rest.")
    turtle: Flag = Field(False, description="Add the report in SHACL's own vocabulary.")
    at: str | None = Field(None, description="A commit, a snapshot or a time.")


class _PackPart(BaseModel):
    name: str
    files: dict[str, str]


@router.post("/reports", openapi_extra=_UPLOAD, response_model=ShapeReport)
async def make_report(
    session: RequestSession, request: Request, options: Annotated[ReportOptions, Query()]
) -> Response:
    """List every SHACL result, as `doxa report` does, and change nothing. Parts are optional:
    `file` is RDF data, `shapes` is RDF shapes, and `pack` is `{"name", "files"}`."""
    settings, url = session.settings, f"{request.base_url}store/"
    async with uploads_of(request, session, Scope.READ) as uploads:
        parts: dict[str, list[Upload]] = {field: [] for field in _FIELDS}
        for upload in uploads:
            if upload.part and upload.part not in parts:
                raise BadInput("bad-multipart", unknown("part", upload.part, _FIELDS))
            if upload.part or upload.path.stat().st_size:
                parts[upload.part or "file"].append(upload)
        asked = ReportRequest(
            tuple(upload.source(None, None, url, settings) for upload in parts["file"]),
            tuple(upload.source(None, None, url, settings) for upload in parts["shapes"]),
            await run_in_threadpool(_packs, parts["pack"], settings),
            given_iri(options.graph, "graph") if options.graph else None,
            options.lenient,
            options.turtle,
        )
        return send(await run_in_threadpool(reporting.report, session, asked))


def _packs(uploads: list[Upload], settings: Settings) -> tuple[Pack, ...]:
    """The server itself reads these, so they have the limit of an install."""
    if sum(upload.path.stat().st_size for upload in uploads) > settings.max_body_bytes:
        raise TooLarge("too-large", f"The packs are over {settings.cite('max_body_bytes')} bytes.")
    try:
        parts = [_PackPart.model_validate_json(upload.path.read_bytes()) for upload in uploads]
    except ValidationError:
        raise BadInput("bad-pack", 'Send a pack as {"name": …, "files": {path: text}}.') from None
    return tuple(Pack(part.name, part.files) for part in parts)
