import pytest

from tests.features.entities.support import create, register
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """A store whose set-up has ended. Tests share it, so each looks only at what it made."""
    with Server(tmp_path_factory.mktemp("entities") / "store") as running:
        register(running)
        create(running.client("root"), "Topic", name="Ends the set-up")
        yield running


@pytest.fixture
def root(server):
    return server.client("root")


@pytest.fixture
def bot(server):
    return server.client("bot")


@pytest.fixture
def ann(server):
    return server.client("ann")


@pytest.fixture
def bob(server):
    return server.client("bob")


@pytest.fixture
def nobody(server):
    return server.client()
