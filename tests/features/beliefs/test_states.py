"""Belief states as documents: read, restored and forgotten."""

import json

import pyoxigraph as ox
import pytest

from tests.features.beliefs.support import code, names, ok, update

STATE = {"@type": "BeliefState", "known": ["dev:a", "dev:b"], "visited": ["dev:a"], "cleared": []}
EMPTY = {"known": [], "visited": [], "cleared": [], "blocked": [], "@included": []}


def test_a_state_is_json_ld_that_needs_no_other_context(newcomer):
    user = newcomer()
    assert ok(user.get("/beliefs")).items() >= {"@type": "BeliefState", **EMPTY}.items()
    ok(user.put("/beliefs", json=STATE))
    quads = ox.parse(user.get("/beliefs").content, ox.RdfFormat.JSON_LD)
    said = [f"{q.subject.value} {q.predicate.value} {q.object.value}" for q in quads]
    dev = "https://dev.example.org/"
    assert f"urn:doxa:beliefs:{user.name} {dev}visited {dev}a" in said
    assert len(said) == 4


def test_derived_lists_are_worked_out_again(newcomer):
    user = newcomer()
    update(user, "INSERT DATA { dev:a dev:requires dev:b }")
    assert ok(user.put("/beliefs", json=STATE | {"blocked": ["dev:z"]}))["blocked"] == ["dev:a"]
    assert ok(user.put("/beliefs", json=STATE | {"cleared": ["dev:b"]}))["blocked"] == []


def test_a_whole_state_can_be_forgotten_and_restored_by_anyone(newcomer):
    user, heir = newcomer(), newcomer(agent=True)
    facts = 'dev:a a dev:Node ; dev:notifies dev:b, dev:c ; dev:size 01.50 ; dev:name "é"@fr, "}"'
    update(user, f"INSERT DATA {{ {facts} }}")
    saved = ok(user.put("/beliefs", json=STATE))
    assert ok(user.delete("/beliefs")).items() >= EMPTY.items()
    assert names(user, "dev:a dev:reachable ?v") == []

    assert ok(user.put("/beliefs", content=f"\ufeff{json.dumps(saved)}\r\n")) == saved
    assert ok(heir.put("/beliefs", json=saved)) == saved | {"@id": f"urn:doxa:beliefs:{heir.name}"}
    assert names(heir, "dev:a dev:reachable ?v") == ["b", "c"]
    assert "01.50" in json.dumps(saved)


def test_restoring_keeps_what_stands_with_its_age(newcomer):
    user, edge = newcomer(), {"s": "dev:a", "p": "dev:notifies", "o": "dev:b"}
    update(user, "INSERT DATA { dev:a dev:notifies dev:b, dev:c }")
    saved = ok(user.get("/beliefs"))
    update(user, "INSERT DATA { dev:a dev:notifies dev:b, dev:d }")
    sensed = ok(user.get("/explain", params=edge))["proof"]
    assert ok(user.put("/beliefs", json=saved)) == saved
    assert ok(user.get("/explain", params=edge))["proof"] == sensed
    assert sensed["speaker"] == user.name


@pytest.mark.parametrize(
    "document",
    [
        [],
        {"known": ["dev:x"]},
        {"@type": "Node"},
        STATE | {"knwon": ["dev:x"]},
        STATE | {"known": [5]},
        STATE | {"known": ["no name"]},
        STATE | {"@included": [{"@id": "dev:a", "dev:reachable": "dev:b"}]},
        STATE | {"@included": [{"@id": "urn:doxa:beliefs:other", "dev:cleared": "dev:b"}]},
        STATE | {"@included": [{"@id": "dev:a", "dev:requires": "dev:a"}]},
        STATE | {"@included": [{"@id": "urn:x:g", "@graph": {"@id": "dev:a", "dev:size": 1}}]},
        STATE | {"dev:current": ["dev:a", "dev:b"]},
        STATE | {"@context": 5},
        STATE | {"@id": 5},
    ],
    ids=str,
)
def test_a_bad_document_changes_nothing(admin, document):
    before = ok(admin.put("/beliefs", json=STATE | {"known": ["dev:kept"]}))
    assert admin.put("/beliefs", json=document).is_client_error
    assert ok(admin.get("/beliefs")) == before


def test_staff_read_anothers_beliefs_and_only_an_admin_changes_them(server, admin, newcomer):
    user, agent, other = newcomer(), newcomer(agent=True), newcomer()
    saved, theirs = ok(user.put("/beliefs", json=STATE)), {"speaker": user.name}
    assert ok(agent.get("/beliefs", params=theirs)) == saved
    assert ok(agent.get("/beliefs"))["known"] == []
    assert code(agent.get("/beliefs", params={"speaker": "nobody"})) == (404, "unknown-speaker")
    for refused in (
        other.get("/beliefs", params=theirs),
        other.get("/beliefs", params={"speaker": "nobody"}),
        other.get("/beliefs/stale", params=theirs),
        server.client().get("/beliefs"),
        server.client().put("/beliefs", json=STATE),
        agent.put("/beliefs", params=theirs, json=STATE),
        agent.delete("/beliefs", params=theirs),
    ):
        assert code(refused) == (403, "forbidden")
    assert ok(admin.delete("/beliefs", params=theirs))["known"] == []
