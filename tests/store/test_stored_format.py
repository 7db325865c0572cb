"""A store that an earlier release made opens whole. If this fails, mend Doxa and not the file."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.features.beliefs.support import code, ok
from tests.servers import Server, doxa, select

DUMP = Path(__file__).with_name("format-1.sql")
ANNS_TOKEN = "doxa_KVYblnhLDJqTkEM6--Woso3-4C47diyPJBkhsbqGGWc"
RUN_TOKEN = "doxa_2TNArdiAB81fMQxYa2frhiJI0NEytWnySmdVTpNd3rM"
LEND = {"@type": "Lend", "book": "lib:emma"}
LENT, DECLINED = "33af8a356cd94603bd52cd2ea9a4e479", "50b84b846ef04fb3bbdd5d32e8df9856"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("format-1")
    with closing(sqlite3.connect(home / "backup")) as backup:
        backup.executescript(DUMP.read_text())
    restored = doxa("restore", home / "backup", "--data", home / "store")
    assert restored.stdout.startswith("Restored commits 1 to 14 "), restored.stderr
    with Server(home / "store", api_token="gateway", readers=1) as server:
        yield server


@pytest.fixture
def root(server):
    return server.client("root", "gateway")


@pytest.fixture
def ann(server):
    return server.client(token=ANNS_TOKEN)


def books(client, pattern="?v a lib:Book", **parameters):
    rows = select(client, f"SELECT ?v {{ {pattern} }}", **parameters)
    return sorted(row["v"].removeprefix("urn:x:library:") for row in rows)


def test_its_quads_come_back_as_written(root):
    quads = root.get("/store").text
    assert '"19.90"^^<http://www.w3.org/2001/XMLSchema#decimal>' in quads
    assert r'"Эмма\n\"1815\""' in quads
    assert books(root, '?v rdfs:seeAlso [ rdfs:label "a review" ]') == ["emma"]
    assert quads.count(" .\n") == 39


def test_each_speaker_has_their_view(server, root, ann):
    assert books(server.client(token="gateway")) == ["emma"]
    assert books(ann) == ["emma", "ghost"]
    assert books(root) == ["diary", "emma"]
    assert [note["id"] for note in ok(ann.get("/entities?type=Note"))] == ["note"]
    assert "urn:doxa:entity:note" in ann.get("/search?q=lighthouse").text


def test_its_history_and_snapshot_can_be_read(root, ann):
    assert [books(root, "?v a lib:Novel", at=n) for n in (6, 7, 11)] == [
        [],
        ["emma", "ulysses"],
        ["emma"],
    ]
    assert '"007"' in root.get("/store?at=7").text
    frozen = "GRAPH <urn:doxa:snapshot:ann:before> { ?v a lib:Book }"
    assert books(ann, frozen) == ["emma", "ghost", "ulysses"]


def test_its_pack_reasons_and_gates(root):
    assert books(root, "?v a lib:Available") == ["diary"]
    negative = root.post("/sparql", data={"update": "INSERT DATA { lib:diary lib:price -1 }"})
    assert negative.status_code == 422


def test_its_verdicts_replay_and_its_approvals_stand(server, root):
    verdicts = ok(root.get("/verdicts"))
    assert [verdict["conforms"] for verdict in verdicts] == [True, True, False, True]
    assert all(ok(root.post(f"/verdicts/{v['id']}/replay"))["same"] for v in verdicts)
    assert ok(root.get(f"/approvals/{DECLINED}"))["status"] == "declined"
    assert [waiting["approval"] for waiting in ok(root.get("/approvals"))] == [verdicts[0]["id"]]

    bot, key = server.client("bot", "gateway"), {"Idempotency-Key": "lend-emma"}
    assert ok(bot.post("/actions", json=LEND, headers=key))["id"] == LENT


def test_its_tokens_and_halted_run_stand(server, root):
    assert [(t["speaker"], t["label"]) for t in ok(root.get("/admin/tokens"))] == [
        ("ann", "laptop")
    ]
    assert code(server.client(token=RUN_TOKEN).get("/entities")) == (403, "run-token")
    [run], [gap] = ok(root.get("/runs?halted=true")), ok(root.get("/glossary/gaps"))
    assert (run["speaker"], gap["term"], gap["run"]) == ("bot", "folio", run["id"])


def test_a_newcomer_gets_no_role_and_no_deleted_persons_id(server):
    def register(id, **more):
        person = {"type": "Person", "id": id, "properties": {"name": id, **more}}
        return server.client(id, "gateway").post("/entities", json=person)

    assert register("eve", role_enum="admin").status_code == 403
    assert code(register("gone")) == (409, "id-taken")


def test_it_takes_new_commits(ann):
    assert ok(ann.post("/sparql", data={"update": "INSERT DATA { lib:tom a lib:Novel }"}))["added"]
    assert "tom" in books(ann)
    ok(ann.post("/sparql", data={"update": "DELETE DATA { lib:tom a lib:Novel }"}))
