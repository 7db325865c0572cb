"""Records in, and records out."""

from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from doxa.features.graphs.routes.store import Flag
from doxa.features.records import fetching, importing
from doxa.features.records.batches import Batch, rows_of
from doxa.features.records.importing import Import
from doxa.features.records.literals import Spelling
from doxa.features.records.results import Imported
from doxa.rdf.json_text import parse_json, to_json
from doxa.rdf.terms import given_iri
from doxa.txn.session import Session, fingerprint_of
from doxa.web.context import RequestBody, RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.progress import EVENTS, with_progress
from doxa.web.uploads import uploads_of

router = APIRouter(tags=["records"], route_class=JsonRoute)


class ImportOptions(BaseModel, extra="forbid"):
    graph: str | None = Field(None, description="A graph's IRI.")
    visibility: str | None = Field(None, description="public, family or private.")
    sync: Flag = Field(False, description="Remove the class's other records from the graph.")
    dry_run: Flag = Field(False, description="Report, and store nothing.")
    lenient: Flag = Field(False, description="Import the good records, and list the rest.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="For 04/03/2024.")
    decimal_mark: Literal[".", ","] | None = Field(None, description="For 1,234.")

    def of(self, *batches: Batch) -> Import:
        graph = given_iri(self.graph, "graph") if self.graph else None
        spelling = Spelling(self.date_order, self.decimal_mark)
        return Import(
            batches, graph, self.visibility, self.sync, self.dry_run, self.lenient, spelling
        )


Options = Annotated[ImportOptions, Query()]
Class = Annotated[str, Path(description="A prefixed name, or a local name that is unique.")]

_RECORDS = {"application/json": {"schema": {"type": "array", "items": {"type": "object"}}}}
_FILE = {"type": "array", "items": {"type": "string", "format": "binary"}}
_SPOOLS = {"multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}}}


@router.post("/records/{kind}", openapi_extra={"requestBody": {"content": _RECORDS}})
def post_records(
    session: RequestSession, kind: Class, options: Options, body: RequestBody
) -> Imported:
    """Add or update records of one class, as one commit."""
    batch = Batch(kind, "the request", rows_of(parse_json(body, session.settings)), len(body))
    return importing.run_import(session, options.of(batch))


@router.get("/records/{kind}/{key:path}", response_model=dict[str, Any])
def get_record(session: RequestSession, request: Request, kind: Class, key: str) -> Response:
    """One record, as it came in. Put a slash between the parts of a key, and %2F for one in it."""
    steps = [unquote(step) for step in request.scope["raw_path"].decode().split("/")]
    parts = next((steps[n:] for n in range(len(steps)) if "/".join(steps[n:]) == key), [key])
    record = session.read(fetching.fetch, kind, parts)
    return Response(to_json(record), media_type="application/json")


@router.post(
    "/imports",
    openapi_extra={"requestBody": {"content": _SPOOLS}},
    response_model=Imported,
    responses={200: {"content": {EVENTS: {}}}},
)
async def import_sources(
    session: RequestSession, request: Request, options: Options
) -> Imported | Response:
    """Import several sources as one commit, as `doxa import` does. Each part is JSON Lines:
    `{"class": …, "source": …}`, and then `[row, record]` for each record.
    With `Accept: text/event-stream`, the answer is a stream of progress, and then the report."""

    async def work(session: Session) -> Imported:
        async with uploads_of(request, session) as uploads:
            batches = (Batch.of_spool(upload.path, session.settings) for upload in uploads)
            fingerprint = fingerprint_of([session.fingerprint, *(u.identity for u in uploads)])
            session = replace(session, fingerprint=fingerprint)
            return await run_in_threadpool(importing.run_import, session, options.of(*batches))

    return await with_progress(request, session, work)
