"""Snapshots, diffs and commits, and who may read them."""

import pytest

from tests.features.beliefs.support import code, names, ok, update
from tests.servers import select

DEV = "https://dev.example.org/"


def take(client, name, **more):
    return ok(client.post("/snapshots", json={"name": name, **more}))


def changes(client, **sides):
    diff = ok(client.get("/diff", params=sides))
    return [
        {" ".join(t[x].strip("<>").removeprefix(DEV) for x in "spo") for t in diff[part]}
        for part in ("added", "removed")
    ]


@pytest.fixture
def moved(newcomer):
    """A user who believed a → b → c, and now believes a → b → d. There is a snapshot of each."""
    user = newcomer()
    update(user, "INSERT DATA { dev:a dev:notifies dev:b . dev:b dev:notifies dev:c }")
    user.before = take(user, "before")["graph"]
    update(user, "INSERT DATA { dev:b dev:notifies dev:d }")
    user.after = take(user, "after")["graph"]
    return user


def test_one_query_compares_two_snapshots(moved):
    assert moved.before == f"urn:doxa:snapshot:{moved.name}:before"
    only = "GRAPH <{}> {{ dev:a dev:reachable ?v }} MINUS {{ GRAPH <{}> {{ dev:a ?p ?v }} }}"
    assert names(moved, only.format(moved.before, moved.after)) == ["c"]
    assert names(moved, only.format(moved.after, moved.before)) == ["d"]
    assert names(moved, "GRAPH ?v { dev:a dev:reachable dev:b }") == [moved.after, moved.before]
    assert names(moved, "dev:a dev:reachable ?v") == ["b", "d"]


@pytest.mark.parametrize(
    "pattern",
    [
        "?s ?p ?o",
        "dev:a ?p dev:c",
        "[] ?p []",
        "dev:a dev:notifies ?o ; ?p ?x",
        "[ ?p ?o ]",
        "?s dev:notifies+ ?o",
        "dev:a !dev:notifies ?o",
        "?s dev:unused* ?o",
        "?s dev:unused? ?o",
        "?s dev:notifies/^dev:reachable ?o",
        "?s a ?o",
        "?s dev:notifies ?o FILTER EXISTS { ?o ?p dev:c }",
        "?s dev:notifies ?o FILTER (EXISTS { ?o dev:reachable dev:c })",
        "?s dev:notifies ?o BIND (EXISTS { ?o ?p dev:c } AS ?x)",
        "{ SELECT ?s (EXISTS { ?s ?p dev:c } AS ?x) { ?s dev:notifies ?o } }",
        "VALUES ?p { dev:reachable } ?s ?p ?o",
        "?s dev:notifies ?o . ?o ?p true",
        "dev:notifies ?p 'The push edge: whom a node tells.'",
    ],
)
def test_a_snapshot_answers_as_the_view_did_however_little_of_it_was_read(newcomer, pattern):
    user = newcomer()
    update(user, "INSERT DATA { dev:a dev:notifies dev:b . dev:b dev:notifies dev:c }")
    update(user, "INSERT DATA { dev:c a dev:Node }")
    live, graph = select(user, f"SELECT * {{ {pattern} }}"), take(user, "s")["graph"]
    ok(user.delete("/beliefs"))
    assert live
    for dataset in (f"FROM <{graph}>", f"FROM <{graph}> FROM NAMED <{graph}>"):
        frozen = select(user, f"SELECT * {dataset} {{ {pattern} }}")
        assert sorted(map(str, frozen)) == sorted(map(str, live))


def test_a_diff_lists_inferences_too(moved):
    gained = {"b notifies d", "b reachable d", "a reachable d"}
    lost = {"b notifies c", "b reachable c", "a reachable c"}
    assert changes(moved, **{"from": "before", "to": "after"}) == [gained, lost]
    assert changes(moved, **{"from": "after", "to": "before"}) == [lost, gained]
    assert changes(moved, **{"from": "before"}) == [gained, lost]


def test_one_graph_can_be_frozen(moved):
    graph = take(moved, "mine", graph=f"urn:doxa:beliefs:{moved.name}")["graph"]
    update(moved, "INSERT DATA { dev:a dev:notifies dev:e }")
    assert names(moved, f"GRAPH <{graph}> {{ ?s ?p ?v }}") == ["b", "d"]
    assert changes(moved, **{"from": "mine"}) == [{"a notifies e"}, {"a notifies b"}]
    stored = moved.get(
        "/store", params={"graph": graph}, headers={"Accept": "application/n-triples"}
    )
    assert len(stored.text.splitlines()) == 2


