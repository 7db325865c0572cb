"""A refusal that rests on hidden data names its rule, and no more."""

import pytest

from tests.features.entities.support import create, faults, link, ok, patch, register, task, update
from tests.servers import Server, select

SECRET = "urn:x:secret"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("refusals")) as server:
        register(server)
        yield server


def chain(server):
    """Ann's a blocks Bob's private b, which blocks Ann's c."""
    ann, bob = server.client("ann"), server.client("bob")
    a, b, c = task(ann), task(bob, visibility="private"), task(ann)
    ok(link(bob, a, "blocks", b))
    ok(link(bob, b, "blocks", c))
    return a, b, c


def load_privately(server, graph, triples):
    turtle = "PREFIX owl: <http://www.w3.org/2002/07/owl#> PREFIX : <urn:x:> " + triples
    server.client("root").put(
        "/store",
        params={"graph": graph, "visibility": "private"},
        content=turtle,
        headers={"Content-Type": "text/turtle"},
    ).raise_for_status()


def test_a_hidden_link_in_a_chain_leaves_no_path_and_no_proof(server):
    axioms = (
        "mem:blocks rdfs:subPropertyOf <urn:x:before> . <urn:x:before> a owl:TransitiveProperty"
    )
    ok(update(server.client("root"), f"INSERT DATA {{ {axioms} }}"))
    a, b, c = chain(server)
    question = {"s": f"e:{a}", "p": "<urn:x:before>", "o": f"e:{c}"}
    assert b in server.client("bob").get("/explain", params=question).text
    for client in (server.client(), server.client("ann")):
        assert ok(client.get("/explain", params=question))["proof"] is None
        assert select(client, f"SELECT * {{ e:{a} mem:blocks+ ?later }}") == []
        assert b not in client.get("/store", params={"inferred": "true"}).text
    ok(patch(server.client("bob"), b, visibility="public"))
    assert ok(server.client().get("/explain", params=question))["holds"]


def test_a_cycle_through_a_hidden_task_is_not_shown(server):
    a, b, c = chain(server)
    assert b in faults(link(server.client("root"), c, "blocks", a))
    refusal = faults(link(server.client("ann"), c, "blocks", a))
    assert "cannot see" in refusal
    assert not any(id in refusal for id in (a, b, c))


def test_a_refusal_that_visible_data_explains_says_nothing_of_hidden_data(server):
    ann = server.client("ann")
    mine = task(ann)
    a, _, c = chain(server)
    faulty = {"blockers": [c], "priority_enum": "whenever"}
    assert faults(patch(ann, a, **faulty)).replace(a, mine) == faults(patch(ann, mine, **faulty))


def test_a_clash_with_a_hidden_axiom_names_only_its_rule(server):
    ann = server.client("ann")
    first, second = (create(ann, "Topic", name=name) for name in "12")
    load_privately(server, SECRET, "<urn:doxa:memory:parent_topic> a owl:AsymmetricProperty .")
    ok(patch(ann, first, parent_topic=second))
    refusal = patch(ann, second, parent_topic=first)
    assert (refusal.status_code, refusal.json()["clashes"]) == (409, [{"rule": "prp-asyp"}])
    assert "parent_topic" not in refusal.text

    axiom = "mem:parent_topic a owl:IrreflexiveProperty"
    ok(update(server.client("root"), f"INSERT DATA {{ {axiom} }}"))
    [clash] = patch(ann, second, parent_topic=second).json()["clashes"]
    assert (clash["rule"], len(clash["premises"])) == ("prp-irp", 2)


def test_hidden_data_never_refuses_a_belief_nor_counts_as_a_clash(server):
    load_privately(server, "urn:x:kinds", ":Cat owl:disjointWith :Dog . :rex a :Cat, :Dog .")
    ann = server.client("ann")
    ok(update(ann, "INSERT DATA { <urn:x:tom> a <urn:x:Cat>, <urn:x:Dog> }"))
    assert ok(ann.get("/inconsistencies")) == {"count": 0, "clashes": []}
    assert ok(server.client("root").get("/inconsistencies"))["count"] == 1
