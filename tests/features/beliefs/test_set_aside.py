"""Beliefs never block a shared write, however much it would make follow from them."""

import shutil

import pytest

from doxa import KnowledgeBase
from tests.features.beliefs.support import code, names, ok, refusal, register, update, values
from tests.reasoner.test_service import pack
from tests.servers import Server, doxa, select

BRIDGE = "dev:h1 dev:notifies dev:h2"
STATE = "<urn:doxa:beliefs:ann>"
LIMITS = {"max_derived": 150, "max_derived_per_quad": 3, "max_derived_in_beliefs": 200}


def fans(size):
    edges = (f"dev:a{n} dev:notifies dev:h1 . dev:h2 dev:notifies dev:b{n} ." for n in range(size))
    return f"INSERT DATA {{ {' '.join(edges)} }}"


def reached(client, **parameters):
    query = "SELECT ?v { dev:a0 dev:reachable ?v }"
    return client.post("/sparql", data={"query": query}, params=parameters)


def test_beliefs_that_would_explode_are_set_aside_and_nothing_is_lost(tmp_path):
    with Server(tmp_path, "--ontology", "discovery") as server:
        admin = register(server, "root", role_enum="admin")
        ann, bob = register(server, "ann"), register(server, "bob")
        update(ann, fans(1450))
        update(bob, fans(1))
        assert update(admin, f"INSERT DATA {{ {BRIDGE} }}")["added"] == 1
        assert names(bob, "dev:a0 dev:reachable ?v") == ["b0", "h1", "h2"]
        assert code(reached(ann)) == (409, "beliefs-set-aside")
        assert "DOXA_MAX_DERIVED_IN_BELIEFS" in ann.get("/beliefs").json()["detail"]
        assert code(ann.post("/snapshots", json={"name": "now"})) == (409, "beliefs-set-aside")
        assert len(select(ann, "SELECT * { ?s dev:notifies ?o }", infer=False)) == 2901
        note = ok(ann.post("/entities", json={"type": "Note", "properties": {"content": "Hi"}}))
        ok(ann.get(f"/entities/{note['id']}"))
        ok(ann.get("/entities", params={"type": "Note"}))
    shutil.rmtree(tmp_path / "index")
    with Server(tmp_path) as server:
        ann = server.client("ann")
        assert code(reached(ann)) == (409, "beliefs-set-aside")
        update(ann, f"WITH {STATE} DELETE {{ ?s ?p ?o }} WHERE {{ ?s ?p ?o FILTER (?s = dev:h2) }}")
        assert names(ann, "dev:a0 dev:reachable ?v") == ["h1", "h2"]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("strict"), "--ontology", "discovery", **LIMITS) as server:
        register(server, "root", role_enum="admin")
        register(server, "ann")
        yield server


@pytest.fixture
def admin(strict):
    yield strict.client("root")
    ok(strict.client("ann").delete("/beliefs"))
    update(strict.client("root"), f"DELETE DATA {{ {BRIDGE} }}")


@pytest.fixture
def ann(strict):
    return strict.client("ann")


def test_what_follows_in_beliefs_is_not_charged_to_a_shared_write(admin, ann):
    update(ann, fans(12))
    update(admin, f"INSERT DATA {{ {BRIDGE} }}")
    assert len(names(ann, "dev:a0 dev:reachable ?v")) == 14


