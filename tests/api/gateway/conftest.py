import pytest

from tests.api.gateway import sdk_shop
from tests.api.gateway.support import shop_store
from tests.servers import Server


@pytest.fixture(scope="package")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    shop_store(folder := tmp_path_factory.mktemp("store"))
    with Server(folder) as server:
        yield server


@pytest.fixture(scope="package")
def journal(tmp_path_factory):
    (path := tmp_path_factory.mktemp("shop") / "journal").touch()
    return path


@pytest.fixture(scope="package")
def web_shop(journal):
    with sdk_shop.serving(journal) as front:
        yield front
