import pytest

from tests.features.actions.support import DESK, fresh, load
from tests.features.beliefs.support import register
from tests.outside_data import ROOT
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Its tests share one day's limit on refunds, so they commit small ones."""
    data = tmp_path_factory.mktemp("actions")
    with Server(data, "--ontology", "refunds", "--ontology", DESK, readers=1) as running:
        admin = register(running, "root", role_enum="admin")
        register(running, "bot", type_enum="Agent")
        register(running, "ann")
        register(running, "bob")
        load(admin, (ROOT / "ontology/refunds/examples/shop.ttl").read_text())
        yield running


@pytest.fixture
def admin(server):
    return server.client("root")


@pytest.fixture
def agent(server):
    return server.client("bot")


@pytest.fixture
def user(server):
    return server.client("ann")


@pytest.fixture
def new_agent(server):
    """One with no verdicts yet. Its `name` is its id."""
    name = fresh("agent")
    client = register(server, name, by="root", type_enum="Agent")
    client.name = name
    return client
