import pytest

from doxa import KnowledgeBase
from doxa.packs.pack import sample_files
from tests.features.glossary.support import PEOPLE
from tests.servers import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    with KnowledgeBase(folder) as kb:
        kb.update(PEOPLE)
        for pack in "refunds", "discovery":
            kb.install(pack)
        kb.load(*sample_files("refunds"))
    with Server(folder) as server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"
