import pytest

from tests.features.graphs.support import peopled
from tests.features.records.support import DEPOT


@pytest.fixture(scope="session")
def depot_server(tmp_path_factory):
    with peopled(tmp_path_factory.mktemp("depot"), readers=1) as server:
        files = {str(p.relative_to(DEPOT)): p.read_text() for p in DEPOT.rglob("*.*")}
        server.client("ann").put("/ontologies/depot", json={"files": files}).raise_for_status()
        yield server


@pytest.fixture
def depot(depot_server):
    """An admin's client, on a server with the pack `depot` and no records."""
    admin = depot_server.client("ann")
    wipe = """DELETE { GRAPH ?g { ?s ?p ?o } }
        WHERE { GRAPH ?g { ?s ?p ?o } FILTER STRSTARTS(STR(?s), "urn:doxa:record:") }"""
    admin.post("/sparql", data={"update": wipe}).raise_for_status()
    return admin
