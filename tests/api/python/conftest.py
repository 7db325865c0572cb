import uuid

import pytest

from doxa import Client
from tests.api.python.support import TILL, TOKEN, Proxy, register
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    packs = "--ontology", TILL, "--ontology", "refunds"
    with Server(tmp_path_factory.mktemp("store"), *packs, api_token=TOKEN) as running:
        register(running)
        yield running


@pytest.fixture(scope="package")
def boss(server):
    with Client(server.url, token=TOKEN, speaker="boss") as client:
        yield client


@pytest.fixture
def account(boss):
    """The id of a new account, which holds 100."""
    id = uuid.uuid4().hex
    boss.import_records({"Purse": [{"id": id, "balance": 100}]})
    return id


@pytest.fixture
def proxy(server):
    with Proxy(server.url) as running:
        yield running
