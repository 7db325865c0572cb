"""Search, a page for each resource, and proofs."""

from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from doxa.api.console.drawings import neighbourhood
from doxa.api.console.guard import guarded_router
from doxa.api.console.reads import resources
from doxa.api.console.reads.results import Resource
from doxa.api.console.visits import Visit, Visiting
from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.rdf.terms import is_iri, is_literal
from doxa.rdf.vocabulary import RDF

router = guarded_router()

_SAMPLES = 5


@router.get("/browse")
def search(visit: Visiting, q: str = "", offset: Annotated[int, Query(ge=0)] = 0) -> Response:
    if not q.strip():
        return visit.page("browse", visit.session.read(resources.overview, _SAMPLES), q="")
    size = Search.limit
    found = visit.session.read(hits.search, Search(q, limit=size + 1, offset=offset))
    data = {"q": q, "hits": found[:size], "more": len(found) > size}
    named = not offset and visit.session.read(resources.named, q)
    return visit.page("browse", data, offset=offset, size=size, named=named)


@router.get("/entities/{id}")
def entity(visit: Visiting, id: str, speaker: str | None = None) -> Response:
    return _resource_page(visit, visit.session.read(resources.entity, id, speaker))


@router.get("/resources")
def resource(visit: Visiting, iri: str, speaker: str | None = None) -> Response:
    return _resource_page(visit, visit.session.read(resources.resource, iri, speaker))


@router.get("/proof")
def proof(visit: Visiting, s: str, p: str, o: str, speaker: str | None = None) -> Response:
    return visit.page("proof", visit.session.read(resources.explanation, s, p, o, speaker))


def _resource_page(visit: Visit, data: Resource) -> Response:
    outgoing, incoming = data["outgoing"], data["incoming"]
    types = [fact for fact in outgoing if fact["p"] == RDF.type and is_iri(fact["o"])]
    values = [fact for fact in outgoing if is_literal(fact["o"])]
    links = [fact for fact in outgoing if fact["p"] != RDF.type and not is_literal(fact["o"])]
    drawings = [
        neighbourhood.draw(data["resource"], incoming, links, visit.names(data), upright)
        for upright in (False, True)
        if incoming or links
    ]
    return visit.page("resource", data, types=types, values=values, links=links, drawings=drawings)
