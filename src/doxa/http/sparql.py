"""The SPARQL 1.1 Protocol."""

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from doxa.errors import BadInput
from doxa.graphs.queries import Sparql
from doxa.http.context import Doxa
from doxa.http.documents import send

router = APIRouter(tags=["sparql"])


@router.get("/sparql")
@router.post("/sparql")
async def sparql(doxa: Doxa, request: Request) -> Response:
    """Run a SPARQL query or update."""
    fields = dict(request.query_params)
    if request.method == "POST":
        body = (await request.body()).decode("utf-8-sig")
        media_type = request.headers.get("content-type", "").partition(";")[0]
        if media_type.startswith("application/sparql-"):
            fields[media_type.removeprefix("application/sparql-")] = body
        else:
            fields.update(QueryParams(body))
        if "update" in fields:
            return JSONResponse(
                await run_in_threadpool(doxa.graphs.update, Sparql(fields["update"]))
            )
    if "query" not in fields:
        raise BadInput("no-query", "Send a query, or POST an update.")
    query = Sparql(fields["query"], infer=fields.get("infer") != "false")
    return send(
        await run_in_threadpool(doxa.graphs.query, query, request.headers.get("accept", ""))
    )
