"""Damage and a full disk give a clear message, and lose nothing."""

import errno
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.store.index.index import Delta, Index
from doxa.txn.engine import Engine
from tests.crashes import ADMIN, Loads, Updates, check_stores, prepare, wait_until
from tests.servers import Server, doxa, select

TRIPLE = "<urn:x:s>", "<urn:x:p>", '"1"'


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with KnowledgeBase(folder) as kb:
        kb.update('INSERT DATA { <urn:x:s> <urn:x:p> "1" }')
        kb.explain(*TRIPLE)
    # So that opening it leaves little for a compaction to replace while a test damages it.
    assert doxa("compact", "--data", folder).returncode == 0
    return folder


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "store")


def values(kb):
    return sorted(row["o"].value for row in kb.query("SELECT ?o { <urn:x:s> <urn:x:p> ?o }"))


def scribble(files):
    """Overwrite the start of each file in place, so that hard links are damaged too."""
    files = list(files)
    assert files
    for file in files:
        with suppress(FileNotFoundError), file.open("r+b") as opened:  # It was just compacted.
            opened.write(b"damage" * 20)


DAMAGE = {
    "manifest": lambda index: scribble(index.glob("MANIFEST-*")),
    "pointer": lambda index: (index / "CURRENT").write_text(""),
    "no pointer": lambda index: (index / "CURRENT").unlink(),
    "tables": lambda index: scribble(index.glob("*.sst")),
    "no table": lambda index: max(index.glob("*.sst")).unlink(),
    "short table": lambda index: os.truncate(max(index.glob("*.sst")), 10),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(folder, damage, caplog):
    DAMAGE[damage](folder / "index")
    with KnowledgeBase(folder) as kb:
        assert values(kb) == ["1"]
    assert "Rebuilding" in caplog.text


@pytest.mark.parametrize("first", ["read", "write"])
def test_damage_to_an_open_store_is_mended_by_the_request_that_meets_it(folder, first, caplog):
    with KnowledgeBase(folder) as kb:
        scribble((folder / "index").glob("*.sst"))
        if first == "read":
            assert values(kb) == ["1"]
        kb.update('INSERT { ?s <urn:x:p> "2" } WHERE { ?s <urn:x:p> "1" }')
        assert values(kb) == ["1", "2"]
    assert "Rebuilding the index" in caplog.text


def test_a_damaged_side_index_is_rebuilt(folder, caplog):
    for journal in (folder / "side").glob("*.sqlite-*"):
        journal.unlink()
    scribble((folder / "side").iterdir())
    with KnowledgeBase(folder) as kb:
        assert kb.explain(*TRIPLE)["proof"]["commit"] == 2
    assert "A side index is damaged" in caplog.text


def test_an_index_that_is_ahead_of_its_log_is_rebuilt(folder, sound, caplog):
    with KnowledgeBase(folder) as kb:
        kb.update('INSERT DATA { <urn:x:s> <urn:x:p> "2" }')
    for journal in folder.glob("log.sqlite-*"):
        journal.unlink()
    shutil.copy(sound / "log.sqlite", folder)
    with KnowledgeBase(folder) as kb:
        assert values(kb) == ["1"]
    assert "The index disagrees with the log" in caplog.text


def test_an_index_of_another_version_is_rebuilt(folder, monkeypatch, caplog):
    with closing(Index(folder / "index")) as index, monkeypatch.context() as patch:
        patch.setattr("doxa.store.index.index.VERSION", 1)
        index.apply_atomically(Delta((), (), index.position))
    with KnowledgeBase(folder) as kb:
        assert values(kb) == ["1"]
    assert "Rebuilding the index for this release" in caplog.text
    assert "disagrees" not in caplog.text


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (os.unlink, "log-missing"),
        (lambda log: os.truncate(log, 0), "log-missing"),
        (lambda log: scribble([log]), "log-damaged"),
    ],
)
def test_a_store_without_a_sound_log_is_not_taken_for_a_new_one(folder, harm, code):
    index = sorted((folder / "index").iterdir())
    harm(folder / "log.sqlite")
    with pytest.raises(DoxaError) as refusal:
        KnowledgeBase(folder)
    assert refusal.value.code == code
    assert sorted((folder / "index").iterdir()) == index


@pytest.mark.parametrize("harm", ["DELETE FROM chunks", "UPDATE chunks SET data = x'00'"])
def test_no_index_is_built_from_a_log_that_has_lost_data(folder, harm):
    shutil.rmtree(folder / "index")
    with closing(sqlite3.connect(folder / "log.sqlite")) as log, log:
        log.execute(f"{harm} WHERE number = 2")
    with pytest.raises(DoxaError, match=r"Commit 2 in log\.sqlite is missing or does not match"):
        KnowledgeBase(folder)


def test_only_its_owner_may_enter_a_new_folder(kb, tmp_path):
    assert (tmp_path / "store").stat().st_mode & 0o777 == 0o700


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("only root can mount a small disk")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(ballast):
    with ballast.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))


def test_a_full_disk_refuses_writes_until_there_is_room_again(small_disk):
    updates, loads = Updates("updates"), Loads("loads")
    with Server(small_disk / "store") as server:
        prepare(server)
        client = server.client(ADMIN)
        for stream in (updates, loads, updates):
            fill(small_disk / "ballast")
            while (response := stream.send(client, stream.acknowledged + 1)).is_success:
                stream.acknowledged += 1
                fill(small_disk / "ballast")
            assert response.status_code == 503, response.text
            assert response.json()["code"] == "storage-failed"
            assert "Check that the disk has room" in response.json()["detail"]

        (small_disk / "ballast").unlink()
        wait_until(lambda: client.get("/health").is_success)
        assert len(select(client, "SELECT * { ?s <urn:x:did> ?n }")) == updates.acknowledged
        for stream in (updates, loads):
            stream.acknowledged += 1
            assert stream.send(client, stream.acknowledged).is_success
    check_stores([small_disk / "store"], [updates, loads])


def test_commits_that_the_index_failed_to_take_are_not_skipped(tmp_path, monkeypatch):
    """The disk is full as the index takes a batch. It reopens behind, in the middle of a write."""
    append = Engine._append

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def append_after_a_reopening(engine, *arguments):
        engine.replicas.open()
        append(engine, *arguments)

    with KnowledgeBase(tmp_path) as kb:
        kb.update('INSERT DATA { <urn:x:s> <urn:x:p> "1" }')
        with monkeypatch.context() as patch:
            patch.setattr(Index, "apply_atomically", full)
            with pytest.raises(DoxaError, match="No space left"):
                values(kb)
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "_append", append_after_a_reopening)
            kb.update('INSERT DATA { <urn:x:s> <urn:x:p> "2" }')
        assert values(kb) == ["1", "2"]
    with KnowledgeBase(tmp_path) as kb:
        assert values(kb) == ["1", "2"]
