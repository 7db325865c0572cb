"""The log behaves alike in SQLite and in PostgreSQL."""

import threading
from contextlib import closing

import pytest

from doxa import DoxaError
from doxa.settings import Settings
from doxa.store.backup import back_up, restore, verify
from doxa.store.folder import Folder
from doxa.store.log.commits import Change, Commit, Entry, Record, seal
from tests.clusters import needs_postgres

KINDS = ["sqlite", pytest.param("postgres", marks=needs_postgres)]


def new_folder(request, kind, path):
    url = request.getfixturevalue("postgres").new_database() if kind == "postgres" else ""
    path.mkdir()
    return Folder(path, Settings(log_url=url))


@pytest.fixture(params=KINDS)
def folder(request, tmp_path):
    return new_folder(request, request.param, tmp_path / "store")


@pytest.fixture
def log(folder):
    with closing(folder.open_log(create=True)) as log:
        yield log


def quad(value):
    return ("<urn:x:s>", "<urn:x:p>", f'"{value}"', "<urn:x:g>")


def next_entry(log, change, *records):
    head = log.head()
    number = head.number + 1 if head else 1
    fields, chunks = (number, f"2026-01-01T00:00:00.{number:06}Z", "ada"), list(change.chunks())
    digest = seal(head.hash if head else log.store_id, *fields, chunks)
    counts = len(change.added), len(change.removed), len(change.reaffirmed)
    return Entry(Commit(number, digest, *fields[1:], *counts), chunks, list(records))


def keep(log, *records):
    log.append(Entry(None, [], list(records)))


def test_commits_come_back_by_number_by_time_and_as_net_changes(log):
    assert log.head() is None
    log.append(first := next_entry(log, Change({quad(1), quad(2)})))
    log.append(second := next_entry(log, Change({quad(3)}, {quad(1)}, {quad(2)})))

    assert log.head() == second.commit
    assert log.commits(0, 2) == [first.commit, second.commit]
    assert log.commit(1) == log.commit_at(first.commit.time) == first.commit
    assert log.commit(3) is log.commit_at("2025") is None
    assert log.change(0, 2) == Change({quad(2), quad(3)})
    assert log.change(1, 2) == Change({quad(3)}, {quad(1)}, {quad(2)})
    assert log.size_between(0, 2) == 4


def test_records_are_replaced_deleted_and_listed_latest_first(log):
    a, b, c = (Record("verdict", key, {"n": 1}, key, f"2026-0{n}") for n, key in enumerate("abc"))
    keep(log, a, b, c, Record("token", "a", {}))
    keep(log, b := b._replace(body={"n": 2}), c._replace(body=None))

    assert log.records("verdict") == [b, a]
    assert log.records("verdict", speaker="a") == log.records("verdict", until="2026-00") == [a]
    assert log.records("verdict", limit=1, offset=1) == [a]
    assert log.record("verdict", "c") is None


def test_any_text_is_kept_as_it_is_and_sorts_by_its_bytes(log):
    keys = ["", "\0", "\1", "\1\1", "\1\2", "%s?", "it's; -- text", "B", "\\", "a", "é"]
    keep(log, *(Record("note", key, [key], key) for key in keys))
    assert log.records("note") == [Record("note", k, [k], k) for k in sorted(keys, reverse=True)]


def test_an_entry_is_kept_whole_or_not_at_all(log):
    with pytest.raises(TypeError):
        log.append(next_entry(log, Change({quad(1)}), Record("a", "", {}), Record("b", "", {1j})))
    assert (log.head(), log.records("a"), list(log.chunks(0, 1))) == (None, [], [])


def test_the_lock_lets_one_writer_at_a_time_extend_the_chain(folder, log):
    def write(name):
        with closing(folder.open_log()) as own:
            for n in range(20):
                with own.locked(patience=10):
                    own.append(next_entry(own, Change({quad(f"{name}{n}")})))

    threads = [threading.Thread(target=write, args=(name,)) for name in "abcd"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert verify(log) == len(log.change(0, 80).added) == 80


def test_a_newer_format_is_refused(folder, log):
    log.database.run("UPDATE store SET format = 2")
    with pytest.raises(DoxaError, match=r"has format 2.*Upgrade Doxa"):
        folder.open_log(create=True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_restores_into_either_kind_of_log(request, tmp_path, log, kind):
    with log.locked(patience=10):
        for n in range(150):
            log.append(next_entry(log, Change({quad(n)}, {quad(n - 1)} if n else set())))
        keep(log, *(Record("note", f"{n}\0", n) for n in range(1100)))
    assert back_up(log, tmp_path / "backup") == 150

    target = new_folder(request, kind, tmp_path / "target")
    assert restore(tmp_path / "backup", target) == 150
    with closing(target.open_log()) as copy:
        assert copy.store_id == log.store_id
        assert copy.commits(0, 150) == log.commits(0, 150)
        assert list(copy.chunks(0, 150)) == list(log.chunks(0, 150))
        assert copy.records("note") == log.records("note")
    with pytest.raises(DoxaError, match="holds a store already"):
        restore(tmp_path / "backup", target)
