"""Each speaker's changes are the differences between their own queries, before and after."""

from itertools import pairwise
from random import Random

import pytest

from doxa.packs.pack import read_pack
from tests.access.household import Household
from tests.features.beliefs.test_set_aside import BRIDGE, fans
from tests.features.entities.support import commit_of, create, ok, patch, update
from tests.reasoner.ontologies import seeds
from tests.servers import Server

READERS = (None, "root", "ann", "cal", "dan")


def view(client):
    query = {"query": "CONSTRUCT WHERE { ?s ?p ?o }"}
    response = client.post("/sparql", data=query, headers={"Accept": "application/n-triples"})
    assert response.status_code == 200, response.text
    return set(response.text.splitlines())


def lines(statements):
    return sorted("{s} {p} {o} .".format(**statement) for statement in statements)


def followed(client, after, limit):
    page = {"next": after, "more": True}
    while page["more"]:
        page = ok(client.get("/changes", params={"after": page["next"], "limit": limit}))
        assert len(page["changes"]) <= limit
        yield from ((c["commit"], lines(c["added"]), lines(c["removed"])) for c in page["changes"])


def story(home):
    """Each step makes at most one commit."""
    server, random, root = home.server, home.random, home.server.client("root")

    def explore():
        """A node is a leaf while it notifies no other, in shared data or in one's beliefs."""
        a, b = (f"dev:n{n}" for n in random.sample(range(3), 2))
        fact = random.choice([f"{a} a dev:Node", f"{a} a dev:Node ; dev:notifies {b}"])
        text = random.choice([f"INSERT DATA {{ {fact} }}"] * 2 + [f"DELETE WHERE {{ {a} ?p {b} }}"])
        update(server.client(random.choice(home.speakers)), text)

    def show_to(circle):
        entry = "GRAPH <urn:doxa:catalog> {{ <urn:x:map> doxa:audience {} }}".format
        was, now = entry('"user:root"'), entry(f'"{circle}"')
        ok(update(root, f"DELETE {{ {was} }} INSERT {{ {now} }} WHERE {{}}"))

    def write():
        home.live(1)

    node = "<{dev}lone> a <{dev}Node> .".format(**read_pack("discovery").prefixes)
    place = {"graph": "urn:x:map", "format": "turtle", "visibility": "private"}
    files = dict(read_pack("discovery").files)
    without_rules = {name: text for name, text in files.items() if not name.startswith("rules/")}
    yield lambda: root.put("/store", params=place, content=node).raise_for_status()
    yield from [write] * 8
    yield lambda: ok(root.put("/ontologies/discovery", json={"files": files}))
    turns = [
        lambda: create(server.client("dan"), "Person", "dan", name="Dan"),
        lambda: ok(patch(root, "ann", type_enum="Agent")),
        lambda: show_to(random.choice(["public", "family", "user:ann"])),
    ]
    yield from random.sample([write] * 20 + [explore] * 12 + turns, 35)
    yield lambda: ok(root.put("/ontologies/discovery", json={"files": without_rules}))
    yield lambda: ok(root.put("/ontologies/discovery", json={"files": files}))


@pytest.mark.parametrize("seed", seeds(1))
def test_changes_are_what_each_speaker_would_have_seen(tmp_path, seed):
    with Server(tmp_path, readers=1) as server:
        home = Household(server, Random(seed))
        clients = {reader: server.client(reader) for reader in READERS}

        def views():
            return {reader: view(client) for reader, client in clients.items()}

        start = commit_of(server.client())
        history = {start: views()}
        for step in story(home):
            step()
            if (commit := commit_of(server.client())) not in history:
                history[commit] = views()
        assert list(history) == list(range(start, commit + 1))

        expected = {}
        for reader, client in clients.items():
            expected[reader] = [
                (n, sorted(new[reader] - old[reader]), sorted(old[reader] - new[reader]))
                for (_, old), (n, new) in pairwise(history.items())
                if old[reader] != new[reader]
            ]
            limit = home.random.choice([3, 100])
            assert list(followed(client, start, limit)) == expected[reader], reader
    assert len(expected[None]) < len(expected["root"])
    assert any("isLeaf" in line for _, _, lost in expected["root"] for line in lost)


def test_beliefs_that_are_set_aside_leave_the_view_and_come_back(tmp_path):
    with Server(tmp_path, "--ontology", "discovery", max_derived_in_beliefs=200) as server:
        root, ann = server.client("root"), server.client("ann")
        create(root, "Person", "root", name="Root", role_enum="admin")
        create(ann, "Person", "ann", name="Ann")
        ok(update(ann, fans(20)))
        start, believed = commit_of(root), view(ann)
        ok(update(root, f"INSERT DATA {{ {BRIDGE} }}"))
        shared = view(server.client())
        ok(update(ann, "DELETE WHERE { GRAPH <urn:doxa:beliefs:ann> { dev:h2 ?p ?o } }"))
        states = believed, shared, view(ann)
        assert [change[1:] for change in followed(ann, start, 1)] == [
            (sorted(new - old), sorted(old - new)) for old, new in pairwise(states)
        ]
