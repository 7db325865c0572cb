import pytest

from doxa.access.speakers import Caller
from doxa.api.opening import open_store
from doxa.errors import Forbidden
from doxa.features.runs import runs
from doxa.settings import Settings
from doxa.store.views.schema import read_schema
from tests.features.glossary.support import ok, start_run


@pytest.mark.parametrize(
    "words", ["overdue invoice", " Overdue \t INVOICE", "overdue_invoice", "Past-due invoice"]
)
def test_case_spacing_and_approved_synonyms_name_the_same_term(server, words):
    term = ok(server.client().get(f"/glossary/{words}".replace("\t", "%09")))
    assert (term["term"], term["source_of_truth"]) == ("overdue invoice", "billing_db.invoices")
    assert {p["name"]: p["default"] for p in term["parameters"]}["grace_period_days"] == "5"


@pytest.mark.parametrize("words", ["overdue", "overdue invoic", "late invoice", "a/b"])
def test_no_other_word_is_guessed_at(server, words):
    response = server.client("bot").get(f"/glossary/{words}")
    assert (response.status_code, response.json()["code"]) == (404, "undefined-term")
    assert "overdue invoice" not in response.text


def test_the_glossary_changes_only_with_a_pack(server):
    root = server.client("root")
    before = ok(root.get("/glossary"))
    assert {term["term"]: term["meanings"] for term in before}["client"] == ["account", "company"]
    for method in "POST", "PUT", "PATCH", "DELETE":
        for path in "/glossary", "/glossary/client":
            assert root.request(method, path, json={}).status_code == 405
    forged = """INSERT DATA { bill:churn a skos:Concept ; skos:prefLabel "churn" ;
        skos:definition "Any." ; doxa:sourceOfTruth "none" ; doxa:query "accounts" }"""
    root.post("/sparql", data={"update": forged})
    assert ok(root.get("/glossary")) == before


def test_a_run_is_seen_and_ended_only_by_its_speaker_and_admins(server):
    assert server.client("stranger").post("/runs").status_code == 403
    run = start_run(server, "ann")
    path = f"/runs/{run['id']}"
    for speaker in "ann", "root":
        assert ok(server.client(speaker).get(path)) | {"token": run["token"]} == run
        assert run["id"] in server.client(speaker).get("/runs").text
    assert (run["halted"], run["reason"], run["ended"]) == (False, None, None)
    assert run["id"] not in server.client("bot").get("/runs").text
    for speaker in "bot", None:
        assert server.client(speaker).get(path).status_code == 404
        assert server.client(speaker).delete(path).status_code == 404
    assert ok(server.client("ann").delete(path))["ended"]


def test_the_glossary_has_a_past_and_runs_claim_none(server):
    root, run = server.client("root"), start_run(server)
    assert ok(root.get("/glossary?at=2")) == []
    now = root.get("/glossary").headers["doxa-commit"]
    for path in "/runs", f"/runs/{run['id']}", "/glossary/gaps":
        assert root.get(path, params={"at": 2}).headers["doxa-commit"] == now


@pytest.mark.parametrize("speaker", [None, "ann", "bot"])
def test_the_queues_are_the_admins(server, speaker):
    client = server.client(speaker)
    assert client.get("/glossary/gaps").status_code == 403
    assert client.delete("/glossary/gaps/0").status_code == 403
    assert client.post(f"/runs/{start_run(server)['id']}/resume").status_code == 403


def test_a_run_token_reaches_no_data_even_past_the_door(tmp_path):
    session = open_store(tmp_path, Settings())
    try:
        run = session.using(caller=Caller("bot", run="1"))
        for attempt in lambda: run.read(read_schema, None), lambda: runs.start(run):
            with pytest.raises(Forbidden, match="run token"):
                attempt()
    finally:
        session.close()
