"""Backups, metrics and the request log, on one running server."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from doxa import KnowledgeBase
from tests.crashes import (
    ADMIN,
    Updates,
    check_stores,
    prepare,
    wait_for_progress,
    wait_until,
    writing,
)
from tests.servers import Server, doxa
from tests.store.support import metric


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as server:
        prepare(server)
        yield server


@pytest.fixture(scope="module")
def backup(server, tmp_path_factory):
    file = tmp_path_factory.mktemp("backups") / "over http.sqlite"
    done = doxa("backup", file, "--url", server.url, "--speaker", ADMIN)
    assert done.returncode == 0, done.stderr
    return file


def test_a_backup_taken_during_writes_restores_one_moment_and_its_history(server, tmp_path):
    stream = Updates("during")
    with writing({stream: server}):
        wait_for_progress(stream)
        before = stream.acknowledged
        assert doxa("backup", tmp_path / "backup", "--data", server.data).returncode == 0
    assert doxa("restore", tmp_path / "backup", "--data", tmp_path / "new").returncode == 0

    with KnowledgeBase(tmp_path / "new") as kb:
        steps = "SELECT ?n { <urn:x:during> <urn:x:did> ?n }"
        stream.acknowledged = len(kb.query(steps))
        assert stream.acknowledged >= before
        assert len(kb.at(kb.commit - 1).query(steps)) == stream.acknowledged - 1
    check_stores([tmp_path / "new"], [stream])


def test_only_an_admin_may_download_a_backup_and_only_its_owner_read_it(server, backup):
    bob = {"type": "Person", "properties": {"name": "Bob"}}
    server.client("bob").post("/entities", json=bob).raise_for_status()
    assert server.client("bob").get("/backup").status_code == 403
    assert server.client().get("/backup").status_code == 403
    assert backup.stat().st_mode & 0o777 == 0o600
    assert list(backup.parent.iterdir()) == [backup]


def test_a_backup_replaces_no_file(server, backup):
    before = backup.read_bytes()
    refused = doxa("backup", backup, "--data", server.data)
    assert (refused.returncode, backup.read_bytes()) == (1, before)
    assert "exists already" in refused.stderr


def alter(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE commits SET speaker = 'eve' WHERE number = 2")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (alter, "Commit 2 in spoilt is missing or does not match its hash"),
        (lambda file: file.write_bytes(file.read_bytes()[:20_000]), "spoilt is damaged"),
        (lambda file: file.write_text("<urn:s> <urn:p> <urn:o> .\n" * 9), "is not a Doxa log"),
    ],
)
def test_a_spoilt_backup_is_refused_and_makes_no_store(backup, tmp_path, spoil, message):
    spoil(shutil.copy(backup, tmp_path / "spoilt"))
    refused = doxa("restore", tmp_path / "spoilt", "--data", tmp_path / "new")
    assert refused.returncode == 1
    assert message in refused.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("command", [("serve", "--port", "0"), ("reindex",)])
def test_a_second_process_on_the_folder_is_refused_and_disturbs_nothing(server, command):
    refused = doxa(*command, "--data", server.data)
    assert refused.returncode == 1
    assert f"Another Doxa process is using {server.data}" in refused.stderr
    assert Updates(command[0]).send(server.client(ADMIN), 1).is_success


def test_reindex_keeps_a_deleted_value_deleted(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.update("INSERT DATA { <urn:x:a> <urn:x:costs> 19.90. <urn:x:b> <urn:x:costs> 5.0 }")
        kb.update("DELETE WHERE { <urn:x:a> <urn:x:costs> ?price }")
    (tmp_path / "index" / "witness").touch()
    assert doxa("reindex", "--data", tmp_path).stdout == "Rebuilt the index from commits 1 to 3\n"
    assert not (tmp_path / "index" / "witness").exists()
    with KnowledgeBase(tmp_path) as kb:
        [row] = kb.query("SELECT ?s { ?s <urn:x:costs> ?o }")
        assert row["s"].value == "urn:x:b"


def test_metrics_count_requests_by_route_and_follow_commits(server):
    labels = {"method": "GET", "route": "/entities/{id}", "status": "404"}
    before = metric(server, "doxa_request_seconds_count", **labels)
    for name in ("one", "two"):
        server.client(ADMIN).get(f"/entities/{name}")
    written = Updates("counted").send(server.client(ADMIN), 1)

    assert metric(server, "doxa_request_seconds_count", **labels) == before + 2
    assert metric(server, "doxa_commit") == int(written.headers["doxa-commit"])
    assert metric(server, "doxa_write_step_seconds_sum", step="reason") > 0
    assert (metric(server, "doxa_log_up"), metric(server, "doxa_lag_commits")) == (1, 0)


def test_neither_the_log_nor_the_metrics_hold_what_a_request_carried(server):
    client = server.client("secret-name", token="secret-token")
    client.get("/sparql", params={"query": 'ASK { ?s ?p "secret-value" }'})
    client.post("/sparql", data={"update": "secret nonsense"})
    client.get("/secret-path")
    client.delete("/entities/secret-id")
    wait_until(lambda: "DELETE /entities/{id} 4" in server.output, seconds=10)
    assert "GET /sparql 200" in server.output
    assert "secret" not in server.output + server.client().get("/metrics").text
