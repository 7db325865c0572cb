"""What is asked of the released store: once of the release itself, and then by the tests."""

from pathlib import Path

HERE = Path(__file__).parent
ARCHIVE = HERE / "61b5b95.tar.xz"
"""Holds `store/`, with its index and side indexes, and `backup` of it."""
RECORDED = HERE / "61b5b95.json"

GATEWAY = "gateway"


def rows(pattern):
    return f"/sparql?query=SELECT * {{ {pattern} }}"


QUESTIONS = {
    "entities": ("ann", "/entities"),
    "a user's entities": ("cleo", "/entities"),
    "an entity": ("ben", "/entities/deal"),
    "relations": ("ann", "/relations"),
    "related": ("ben", "/entities/cleo/related?dir=both"),
    "a helper": ("ben", "/helpers/blocked-tasks"),
    "search": ("ben", "/search?q=present"),
    "beliefs": ("ben", "/beliefs"),
    "beliefs that effects wrote": ("scout", "/beliefs"),
    "snapshots": ("ben", "/snapshots"),
    "a snapshot": ("ben", rows("GRAPH <urn:doxa:snapshot:ben:before> { ?bike a hire:Free }")),
    "tokens": ("ann", "/admin/tokens"),
    "runs": ("ann", "/runs"),
    "a glossary term": ("scout", "/glossary/overdue invoice"),
    "literals as written": ("ann", "/store?graph=https://hire.example.org/fleet"),
    "a private graph": ("ann", rows("GRAPH hire:workshop { ?s ?p ?o }")),
    "a private graph, to a user": ("ben", rows("GRAPH hire:workshop { ?s ?p ?o }")),
    "subclasses": ("cleo", rows("?bike a hire:Bike")),
    "inferences from beliefs": ("ben", rows("?bike a hire:Bike")),
    "a transitive property": ("cleo", rows("?a hire:near ?b")),
    "a rule with a filter": ("cleo", rows("?bike a hire:Dear")),
    "a rule with negation": ("cleo", rows("?bike a hire:Free")),
    "a proof": ("cleo", "/explain?s=hire:duo&p=rdf:type&o=hire:Bike"),
    "effects": ("scout", rows("{ hire:till hire:takings ?v } UNION { ?a shop:balance ?v }")),
    "the past": ("ann", rows("?bike a hire:Free") + "&at=ben:before"),
    "commits": ("ann", "/commits?before=20"),
    "verdicts": ("ann", "/verdicts"),
    "approvals": ("ann", "/approvals"),
}


def ask(server, question):
    """Lines of RDF and rows of a query come in no set order, so they are sorted."""
    speaker, path = QUESTIONS[question]
    formats = "application/sparql-results+json, application/n-triples, application/json"
    response = server.client(speaker, GATEWAY).get(path, headers={"Accept": formats})
    assert response.status_code == 200, response.text
    if path.startswith("/store"):
        return sorted(response.text.splitlines())
    if path.startswith("/sparql"):
        found = response.json()["results"]["bindings"]
        return sorted(found, key=lambda row: sorted((k, v["value"]) for k, v in row.items()))
    return response.json()
