import pytest

from tests.features.beliefs.support import register
from tests.servers import Server
from tests.sparql.values.packs import Workshop


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("values"), readers=1) as running:
        register(running, "root", role_enum="admin")
        yield running


@pytest.fixture
def shop(server):
    return Workshop(server.client("root"))
