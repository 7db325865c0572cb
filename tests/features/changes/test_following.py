"""Waits and streams, and how far back each speaker may look."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from doxa.access.speakers import Caller
from doxa.api.opening import open_store
from doxa.errors import BadInput, Forbidden
from doxa.features.changes.waiting import changes
from doxa.features.graphs.queries import Sparql
from doxa.features.graphs.updates import update as run_update
from doxa.settings import Settings
from tests.clusters import Cluster, needs_postgres
from tests.features.entities.support import commit_of, create, ok, patch, update
from tests.features.glossary.support import PEOPLE
from tests.servers import Server

API = "gateway"
STREAM = {"Accept": "text/event-stream"}
LIMITS = {"readers": 1, "max_followers": 60, "max_waiting": 1000, "max_followed_triples": 200}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    with Server(folder, api_token=API, changes_heartbeat=0.2, **LIMITS) as server:
        create(server.client("root", API), "Person", "root", name="Root", role_enum="admin")
        create(server.client("ann", API), "Person", "ann", name="Ann")
        yield server


@pytest.fixture
def root(server):
    return server.client("root", API)


@pytest.fixture
def ann(server):
    return server.client("ann", API)


def note(client, content, visibility="public"):
    """The commit that makes it."""
    create(client, "Note", content=content, visibility=visibility)
    return commit_of(client)


def person(root, id, **properties):
    create(root, "Person", id, name=id, **properties)
    return ok(root.post("/admin/tokens", json={"speaker": id, "allow": ["read"]}))


def after(client, commit, **more):
    return ok(client.get("/changes", params={"after": commit, **more}))


@contextmanager
def stream(client, headers={}, **parameters):  # noqa: B006
    """Its events, each as a dict of its fields."""

    def events(lines):
        fields = {}
        for line in lines:
            if line:
                name, _, value = line.partition(": ")
                fields[name] = json.loads(value) if name in ("id", "data") else value
                continue
            if "data" in fields:
                yield fields
            fields = {}

    with client.stream("GET", "/changes", params=parameters, headers=STREAM | headers) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream"), response.read()
        yield events(response.iter_lines())


def test_without_a_commit_it_gives_the_one_to_start_from(root):
    assert ok(root.get("/changes")) == {"changes": [], "next": commit_of(root), "more": False}


def test_only_staff_are_told_who_made_a_commit(root, ann):
    made = note(root, "signed")
    speakers = [after(client, made - 1)["changes"][0]["speaker"] for client in (root, ann)]
    assert speakers == ["root", None]


def test_a_hidden_commit_ends_no_wait(root, ann):
    start = commit_of(root)
    hidden = note(root, "hidden", "private")
    assert after(ann, start, wait=0.2) == {"changes": [], "next": hidden, "more": False}
    with ThreadPoolExecutor() as thread:
        waiting = thread.submit(after, ann, start, wait=100)
        note(root, "hidden too", "private")
        shown = note(root, "shown")
        assert [change["commit"] for change in waiting.result()["changes"]] == [shown]


def test_a_stream_resumes_from_its_last_event(root, ann):
    with stream(ann) as events:
        first, _, second = note(root, "a"), note(root, "b", "private"), note(root, "c")
        seen = [next(events), next(events)]
    assert [event["id"] for event in seen] == [first, second]
    assert [event["data"] for event in seen] == after(ann, first - 1)["changes"]
    with stream(ann, {"Last-Event-ID": str(first)}, after=0) as events:
        assert next(events) == seen[1]


def test_followers_are_limited_and_hold_up_nobody(server, root):
    """They outnumber the readers, and the server's spare threads."""
    client = server.client(token=person(root, "fan")["token"])
    with ExitStack() as opened:
        streams = [opened.enter_context(stream(client)) for _ in range(LIMITS["max_followers"])]
        refusal = client.get("/changes", params={"wait": 1})
        assert (refusal.status_code, refusal.json()["code"]) == (429, "too-many-followers")
        assert "DOXA_MAX_FOLLOWERS" in refusal.text
        made = note(root, "for all")
        assert {next(events)["id"] for events in streams} == {made}
    assert any(client.get("/changes", params={"wait": 0.01}).is_success for _ in range(1000))


