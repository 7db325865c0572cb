"""An erasure through a kill, on every node of a cluster, and in the store of a release."""

import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.store.backup import verify
from doxa.store.folder import Folder
from doxa.txn import engine
from tests.clusters import Cluster, needs_postgres
from tests.crashes import register_admin, wait_until
from tests.features.entities.support import create, ok
from tests.features.erasure.support import erase, found_in
from tests.release.test_store import unpacked
from tests.servers import doxa, select

MARK = "zq7c1d90e4b2a6f3"
KILLED_AT = """
import os, signal, sys
from doxa.api.cli import main

place = sys.argv.pop(1)

def watch(frame, event, _):
    if event == "return" and frame.f_code.co_qualname == place:
        os.kill(os.getpid(), signal.SIGKILL)

main.commands["erase"].callback = (
    lambda run=main.commands["erase"].callback, **options: sys.setprofile(watch) or run(**options)
)
main()
"""


def test_a_kill_leaves_it_not_begun_or_for_the_next_start_to_finish(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.update(
            f'INSERT DATA {{ <urn:x:eve> <urn:x:name> "{MARK}" . <urn:x:bob> a <urn:x:Man> }}'
        )

    def killed_after(place):
        command = [sys.executable, "-c", KILLED_AT, place]
        ended = doxa("erase", "urn:x:eve", "--data", tmp_path, command=command)
        assert ended.returncode == -signal.SIGKILL, ended.stderr
        with closing(Folder(tmp_path).open_log()) as log:
            return verify(log)

    assert killed_after("Log._rewrite") == 2
    assert "log.sqlite rows" in found_in(tmp_path, MARK)[MARK]
    assert killed_after("Engine._append") == 3
    assert "index quads" in found_in(tmp_path, MARK)[MARK]
    assert killed_after("Folder.discard") == killed_after("SqliteDatabase._empty_journal") == 3
    with KnowledgeBase(tmp_path) as kb:
        assert found_in(tmp_path, MARK) == {}
        assert kb.query("ASK { <urn:x:bob> a <urn:x:Man> }")


def test_it_says_so_while_another_process_keeps_the_old_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_SCRUB_SECONDS", 0.1)
    with KnowledgeBase(tmp_path) as kb:
        kb.update(f'INSERT DATA {{ <urn:x:eve> <urn:x:name> "{MARK}" }}')
        with closing(sqlite3.connect(tmp_path / "log.sqlite")) as reader:
            reader.execute("BEGIN").execute("SELECT * FROM store")
            with pytest.raises(DoxaError, match="bytes stay in log"):
                kb.erase("urn:x:eve")
            assert not kb.query("ASK { <urn:x:eve> ?p ?o }")
        assert kb.erase("urn:x:eve")["quads"] == 0
        assert [erasure["id"] for erasure in kb.erasures()] == ["urn:x:eve"]
        assert found_in(tmp_path, MARK) == {}


@needs_postgres
def test_every_node_forgets_and_so_does_one_that_was_down(tmp_path, postgres):
    with Cluster(tmp_path, postgres.new_database(), readers=1) as cluster:
        first, idle, down = cluster.nodes
        note = create(register_admin(first), "Note", content=MARK)
        for node in cluster.nodes:
            assert ok(node.client("ada").get("/search", params={"q": MARK}))
            assert found_in(node.data, MARK)
        down.stop()

        ok(erase(first.client("ada"), note))
        assert found_in(first.data, MARK) == {}
        wait_until(lambda: not any(MARK.encode() in file for file in side_files(idle)))
        assert found_in(down.data, MARK)
        for node in idle, cluster.start(down.data.name):
            assert select(node.client("ada"), f'SELECT * {{ ?s ?p "{MARK}" }}', at=3) == []
            assert found_in(node.data, MARK) == {}
        (tmp_path / "backup").write_bytes(idle.client("ada").get("/backup").content)
        assert found_in(tmp_path / "backup", MARK, "Ada").keys() == {"Ada"}


def side_files(node):
    try:
        return [path.read_bytes() for path in node.data.glob("side/*")]
    except FileNotFoundError:
        return []


@pytest.mark.parametrize("source", ["store", "restored"])
def test_the_store_and_the_backup_of_a_release_forget(tmp_path, source):
    home, said = unpacked(tmp_path), ["hire.example.org/ghost", "ben:before"]
    if source == "restored":
        doxa("restore", home / "backup", "--data", home / source).check_returncode()
    assert found_in(home / source, *said)
    erased = doxa("erase", "ben", "--data", home / source)
    assert erased.stdout.startswith("Erased ben: "), erased.stderr
    assert found_in(home / source, *said) == {}
    with closing(Folder(home / source).open_log()) as log:
        assert verify(log) == log.last_erasure()
        assert log.database.run("SELECT format FROM store") == [(1,)]
