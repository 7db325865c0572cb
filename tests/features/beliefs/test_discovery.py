"""The discovery pack, walked over HTTP."""

import json
import subprocess
import sys

import pytest

from doxa.packs.pack import SHIPPED
from examples.explore import LISTS, PIPELINE, Explorer
from tests.features.beliefs.support import names, ok

FIELD_RECORD = SHIPPED / "ontology/discovery/examples/conforming/sensing-from-a-field-tool.jsonld"
NO_REQUIREMENTS = {
    node: {"notifies": edges.get("notifies", [])} for node, edges in PIPELINE.items()
}


def propose(client, action, node=None, **fields):
    named = {"object": f"dev:{node}"} if node else {}
    return client.post("/actions", json={"@type": f"dev:{action}", **named, **fields})


def sense(client, node, **edges):
    found = {edge: [f"dev:{name}" for name in nodes.split()] for edge, nodes in edges.items()}
    return propose(client, "Sense", node, result={"@type": "dev:SensedFact", **found})


def follow(client, world, *path):
    """Sense the first node, then clear each and walk on. The last is sensed, but not recorded."""
    for previous, node in zip((None, *path), path, strict=False):
        if previous:
            ok(propose(client, "Record", previous))
            ok(propose(client, "Walk", node))
        found = {"@type": "dev:SensedFact", **world[f"dev:{node}"]}
        ok(propose(client, "Sense", node, result=found))


def lists(client):
    state = ok(client.get("/beliefs"))
    return {name: {node.removeprefix("dev:") for node in state[name]} for name in LISTS}


def summary(response):
    assert response.status_code == 422, response.text
    return response.json()["summary"]


def test_merge_gate_is_blocked_until_the_other_branch_is_cleared(newcomer):
    agent = newcomer(agent=True)
    follow(agent, PIPELINE, "commit", "lint", "merge-gate")
    assert lists(agent) == {
        "known": {"commit", "lint", "unit-tests", "merge-gate", "deploy"},
        "visited": {"commit", "lint", "merge-gate"},
        "cleared": {"commit", "lint"},
        "blocked": {"merge-gate"},
    }
    assert "requires dev:integration-tests" in summary(propose(agent, "Record", "merge-gate"))
    assert "dev:merge-gate, is not cleared" in summary(propose(agent, "Walk", "deploy"))

    for _ in range(2):
        ok(propose(agent, "Backtrack"))
    follow(agent, PIPELINE, "commit", "unit-tests", "integration-tests")
    assert lists(agent)["blocked"] == {"merge-gate"}
    ok(propose(agent, "Record", "integration-tests"))
    assert lists(agent)["blocked"] == set()
    ok(propose(agent, "Record", "merge-gate"))


def test_without_requirements_the_walk_goes_on_to_deploy(newcomer):
    user, path = newcomer(), ["commit", "lint", "merge-gate", "deploy"]
    follow(user, NO_REQUIREMENTS, *path)
    ok(propose(user, "Record", "deploy"))
    assert lists(user) == {
        "known": {*path, "unit-tests"},
        "visited": set(path),
        "cleared": set(path),
        "blocked": set(),
    }
    assert names(user, "?v dev:isLeaf true") == ["deploy"]
    assert names(user, "dev:lint dev:reachable ?v") == ["deploy", "merge-gate"]


def test_a_requirement_that_nothing_notifies_blocks_for_good(newcomer):
    user = newcomer()
    world = PIPELINE | {"dev:merge-gate": {"notifies": ["dev:deploy"], "requires": ["dev:audit"]}}
    Explorer(user, world, lambda *_: None).explore("dev:commit")
    state = lists(user)
    assert state["blocked"] == {"merge-gate"}
    assert state["known"] - state["visited"] == {"deploy"}
    assert names(user, "?v dev:isLeaf true") == []


def test_agents_who_sensed_different_edges_get_different_answers(newcomer):
    one, two = newcomer(agent=True), newcomer(agent=True)
    follow(one, PIPELINE, "commit", "lint")
    follow(two, PIPELINE | {"dev:lint": {}}, "commit", "lint")
    assert names(one, "dev:commit dev:reachable ?v") == ["lint", "merge-gate", "unit-tests"]
    assert names(two, "dev:commit dev:reachable ?v") == ["lint", "unit-tests"]
    assert (names(one, "?v dev:isLeaf true"), names(two, "?v dev:isLeaf true")) == ([], ["lint"])

    ok(sense(one, "lint"))
    ok(sense(two, "lint", notifies="docs"))
    assert names(one, "dev:commit dev:reachable ?v") == ["lint", "unit-tests"]
    assert (names(one, "?v dev:isLeaf true"), names(two, "?v dev:isLeaf true")) == (["lint"], [])


