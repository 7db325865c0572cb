"""Search, the classes and their members, a page for each resource, and proofs."""

from starlette.responses import Response

from doxa.api.console.drawings import neighbourhood
from doxa.api.console.guard import guarded_router
from doxa.api.console.paging import Offset
from doxa.api.console.reads import classes, finding, proofs, resources
from doxa.api.console.reads.results import Resource
from doxa.api.console.visits import Visit, Visiting
from doxa.rdf.terms import is_iri, is_literal
from doxa.rdf.vocabulary import RDF

router = guarded_router()


@router.get("/browse")
def search(visit: Visiting, q: str = "", offset: Offset = 0) -> Response:
    if q.strip():
        found = visit.session.read(finding.search, q, offset, visit.languages)
        return visit.page("search", found, offset=offset)
    overview = visit.session.read(classes.overview, offset, visit.languages)
    return visit.page("browse", overview, offset=offset)


@router.get("/members")
def members(visit: Visiting, of: str, q: str = "", offset: Offset = 0) -> Response:
    found = visit.session.read(classes.members, of, q, offset, visit.languages)
    return visit.page("members", found, q=q, offset=offset)


@router.get("/entities/{id}")
def entity(visit: Visiting, id: str, speaker: str | None = None) -> Response:
    return _resource_page(visit, visit.session.read(resources.entity, id, speaker, visit.languages))


@router.get("/resources")
def resource(visit: Visiting, iri: str, speaker: str | None = None) -> Response:
    found = visit.session.read(resources.resource, iri, speaker, visit.languages)
    return _resource_page(visit, found)


@router.get("/proof")
def proof(visit: Visiting, s: str, p: str, o: str, speaker: str | None = None) -> Response:
    found = visit.session.read(proofs.explanation, (s, p, o), speaker, visit.languages)
    return visit.page("proof", found)


def _resource_page(visit: Visit, data: Resource) -> Response:
    outgoing = [fact for fact in data["outgoing"] if not fact["layout"]]
    backlinks = [fact for fact in data["incoming"] if not fact["layout"]]
    links = [fact for fact in outgoing if fact["p"] != RDF.type and not is_literal(fact["o"])]
    drawings = [
        neighbourhood.draw(data["resource"], backlinks, links, visit.names(data), upright)
        for upright in (False, True)
        if backlinks or links
    ]
    return visit.page(
        "resource",
        data,
        types=[fact for fact in outgoing if fact["p"] == RDF.type and is_iri(fact["o"])],
        values=[fact for fact in outgoing if is_literal(fact["o"])],
        links=links,
        backlinks=backlinks,
        layout=[fact for fact in data["outgoing"] + data["incoming"] if fact["layout"]],
        drawings=drawings,
    )
