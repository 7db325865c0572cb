"""The SPARQL 1.1 Graph Store Protocol, and loads of several files."""

import uuid
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import urljoin

from fastapi import APIRouter, Query
from pydantic import BaseModel, BeforeValidator, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.errors import BadInput
from doxa.features.graphs import exporting, loading, updates
from doxa.features.graphs.loading import Load
from doxa.features.graphs.results import Changed, Loaded
from doxa.rdf.formats import Format
from doxa.rdf.formats.negotiation import negotiate
from doxa.rdf.formats.results import media_types
from doxa.rdf.terms import NO_GRAPH, Term, given_iri, text_of
from doxa.txn.session import Session, fingerprint_of
from doxa.web.context import RequestSession
from doxa.web.documents import accept_of, send
from doxa.web.json_route import JsonRoute
from doxa.web.progress import EVENTS, with_progress
from doxa.web.uploads import Upload, uploads_of

router = APIRouter(tags=["graphs"], route_class=JsonRoute)

Flag = Annotated[bool, BeforeValidator(lambda value: value == "" or value)]
"""True when it is given without a value, too."""


class Target(BaseModel, extra="forbid"):
    """A misspelt parameter is refused: it could drop every graph, or publish a private one."""

    graph: str | None = Field(None, description="A graph's IRI.")
    default: Flag = Field(False, description="The graph for triples written without one.")
    at: str | None = Field(None, description="For a read: a commit, a snapshot or a time.")


class Export(Target):
    inferred: Flag = Field(False, description="Add the inferences that rest on what is exported.")


class Options(Target):
    visibility: str | None = Field(None, description="public, family or private.")
    format: str | None = Field(None, description="Overrides media types and file names.")
    base: str | None = Field(None, description="The base of relative IRIs.")
    lenient: Flag = Field(False, description="Load what parses, and report the rest.")
    strict: Flag = Field(False, description="Refuse to add a clash, or to empty a graph.")


class LoadOptions(Options):
    replace: Flag = Field(False, description="Remove what else each loaded graph holds.")


_FILE = {"type": "string", "format": "binary"}
_FILES = {"type": "object", "properties": {"file": {"type": "array", "items": _FILE}}}
_RDF = {format.media_type: {"schema": _FILE} for format in Format}
_UPLOAD = {"requestBody": {"content": {"multipart/form-data": {"schema": _FILES}, **_RDF}}}
_LOADED: dict[int | str, dict[str, Any]] = {200: {"model": Loaded}, 201: {"model": Loaded}}
_DIRECT = "/store/{name:path}"


@router.get("/store", responses={200: {"content": _RDF}}, response_class=Response)
@router.head("/store", include_in_schema=False)
@router.api_route(_DIRECT, methods=["GET", "HEAD"], include_in_schema=False)
def get_graph(
    session: RequestSession, request: Request, options: Annotated[Export, Query()]
) -> Response:
    """Export a graph, or all that the caller may read, with literals as they were written."""
    graph = None if options.graph == "" else _graph(request, options)
    offered = media_types("construct")
    if graph is None:
        offered.sort(key=lambda t: (t != Format.NQUADS.media_type, not _holds_graphs(t)))
    media_type = negotiate(accept_of(request), offered)
    document = exporting.export(session, Format.of_media_type(media_type), graph, options.inferred)
    return send(replace(document, media_type=media_type))


@router.put("/store", openapi_extra=_UPLOAD, responses=_LOADED)
@router.put(_DIRECT, include_in_schema=False)
async def put_graph(
    session: RequestSession, request: Request, options: Annotated[Options, Query()]
) -> Response:
    """Replace a graph, or every loaded graph. Answers with the load's report."""
    graph = _graph(request, options)
    async with uploads_of(request, session) as uploads:
        load = _load(session, request, options, uploads)
        if graph is None and not load.holds_graphs:
            raise BadInput("no-graph", "Name the graph to replace, with ?graph=IRI or ?default.")
        load = replace(load, replace=True, drop_others=graph is None, confined=graph is not None)
        return _created_or_not(await _commit(session, load, uploads))


@router.post("/store", openapi_extra=_UPLOAD, responses=_LOADED)
@router.post(_DIRECT, include_in_schema=False)
async def post_graph(
    session: RequestSession, request: Request, options: Annotated[Options, Query()]
) -> Response:
    """Add to a graph or to the dataset. Triples for no graph make a new one, at `Location`."""
    graph = _graph(request, options)
    async with uploads_of(request, session) as uploads:
        load = replace(_load(session, request, options, uploads), confined=graph is not None)
        if graph is None and not load.holds_graphs:
            name = given_iri(f"{request.base_url}store/{uuid.uuid4()}", "new graph")
            load = replace(load, new_graph=name)
        report = await _commit(session, load, uploads)
    return _created_or_not(report, {"Location": report["graph"]} if load.new_graph else None)


@router.delete("/store")
@router.delete(_DIRECT, include_in_schema=False)
def delete_graph(
    session: RequestSession, request: Request, options: Annotated[Target, Query()]
) -> Changed:
    """Drop a graph, or every loaded graph. Counts the quads `removed`."""
    return session.write(updates.drop, _graph(request, options))


@router.post(
    "/loads",
    openapi_extra=_UPLOAD,
    response_model=Loaded,
    responses={200: {"content": {EVENTS: {}}}},
)
async def load_files(
    session: RequestSession, request: Request, options: Annotated[LoadOptions, Query()]
) -> Loaded | Response:
    """Load files as one commit, as `doxa load` does. Their names give format and compression.
    With `Accept: text/event-stream`, the answer is a stream of progress, and then the report."""

    async def work(session: Session) -> Loaded:
        async with uploads_of(request, session) as uploads:
            load = replace(_load(session, request, options, uploads), replace=options.replace)
            return await _commit(session, load, uploads)

    return await with_progress(request, session, work)


def _graph(request: Request, target: Target) -> Term | None:
    """NO_GRAPH is the default graph, and None the whole dataset."""
    graphs = [given_iri(name, "graph") for name in request.query_params.getlist("graph")]
    if target.default:
        graphs.append(NO_GRAPH)
    if request.path_params.get("name"):
        url = urljoin(str(request.base_url), request.scope["raw_path"].decode())
        graphs.append(given_iri(url, "graph"))
    elif "name" in request.path_params and not graphs:
        raise BadInput("no-graph", "Name a graph after /store/, or use /store for the dataset.")
    if len(graphs) > 1:
        raise BadInput("several-graphs", "Name one graph: by ?graph=, by ?default or by the path.")
    return graphs[0] if graphs else None


def _holds_graphs(media_type: str) -> bool:
    return Format.of_media_type(media_type).holds_graphs


def _load(session: Session, request: Request, options: Options, uploads: list[Upload]) -> Load:
    graph = _graph(request, options)
    format = Format.named(options.format) if options.format else None
    url = text_of(graph) if graph else f"{request.base_url}store/"
    sources = tuple(
        upload.source(format, options.base, url, session.settings) for upload in uploads
    )
    return Load(sources, graph, options.visibility, lenient=options.lenient, strict=options.strict)


async def _commit(session: Session, load: Load, uploads: list[Upload]) -> Loaded:
    """An upload is read after its request was fingerprinted, so its files are added here."""
    fingerprint = fingerprint_of([session.fingerprint, *(file.identity for file in uploads)])
    session = replace(session, fingerprint=fingerprint)
    return await run_in_threadpool(loading.commit_load, session, load)


def _created_or_not(report: Loaded, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(report, 201 if report["created"] else 200, headers)
