import pytest

from doxa import KnowledgeBase


@pytest.fixture
def kb(tmp_path):
    """A new store, as its operator."""
    with KnowledgeBase(tmp_path / "store") as store:
        yield store
