"""A store and a backup that commit 61b5b95 wrote. If this fails, mend Doxa and not the files."""

import json
import tarfile

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.api import opening
from doxa.errors import Invalid
from tests.agents import connect
from tests.features.beliefs.support import code, ok
from tests.release.questions import ARCHIVE, GATEWAY, QUESTIONS, RECORDED, ask
from tests.servers import Server, doxa, select

RELEASE = json.loads(RECORDED.read_text())


def unpacked(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", params=["store", "restored"])
def server(request, tmp_path_factory):
    home = unpacked(tmp_path_factory.mktemp("release"))
    if request.param == "restored":
        doxa("restore", home / "backup", "--data", home / "restored").check_returncode()
    with Server(home / request.param, api_token=GATEWAY, readers=1) as server:
        yield server


@pytest.fixture
def admin(server):
    return server.client("ann", GATEWAY)


@pytest.fixture
def anyio_backend():
    return "asyncio"


def replays_the_same(admin, verdict):
    return ok(admin.post(f"/verdicts/{verdict}/replay"))["same"]


def test_it_opens_with_no_warning_but_that_its_index_is_rebuilt(server):
    warnings = [line for line in server.output.splitlines() if line.startswith("WARNING")]
    assert [line for line in warnings if "Rebuilding" not in line] == []


@pytest.mark.parametrize("question", QUESTIONS)
def test_it_answers_as_the_release_did(server, question):
    assert ask(server, question) == RELEASE["answers"][question]


def test_its_text_is_indexed_afresh(server, admin):
    for path in ("/search", "/recall"):
        hits = ok(admin.get(path, params={"q": "\uff50resent"}))  # Which the release did not fold.
        assert "buy-present" in [hit["id"] for hit in hits]
    assert not list(server.data.glob("side/search-1.*"))


def test_its_tokens_speak_as_they_did(server):
    assert ok(server.client(token=RELEASE["token"]).get("/entities/buy-present"))
    assert code(server.client("ann", RELEASE["token"]).get("/entities")) == (403, "wrong-speaker")


@pytest.mark.anyio
async def test_its_run_goes_on(server):
    async with connect(server, token=RELEASE["run token"]) as agent:
        assert "sparql_query" not in await agent.tools()
        assert await agent.define_term(term="overdue invoice")
    call = server.client(token=RELEASE["run token"]).post("/calls", json={"tool": "rent"})
    assert code(call) == (403, "missing-scope")


def test_its_sound_verdicts_replay_the_same(admin):
    sound = [v for v in RELEASE["answers"]["verdicts"] if v["id"] not in RELEASE["misjudged"]]
    assert {verdict["conforms"] for verdict in sound} == {True, False}
    assert [v["action"] for v in sound if not replays_the_same(admin, v["id"])] == []


def test_its_wrong_verdicts_replay_otherwise(admin):
    assert [replays_the_same(admin, verdict) for verdict in RELEASE["misjudged"]] == [False, False]


def test_its_approval_and_its_pack_still_act(tmp_path):
    with Server(unpacked(tmp_path) / "store", api_token=GATEWAY, readers=1) as server:
        admin, agent = server.client("ann", GATEWAY), server.client("scout", GATEWAY)
        [waiting] = RELEASE["answers"]["approvals"]
        assert ok(admin.post(f"/approvals/{waiting['id']}", json={"approve": True}))["committed"]

        rent = {"@type": "Rent", "bike": "hire:blue", "paid": 12.5}
        assert [agent.post("/actions", json=rent).status_code for _ in range(2)] == [200, 422]
        assert select(agent, "SELECT * { ?bike a hire:Free }") == []
        assert select(agent, "SELECT * { hire:till hire:takings ?sum }") == [{"sum": "122.25"}]
        assert code(admin.delete("/entities/deal")) == (409, "immutable")


def test_its_transaction_stays_final_if_the_memory_pack_cannot_be_upgraded(tmp_path, monkeypatch):
    write = opening.Session.write

    def refuse_packs(session, job, *arguments):
        if job is opening.install:
            raise Invalid("shape-violation", "The stored data does not fit.")
        return write(session, job, *arguments)

    monkeypatch.setattr(opening.Session, "write", refuse_packs)
    with KnowledgeBase(unpacked(tmp_path) / "store") as kb:
        assert kb.commit == RELEASE["answers"]["commits"][0]["number"]
        with pytest.raises(DoxaError, match="Transaction deal, which is confirmed"):
            kb.update('INSERT DATA { e:deal mem:notes "Second thoughts" }')
