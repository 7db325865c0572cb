import pytest

from doxa import KnowledgeBase
from tests.clusters import Postgres


@pytest.fixture
def kb(tmp_path):
    """A new store, as its operator."""
    with KnowledgeBase(tmp_path / "store") as store:
        yield store


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL, for tests marked `needs_postgres`."""
    with Postgres() as server:
        yield server
