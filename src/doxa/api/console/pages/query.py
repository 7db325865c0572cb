"""Write a query, read its results, and download them."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query
from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from doxa.api.console.guard import guarded_router
from doxa.api.console.reads import tables
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import DoxaError, NotFound
from doxa.features.graphs import queries
from doxa.features.graphs.queries import Sparql
from doxa.rdf.formats.results import SPREADSHEET

router = guarded_router()

_DOWNLOADS = {
    "csv": SPREADSHEET,
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "ttl": "text/turtle",
    "nt": "application/n-triples",
    "jsonld": "application/ld+json",
}
_FIRST_QUERY = """\
# How many things of each class can I see?
SELECT ?class (COUNT(?thing) AS ?things)
WHERE { ?thing a ?class FILTER isIRI(?class) }
GROUP BY ?class
ORDER BY DESC(?things) ?class
"""


class QueryForm(BaseModel):
    query: str = ""
    infer: bool = True
    download: Literal["csv", "json", "xml", "ttl", "nt", "jsonld"] | None = None


@router.get("/query")
def query_page(visit: Visiting, form: Annotated[QueryForm, Query()]) -> Response:
    return _answer(visit, form)


@router.post("/query")
def long_query(visit: Visiting, form: Annotated[QueryForm, Form()]) -> Response:
    """For a query that would not fit in an address."""
    return _answer(visit, form)


@router.get("/query/{name}")
def example(visit: Visiting, name: str) -> Response:
    """A canned query. Its parameters arrive as `$name`, and it runs once it has all it needs."""
    if not (canned := visit.session.read(tables.examples).get(name)):
        raise NotFound("unknown-helper", f"There is no canned query {name!r}.")
    parameters = visit.request.query_params
    given = {key[1:]: text for key, text in parameters.items() if key[:1] == "$" and text}
    chosen: dict[str, Any] = {"example": name, "given": given}
    unfilled = {"query": canned["query"], "infer": True}
    if any(p["required"] and p["name"] not in given for p in canned["parameters"]):
        return _page(visit, unfilled, **chosen)
    try:
        text = visit.session.read(tables.filled_in, name, given)
    except DoxaError as error:
        return _page(visit, unfilled | {"error": error.as_json()}, error.status, **chosen)
    return _answer(visit, QueryForm(query=text), **chosen)


def _answer(visit: Visit, form: QueryForm, **chosen: Any) -> Response:
    request = Sparql(form.query, infer=form.infer)
    data = {"query": form.query, "infer": form.infer}
    if not form.query.strip():
        return _page(visit, data | {"query": _FIRST_QUERY})
    try:
        if form.download:
            return _download(visit, request, form.download)
        return _page(visit, {**data, **visit.session.read(tables.table, request)}, **chosen)
    except DoxaError as error:
        return _page(visit, data | {"error": error.as_json()}, error.status, **chosen)


def _download(visit: Visit, request: Sparql, suffix: str) -> Response:
    document = visit.session.read(queries.answer, request, _DOWNLOADS[suffix])
    headers = {"Content-Disposition": f'attachment; filename="results.{suffix}"'}
    return StreamingResponse(document.chunks(), media_type=document.media_type, headers=headers)


def _page(visit: Visit, data: dict[str, Any], status: int = 200, **chosen: Any) -> Response:
    examples = visit.present.read(tables.examples)
    return visit.page("query", data, status, examples=examples, **chosen)