@pytest.mark.parametrize("filler", [0, 1100], ids=["maintained", "recomputed"])
def test_a_write_takes_beliefs_up_again_once_they_fit(admin, ann, filler):
    sense = {"@type": "dev:Sense", "object": "dev:start", "result": {"@type": "dev:SensedFact"}}
    ok(ann.post("/actions", json=sense))
    update(ann, fans(20))
    before = admin.get("/health").headers["Doxa-Commit"]
    more = " ".join(f"<urn:x:{n}> <urn:x:p> 1 ." for n in range(filler))
    update(admin, f"INSERT DATA {{ {more} {BRIDGE} }}")
    assert code(ann.post("/actions", json=sense)) == (409, "beliefs-set-aside")
    one_more = {"update": "INSERT DATA { dev:x dev:notifies dev:y }"}
    assert code(ann.post("/sparql", data=one_more)) == (422, "derivation-budget")
    update(ann, "DELETE DATA { dev:a19 dev:notifies dev:h1 }")
    assert len(names(ann, f"GRAPH {STATE} {{ ?v dev:notifies dev:h1 }}")) == 19
    assert code(reached(ann)) == (409, "beliefs-set-aside")
    assert ok(admin.get("/beliefs", params={"speaker": "ann", "at": before}))["visited"]

    cut = f"GRAPH {STATE} {{ ?s dev:notifies ?o }}"
    update(ann, f"DELETE {{ {cut} }} WHERE {{ {cut} FILTER (?s != dev:a0 && ?o != dev:b0) }}")
    assert names(ann, "dev:a0 dev:reachable ?v") == ["b0", "h1", "h2"]
    assert ok(ann.get("/beliefs"))["visited"] == ["dev:start"]


def test_beliefs_that_are_set_aside_can_be_forgotten(admin, ann):
    update(ann, fans(20))
    update(admin, f"INSERT DATA {{ {BRIDGE} }}")
    assert code(reached(ann)) == (409, "beliefs-set-aside")
    assert ann.get("/console/browse").status_code == 200
    ok(ann.delete("/beliefs"))
    assert names(ann, "dev:h1 dev:reachable ?v") == ["h2"]


def test_an_export_loads_again_with_beliefs_that_are_set_aside(tmp_path):
    with Server(tmp_path / "first", "--ontology", "discovery", **LIMITS) as server:
        admin = register(server, "root", role_enum="admin")
        update(register(server, "ann"), fans(20))
        update(admin, f"INSERT DATA {{ {BRIDGE} }}")
        exported = doxa("export", "--url", server.url, "--speaker", "root")
    (tmp_path / "all.nq").write_text(exported.stdout)
    with KnowledgeBase(tmp_path / "store", **LIMITS) as kb:
        kb.install("discovery")
        assert "of ann are set aside" in kb.load(tmp_path / "all.nq")["warnings"][-1]
        assert refusal(kb.speaking_as("ann").beliefs).code == "beliefs-set-aside"
        assert len(values(kb, f"GRAPH {STATE} {{ ?v dev:notifies dev:h1 }}")) == 20


@pytest.mark.parametrize("guard", ["", "FILTER NOT EXISTS { ?a a :Done }"])
def test_a_rule_that_runs_away_only_in_beliefs_blocks_nobody(tmp_path, guard):
    rule = f"?a :n ?n . :switch a :On BIND(?n + 1 AS ?m) {guard}"
    (tmp_path / "ann.ttl").write_text(
        "<urn:doxa:graph:ann:public> { <urn:doxa:entity:ann> a <urn:doxa:memory:Person> ;"
        '<urn:doxa:memory:name> "Ann" } <urn:doxa:beliefs:ann> { <urn:x:a> <urn:x:n> 0 }'
    )
    with KnowledgeBase(tmp_path / "store", max_derived=300, max_derived_in_beliefs=100) as kb:
        kb.install(pack(tmp_path, count=f"CONSTRUCT {{ ?a :n ?m }} WHERE {{ {rule} }}"))
        kb.load(tmp_path / "ann.ttl", format="trig")
        ann = kb.speaking_as("ann")
        kb.update("INSERT DATA { x:switch a x:On }")
        assert refusal(ann.query, "ASK { x:a x:n 1 }").code == "beliefs-set-aside"
        kb.update("DELETE DATA { x:switch a x:On }")
        ann.update("INSERT DATA { x:a x:n 0 }")
        assert values(ann, "x:a x:n ?v") == ["0"]
