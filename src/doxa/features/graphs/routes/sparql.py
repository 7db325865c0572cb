"""The SPARQL 1.1 Protocol."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.errors import BadInput, UnsupportedFormat
from doxa.features.graphs import description, queries, updates
from doxa.features.graphs.queries import Sparql
from doxa.rdf.formats.results import media_types
from doxa.rdf.terms import given_iri, text_of
from doxa.results import JsonObject
from doxa.txn.session import Session
from doxa.web.documents import accept_of, media_type_of, send
from doxa.web.json_route import JsonRoute

Fields = dict[str, list[str]]

_FORM = "application/x-www-form-urlencoded"
_DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}
_DATASETS = {
    "query": ("default-graph-uri", "named-graph-uri"),
    "update": ("using-graph-uri", "using-named-graph-uri"),
}


def _described(*operations: str) -> JsonObject:
    text = {"type": "string"}
    graphs = {"type": "array", "items": text}
    fields = {"query": text, "infer": {"type": "boolean", "default": True}}
    fields |= {name: graphs for operation in operations for name in _DATASETS[operation]}
    results: dict[str, Any] = {t: {} for t in media_types("select") + media_types("construct")}
    description = {
        "parameters": [{"name": n, "in": "query", "schema": s} for n, s in fields.items()],
        "responses": {"200": {"content": results}},
    }
    if "update" not in operations:
        return description
    form = {"type": "object", "properties": fields | {"update": text}}
    bodies = {_FORM: {"schema": form}} | {media_type: {"schema": text} for media_type in _DIRECT}
    return description | {"requestBody": {"content": bodies}}


router = APIRouter(tags=["sparql"], route_class=JsonRoute)


@router.get("/sparql", openapi_extra=_described("query"))
@router.head("/sparql", include_in_schema=False)
async def get_sparql(request: Request) -> Response:
    """Run a query. Without one, describe the service."""
    return await run_in_threadpool(_answer, request, None)


@router.post("/sparql", openapi_extra=_described("query", "update"))
async def post_sparql(request: Request) -> Response:
    """Run a query, or an update as one commit. An update counts the quads `added` and `removed`."""
    return await run_in_threadpool(_answer, request, await request.body())


def _answer(request: Request, body: bytes | None) -> Response:
    session: Session = request.scope["doxa"]
    fields = _fields(request, body)
    if "at" in fields:  # It may be a field of the form.
        session = replace(session, at=fields["at"][-1])
    origin = f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}"
    url = f"{origin}{request.scope['root_path']}/sparql"
    endpoint = text_of(given_iri(url, "endpoint that the Host header names,"))
    if "update" in fields:
        if body is None:
            raise BadInput("update-by-get", "An update changes the store, so send it by POST.")
        return JSONResponse(updates.submit(session, _operation("update", fields, endpoint)))
    if "query" in fields:
        return send(
            session.read(queries.answer, _operation("query", fields, endpoint), accept_of(request))
        )
    if body is None:
        return send(session.read(description.describe, endpoint, accept_of(request)))
    raise BadInput(
        "no-query",
        "The form has no `query` or `update` field. To send the text alone, give it the "
        f"Content-Type {' or '.join(_DIRECT)}.",
    )


def _fields(request: Request, body: bytes | None) -> Fields:
    encoded, media_type = request.scope["query_string"], media_type_of(request.headers)
    if body and media_type != _FORM and media_type not in _DIRECT:
        raise UnsupportedFormat(
            "unsupported-format",
            f"The Content-Type is {media_type or 'missing'}. Use {', '.join(_DIRECT)} or {_FORM}.",
        )
    if body and media_type == _FORM:
        encoded += b"&" + body
    try:
        fields = parse_qs(encoded.decode(), keep_blank_values=True, errors="strict")
        if body is not None and media_type in _DIRECT:
            fields.setdefault(_DIRECT[media_type], []).append(body.decode())
    except UnicodeDecodeError as error:
        raise BadInput(
            "bad-encoding", f"The request is not UTF-8 ({error.reason}). Send it as UTF-8."
        ) from None
    return fields


def _operation(kind: str, fields: Fields, base: str) -> Sparql:
    text, *others = fields.get("query", []) + fields.get("update", [])
    if others:
        raise BadInput(
            "several-operations", "Send one query or one update. Join updates with a semicolon."
        )
    infer = fields.get("infer", ["true"])[-1].lower()
    if infer not in ("true", "false"):
        raise BadInput("bad-parameter", f"`infer` is {infer!r}, but must be true or false.")
    # A form sends a field that was left blank, too.
    default, named = (
        tuple(given_iri(graph, name) for graph in fields.get(name, ()) if graph)
        for name in _DATASETS[kind]
    )
    return Sparql(text, base, infer == "true", default, named)
