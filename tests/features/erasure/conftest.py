import pytest

from tests.features.actions.support import DESK, load
from tests.features.calls.support import BANK
from tests.features.entities.support import register
from tests.features.erasure.support import GATEWAY, Gateway
from tests.features.records.support import DEPOT
from tests.outside_data import ROOT
from tests.servers import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    packs = "--ontology", "refunds", "--ontology", DESK, "--ontology", DEPOT, "--ontology", BANK
    with Server(tmp_path_factory.mktemp("erasure"), *packs, api_token=GATEWAY, readers=2) as server:
        register(Gateway(server))
        load(
            server.client("root", GATEWAY),
            (ROOT / "ontology/refunds/examples/shop.ttl").read_text(),
        )
        yield server


@pytest.fixture(scope="module")
def root(server):
    return server.client("root", GATEWAY)


@pytest.fixture(scope="module")
def bot(server):
    return server.client("bot", GATEWAY)


@pytest.fixture(scope="module")
def bob(server):
    return server.client("bob", GATEWAY)
