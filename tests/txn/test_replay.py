"""A replay that fails gives way to a rebuild, and a server that cannot start says why and ends."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.store.index.index import Index
from tests.servers import doxa

MARKER = "<urn:doxa:index:position>"
NUMBERS = "SELECT ?o { <urn:x:s> <urn:x:p> ?o }"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("behind")
    with KnowledgeBase(folder) as kb:
        kb.update("INSERT DATA { <urn:x:s> <urn:x:p> 1 }")
    Index(folder / "index").clone(folder / "earlier")
    with KnowledgeBase(folder) as kb:
        kb.update("DELETE DATA { <urn:x:s> <urn:x:p> 1 } ; INSERT DATA { <urn:x:s> <urn:x:p> 2 }")
    shutil.rmtree(folder / "index")
    (folder / "earlier").rename(folder / "index")
    return folder


@pytest.fixture
def behind(original, tmp_path):
    """A store whose index lacks the last commit."""
    return shutil.copytree(original, tmp_path / "store")


def assert_rebuilt(folder, caplog):
    with KnowledgeBase(folder) as kb:
        assert [row["o"].value for row in kb.query(NUMBERS)] == ["2"]
    assert caplog.text.count("failed to catch up with the log. Rebuilding") == 1


@pytest.mark.parametrize(
    "quad",
    [
        (MARKER, MARKER, '"no position"', MARKER),
        ("<urn:doxa:pack:x>", "<urn:doxa:vocab:packDigest>", '"unknown"', "<urn:doxa:catalog>"),
    ],
    ids=["the server cannot open it", "the writer cannot"],
)
def test_an_index_that_makes_no_sense_is_rebuilt(behind, caplog, quad):
    with closing(Index(behind / "index")) as index:
        index.add([quad])
    assert_rebuilt(behind, caplog)


def test_so_is_one_that_cannot_take_a_delta(behind, monkeypatch, caplog):
    apply = Index.apply_atomically

    def fail_to_remove(index, delta):
        if delta.removed:
            raise MemoryError("Reached the buffer maximal size")
        apply(index, delta)

    monkeypatch.setattr(Index, "apply_atomically", fail_to_remove)
    assert_rebuilt(behind, caplog)


def test_the_index_is_kept_if_the_fault_is_in_the_log(behind):
    with closing(sqlite3.connect(behind / "log.sqlite")) as log, log:
        log.execute("UPDATE chunks SET data = x'00' WHERE number = 3")
    with pytest.raises(DoxaError) as refusal:
        KnowledgeBase(behind)
    assert refusal.value.code == "log-damaged"
    with closing(Index(behind / "index")) as index:
        assert index.position.commit == 2


def test_a_server_that_cannot_rebuild_either_exits_and_names_the_limit(behind):
    ended = doxa("serve", "--data", behind, "--port", 0, writer_memory_mb=1)
    assert ended.returncode == 1
    assert "up to commit 3 within DOXA_WRITER_MEMORY_MB=1." in ended.stderr.splitlines()[-1]
    assert doxa("query", NUMBERS, "--format", "csv", "--data", behind).stdout.split() == ["o", "2"]


@pytest.mark.parametrize("child", ["reader", "writer"])
def test_so_does_one_whose_children_cannot_start(behind, child):
    KnowledgeBase(behind).close()
    ended = doxa("serve", "--data", behind, "--port", 0, **{f"{child}_memory_mb": 1})
    assert ended.returncode == 1
    assert f"cannot start within DOXA_{child.upper()}_MEMORY_MB=1." in ended.stderr
    assert "is serving" not in ended.stderr
