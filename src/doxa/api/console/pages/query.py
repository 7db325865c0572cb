"""Write a query, read its results, and download them."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query
from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response, StreamingResponse

from doxa.api.console.guard import guarded_router
from doxa.api.console.kept import kept_texts
from doxa.api.console.links import link
from doxa.api.console.reads import tables
from doxa.api.console.visits import Visit, Visiting
from doxa.errors import BadInput, DoxaError, NotFound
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
    kept: str = ""
    """Stands for a query that would not fit in an address."""
    infer: bool = True
    download: Literal["csv", "json", "xml", "ttl", "nt", "jsonld"] | None = None


@router.get("/query")
def query_page(visit: Visiting, form: Annotated[QueryForm, Query()]) -> Response:
    if form.kept:
        form.query = kept_texts(visit).require(visit.viewer.speaker.id, form.kept)
    return _answer(visit, form)


@router.post("/query")
def long_query(visit: Visiting, form: Annotated[QueryForm, Form()]) -> Response:
    """A page that answers a POST could not be gone back to, so the query gets an address."""
    if form.download:
        return _answer(visit, form)
    key = kept_texts(visit).keep(visit.viewer.speaker.id, form.query)
    infer = None if form.infer else "false"
    return RedirectResponse(link("query", kept=key, infer=infer, at=visit.at), 303)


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
    text = form.query.removeprefix("\ufeff").replace("\r\n", "\n")
    if not text.strip():
        return _page(visit, {"query": _FIRST_QUERY, "infer": form.infer})
    data = {"query": text, "infer": form.infer}
    try:
        data["query"] = text = visit.session.read(tables.declaring_prefixes, text)
        request = Sparql(text, infer=form.infer)
        if form.download:
            return _download(visit, request, form.download)
        table = visit.session.read(tables.table, request, visit.languages)
    except DoxaError as error:
        return _page(visit, data | {"error": _fault(visit, text, error)}, error.status, **chosen)
    return _page(visit, {**data, **table}, **chosen)


def _fault(visit: Visit, text: str, error: DoxaError) -> dict[str, Any]:
    """A syntax error is given in plain words, with the `length` of what is wrong on its line."""
    if not (isinstance(error, BadInput) and error.code == "syntax-error"):
        return error.as_json()
    start, end, words = visit.session.read(tables.mistake, text, error)
    line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
    length = len(text[start:end].partition("\n")[0])
    return {"detail": words, "code": error.code, "line": line, "column": column, "length": length}


def _download(visit: Visit, request: Sparql, suffix: str) -> Response:
    document = visit.session.read(queries.answer, request, _DOWNLOADS[suffix])
    headers = {"Content-Disposition": f'attachment; filename="results.{suffix}"'}
    return StreamingResponse(document.chunks(), media_type=document.media_type, headers=headers)


def _page(visit: Visit, data: dict[str, Any], status: int = 200, **chosen: Any) -> Response:
    examples = visit.present.read(tables.examples)
    return visit.page("query", data, status, examples=examples, **chosen)
