import pytest

from tests.features.ontologies.support import saved
from tests.servers import Server


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("pack"))


@pytest.fixture(scope="package")
def server(tmp_path_factory, library):
    """A server with the library pack, two books and the admin `ada`."""
    with Server(tmp_path_factory.mktemp("store"), "--ontology", library) as running:
        ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
        client = running.client("ada")
        client.post("/entities", json={"type": "Person", "properties": ada}).raise_for_status()
        books = 'lib:emma a lib:Book ; lib:title "Emma" . lib:kim a lib:Book ; lib:title "Kim"'
        client.post("/sparql", data={"update": f"INSERT DATA {{ {books} }}"}).raise_for_status()
        yield running