def test_an_edge_sensed_away_stays_with_other_speakers_and_in_snapshots(newcomer):
    one, two = newcomer(agent=True), newcomer(agent=True)
    for agent in (one, two):
        follow(agent, PIPELINE, "commit", "lint")
    graph = ok(one.post("/snapshots", json={"name": "before"}))["graph"]
    ok(sense(one, "lint", notifies="docs"))
    assert names(one, "dev:lint dev:notifies ?v") == ["docs"]
    assert names(two, "dev:lint dev:notifies ?v") == ["merge-gate"]
    assert names(one, f"GRAPH <{graph}> {{ dev:lint dev:notifies ?v }}") == ["merge-gate"]


def test_an_unchanged_edge_is_stamped_again(newcomer):
    user, edge = newcomer(), {"s": "dev:a", "p": "dev:notifies", "o": "dev:b"}
    ok(sense(user, "a", notifies="b"))
    commit = int(sense(user, "a", notifies="b").headers["doxa-commit"])
    answer = ok(user.get("/explain", params=edge))
    assert (answer["kind"], answer["proof"]["speaker"]) == ("Exogenous", user.name)
    assert answer["proof"]["commit"] == commit == ok(sense(user, "a"))["pins"]["commit"]


def test_an_unmet_requirement_withdraws_cleared_from_dependants(newcomer):
    user = newcomer()
    chain = {
        "dev:a": {"notifies": ["dev:b"]},
        "dev:b": {"notifies": ["dev:c"], "requires": ["dev:a"]},
        "dev:c": {"notifies": ["dev:d"], "requires": ["dev:b"]},
        "dev:d": {},
    }
    Explorer(user, chain, lambda *_: None).explore("dev:a")
    ok(sense(user, "b", notifies="c", requires="a"))
    assert lists(user)["cleared"] == set("abcd")
    ok(sense(user, "a", notifies="b", requires="audit"))
    assert (lists(user)["cleared"], lists(user)["blocked"]) == ({"d"}, set("abc"))


def test_each_precondition_refuses_by_itself(newcomer):
    user = newcomer()
    assert "Sense a node first" in summary(propose(user, "Walk", "b"))
    ok(sense(user, "a", notifies="b"))
    ok(propose(user, "Record", "a"))
    before = ok(user.get("/beliefs"))
    assert "Walk to dev:b first" in summary(sense(user, "b"))
    assert "Sense dev:b first" in summary(propose(user, "Record", "b"))
    assert "does not notify dev:c" in summary(propose(user, "Walk", "c"))
    assert "no way back" in summary(propose(user, "Backtrack"))
    assert "cycle" in summary(sense(user, "a", requires="a"))
    assert "one schema:description" in summary(propose(user, "Report"))
    assert ok(user.get("/beliefs")) == before


def test_the_way_back_survives_a_loop_and_a_restore(newcomer):
    user, ring = newcomer(), {"dev:a": {"notifies": ["dev:b"]}, "dev:b": {"notifies": ["dev:a"]}}
    follow(user, ring, "a", "b", "a", "b")
    ok(propose(user, "Report", description="A ring."))
    saved = ok(user.get("/beliefs"))
    ok(user.delete("/beliefs"))
    assert ok(user.put("/beliefs", json=saved)) == saved
    assert names(user, "[] schema:description ?v") == ["A ring."]
    for node in "aba":
        ok(propose(user, "Backtrack"))
        assert names(user, "[] dev:current ?v") == [node]
    assert "no way back" in summary(propose(user, "Backtrack"))


@pytest.mark.parametrize(
    ("status", "told"),
    [("CompletedActionStatus", ["lint", "unit-tests"]), ("FailedActionStatus", [])],
)
def test_a_field_tools_record_is_read_as_a_sensing(newcomer, status, told):
    user, record = newcomer(), json.loads(FIELD_RECORD.read_text()) | {"actionStatus": status}
    assert len(ok(user.post("/actions", json=record))["warnings"]) >= 2
    assert names(user, "?s dev:notifies ?v") == told
    assert names(user, "[] dev:current ?v") == (["commit"] if told else [])


def test_the_example_agent_clears_the_whole_pipeline():
    command = [sys.executable, SHIPPED / "examples" / "explore.py"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "blocked dev:merge-gate" in printed
    assert printed.endswith("6 known, 6 visited, 6 cleared, 0 blocked\n")
