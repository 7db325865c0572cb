import pytest

from tests.features.glossary.support import billing_store
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(billing_store(tmp_path_factory.mktemp("billing"))) as server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"