def test_a_revoked_token_ends_its_stream(server, root):
    token = person(root, "eve")
    with stream(server.client(token=token["token"])) as events:
        ok(root.delete(f"/admin/tokens/{token['id']}"))
        note(root, "too late")
        assert [(e["event"], e["data"]["code"]) for e in events] == [("error", "unauthenticated")]


def test_a_lost_tier_holds_on_an_open_stream_and_for_the_past(server, root):
    client = server.client(token=person(root, "spy", type_enum="Agent")["token"])
    start = commit_of(root)
    with stream(client) as events:
        assert note(root, "top secret", "private") == next(events)["id"]
        ok(patch(root, "spy", type_enum="Human"))
        assert "ceased to be" in next(events)["data"]["incomplete"]
        note(root, "top secret too", "private")
        assert note(root, "news") == next(events)["id"]
    assert "top secret" not in json.dumps(after(client, start))


def test_a_newcomer_gets_nothing_that_was_hidden_before_they_came(server, root):
    start = commit_of(root)
    person(root, "kim")
    kim = server.client("kim", API)
    for author, visibility in (kim, "private"), (root, "family"):
        id = create(author, "Note", content="gone by", visibility=visibility)
        ok(author.delete(f"/entities/{id}"))
    assert "gone by" in json.dumps(after(kim, start))
    ok(root.delete("/entities/kim"))
    person(root, "kim")
    assert "gone by" not in json.dumps(after(kim, start))


def test_a_commit_that_is_too_large_says_so_and_blocks_nothing(root):
    start = commit_of(root)
    ok(update(root, f"INSERT DATA {{ <urn:x:s> <urn:x:p> {', '.join(map(str, range(201)))} }}"))
    note(root, "small")
    large, small = after(root, start)["changes"]
    assert (large["added"], "DOXA_MAX_FOLLOWED_TRIPLES" in large["incomplete"]) == ([], True)
    assert "incomplete" not in small


@pytest.mark.parametrize(
    ("parameters", "status", "advice"),
    [
        ({"after": 10**30}, 404, "from 0 to"),
        ({"after": -1}, 422, "after"),
        ({"wait": 301}, 400, "DOXA_MAX_WAIT"),
        ({"limit": 0}, 422, "limit"),
    ],
)
def test_bad_input_is_refused_before_a_stream_begins(root, parameters, status, advice):
    response = root.get("/changes", params=parameters, headers=STREAM)
    assert response.status_code == status
    assert advice in response.json()["detail"]


def test_in_process_a_user_cannot_look_far_back(tmp_path):
    with closing(open_store(tmp_path, Settings(changes_window=1e-6))) as session:
        session.write(run_update, Sparql(PEOPLE))
        start = changes(session)["next"]
        with ThreadPoolExecutor() as thread:
            waiting = thread.submit(changes, session.using(caller=Caller("bot")), start, wait=100)
            session.write(run_update, Sparql("INSERT DATA { <urn:x:s> <urn:x:p> <urn:x:o> }"))
            [change] = waiting.result()["changes"]
        assert change["added"] == [{"s": "<urn:x:s>", "p": "<urn:x:p>", "o": "<urn:x:o>"}]
        with pytest.raises(Forbidden, match="DOXA_CHANGES_WINDOW"):
            changes(session.using(caller=Caller("ann")), start)
        with pytest.raises(BadInput, match="DOXA_MAX_WAIT"):
            changes(session, wait=float("nan"))


@needs_postgres
def test_a_stream_follows_another_node_and_ends_with_its_own(postgres, tmp_path):
    with Cluster(tmp_path, postgres.new_database(), size=2, readers=1) as cluster:
        here, there = cluster.nodes
        with stream(here.client()) as events:
            create(there.client("root"), "Person", "root", name="Root", role_enum="admin")
            assert next(events)["id"] == commit_of(there.client())
            here.process.terminate()
            assert list(events) == []  # A stream that is cut off raises instead.
