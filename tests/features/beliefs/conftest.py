from itertools import count

import pytest

from tests.features.beliefs.support import register
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    data = tmp_path_factory.mktemp("beliefs")
    with Server(data, "--ontology", "discovery", max_snapshots=3) as running:
        register(running, "root", role_enum="admin")
        yield running


@pytest.fixture
def admin(server):
    return server.client("root")


_numbers = count()


@pytest.fixture
def newcomer(server):
    """Makes a client for a user, or an agent, who believes nothing yet. Its `name` is their id."""

    def make(agent=False):
        name = f"speaker{next(_numbers)}"
        client = register(server, name, by="root", type_enum="Agent" if agent else "Human")
        client.name = name
        return client

    return make
