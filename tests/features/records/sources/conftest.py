import pytest

from doxa import KnowledgeBase
from tests.features.records.sources.support import POST


@pytest.fixture(scope="module")
def post_store(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("post"), readers=1) as store:
        store.install(POST)
        yield store


@pytest.fixture
def kb(post_store):
    """A store with the pack `post` and no records."""
    post_store.update("""DELETE { GRAPH ?g { ?s ?p ?o } }
        WHERE { GRAPH ?g { ?s ?p ?o } FILTER STRSTARTS(STR(?s), "urn:doxa:record:") }""")
    return post_store