def test_only_its_owner_and_staff_read_a_snapshot(moved, newcomer, server):
    asked = f"GRAPH <{moved.before}> {{ dev:b dev:notifies ?v }}"
    agent, other = newcomer(agent=True), newcomer()
    assert names(agent, asked) == ["c"]
    assert len(ok(agent.get("/snapshots", params={"speaker": moved.name}))) == 2
    for stranger in (other, server.client()):
        assert names(stranger, asked) == names(stranger, "GRAPH ?v { dev:b ?p ?o }") == []
        assert select(stranger, f"SELECT * FROM <{moved.before}> {{ ?s ?p ?o }}") == []
        assert stranger.get("/store", params={"graph": moved.before}).status_code == 404
    theirs = {"from": f"{moved.name}:before"}
    assert code(other.get("/diff", params=theirs)) == (404, "unknown-snapshot")
    assert other.get("/snapshots", params={"speaker": moved.name}).status_code == 403
    assert other.delete(f"/snapshots/{moved.name}:before").status_code == 404
    assert agent.delete(f"/snapshots/{moved.name}:before").status_code == 403
    hidden = {"name": "spy", "graph": f"urn:doxa:beliefs:{moved.name}"}
    assert code(other.post("/snapshots", json=hidden)) == (404, "unknown-graph")


def test_a_demoted_agent_loses_what_they_froze_as_staff(moved, admin, newcomer):
    agent = newcomer(agent=True)
    graph = take(agent, "theirs", graph=f"urn:doxa:beliefs:{moved.name}")["graph"]
    asked = f"GRAPH <{graph}> {{ dev:a ?p ?v }}"
    assert names(agent, asked) == ["b"]
    ok(admin.patch(f"/entities/{agent.name}", json={"properties": {"type_enum": "Human"}}))
    assert names(agent, asked) == ok(agent.get("/snapshots")) == []


def test_a_user_cannot_read_the_past(moved):
    for path, query in [("/beliefs", {"at": "before"}), ("/diff", {"from": 1}), ("/commits", {})]:
        assert moved.get(path, params=query).status_code == 403


def test_a_snapshot_cannot_be_written_but_can_be_written_from(moved):
    forged = f"INSERT DATA {{ GRAPH <{moved.before}> {{ dev:a dev:note 1 }} }}"
    assert moved.post("/sparql", data={"update": forged}).status_code == 403
    update(
        moved,
        "DELETE WHERE { GRAPH ?g { dev:a dev:notifies ?o } } ;"
        f"INSERT {{ dev:b dev:notifies ?o }} WHERE {{ GRAPH <{moved.before}> "
        "{ dev:b dev:notifies ?o } }",
    )
    assert names(moved, "?s dev:reachable ?v") == ["c"]
    assert names(moved, f"GRAPH <{moved.after}> {{ dev:a dev:reachable ?v }}") == ["b", "d"]


def test_a_name_is_free_again_once_deleted_and_so_is_the_quota(moved):
    asked = f"GRAPH <{moved.before}> {{ dev:b dev:notifies ?v }}"
    assert names(moved, asked) == ["c"]
    assert code(moved.post("/snapshots", json={"name": "before"})) == (409, "snapshot-exists")
    take(moved, "third")
    assert "DOXA_MAX_SNAPSHOTS=3" in moved.post("/snapshots", json={"name": "x"}).json()["detail"]
    ok(moved.delete("/snapshots/before"))
    assert names(moved, asked) == []
    take(moved, "before")
    assert names(moved, asked) == ["d"]
    assert [s["name"] for s in ok(moved.get("/snapshots"))] == ["after", "third", "before"]


@pytest.mark.parametrize("name", ["", "12", "a b", "a>b", "a:b", "..", "n" * 201])
def test_a_bad_name_is_refused(admin, name):
    assert code(admin.post("/snapshots", json={"name": name})) == (422, "bad-snapshot")


def test_the_past_is_named_by_number_snapshot_or_time(newcomer):
    agent = newcomer(agent=True)
    sense = f"INSERT DATA {{ GRAPH <urn:doxa:beliefs:{agent.name}> {{ dev:a dev:notifies %s }} }}"
    update(agent, sense % "dev:b")
    pinned = take(agent, "then")
    update(agent, sense % "dev:c")
    latest, commit = ok(agent.get("/commits", params={"limit": 2}))
    assert (commit["number"], commit["speaker"]) == (pinned["commit"], agent.name)
    assert (latest["added"], latest["removed"]) == (1, 1)
    assert ok(agent.get("/commits", params={"before": latest["number"]}))[0] == commit

    unescaped = commit["time"].replace("Z", " 00:00")
    for when in (commit["number"], "then", pinned["graph"], commit["time"], unescaped):
        assert names(agent, "dev:a dev:reachable ?v", at=when) == ["b"]
    assert names(agent, "dev:a dev:reachable ?v", at="2999-01-01") == ["c"]
    for when in (0, latest["number"] + 1, "never", "1999-01-01", "9" * 30, ""):
        assert code(agent.get("/beliefs", params={"at": when})) == (404, "unknown-commit")
    assert code(agent.delete("/beliefs", params={"at": "then"})) == (400, "read-only")
