"""Staleness, with no waiting: a fact that lasts a microsecond is fresh only at its own commit."""

import random

import pytest

from doxa import KnowledgeBase
from tests.features.beliefs.support import write_pack

PIPES = """
@prefix p: <urn:pipes:> .
p:feeds doxa:kind doxa:Exogenous ; doxa:maxAge "PT0.000001S"^^xsd:duration ;
    rdfs:subPropertyOf p:downstream .
p:welded doxa:kind doxa:Exogenous ; doxa:maxAge 3600 ; rdfs:subPropertyOf p:downstream .
p:Leaking doxa:maxAge 0.000001 ; rdfs:subClassOf p:Faulty .
p:downstream a owl:TransitiveProperty ; doxa:kind doxa:Derived .
"""


@pytest.fixture(scope="module")
def pipes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipes")
    with KnowledgeBase(folder / "store") as kb:
        kb.install(write_pack(folder / "pipes", PIPES))
        yield kb


def sense(kb, triples):
    """The store at the moment of the sensing."""
    kb.update(f"INSERT DATA {{ {triples} }}")
    return kb.at(kb.commit)


def leaves(proof):
    below = [leaf for premise in proof.get("premises", ()) for leaf in leaves(premise)]
    return [proof] if "graph" in proof else below


def test_sensing_the_same_value_again_makes_it_fresh(pipes):
    first = sense(pipes, "p:a p:feeds p:b").explain("p:a", "p:feeds", "p:b")
    aged = sense(pipes, "p:x p:note 1").explain("p:a", "p:feeds", "p:b")
    again = sense(pipes, "p:a p:feeds p:b").explain("p:a", "p:feeds", "p:b")
    assert [answer["stale"] for answer in (first, aged, again)] == [False, True, False]
    assert aged["kind"] == "Exogenous"
    assert aged["proof"]["time"] == first["proof"]["time"] < again["proof"]["time"]
    assert again["proof"]["commit"] == pipes.commit
    assert again["proof"]["since"] == first["proof"]["time"]

    sense(pipes, "p:a p:feeds p:z")
    back = sense(pipes, "p:a p:feeds p:b").explain("p:a", "p:feeds", "p:b")["proof"]
    assert back["since"] == back["time"]


def test_a_derived_fact_is_stale_until_it_has_a_fresh_proof(pipes):
    sense(pipes, "p:c p:feeds p:d . p:d p:welded p:e")
    answer = pipes.explain("p:c", "p:downstream", "p:e")
    assert answer["stale"]
    assert [leaf["p"] for leaf in leaves(answer["proof"]) if leaf["stale"]] == ["<urn:pipes:feeds>"]

    sense(pipes, "p:c p:welded p:f . p:f p:welded p:d")
    answer = pipes.explain("p:c", "p:downstream", "p:e")
    assert not answer["stale"]
    assert "<urn:pipes:feeds>" not in {leaf["p"] for leaf in leaves(answer["proof"])}


def test_a_class_may_have_a_max_age(pipes):
    assert not sense(pipes, "p:g a p:Leaking").explain("p:g", "rdf:type", "p:Faulty")["stale"]
    assert pipes.explain("p:g", "rdf:type", "p:Faulty")["stale"]


def test_the_latest_source_vouches_for_a_fact(pipes):
    sense(pipes, "GRAPH p:one { p:h p:feeds p:i }")
    answer = sense(pipes, "GRAPH p:two { p:h p:feeds p:i }").explain("p:h", "p:feeds", "p:i")
    assert (answer["stale"], answer["proof"]["graph"]) == (False, "<urn:pipes:two>")


@pytest.mark.parametrize("seed", range(3))
def test_exactly_what_has_no_fresh_proof_is_listed_as_stale(pipes, seed):
    rng, nodes = random.Random(seed), [f"urn:pipes:{seed}-{n}" for n in range(7)]
    old, welded, new = ({(s, rng.choice(nodes)) for s in rng.sample(nodes, 4)} for _ in range(3))

    def said(predicate, edges):
        return " ".join(f"<{s}> {predicate} <{o}> ." for s, o in edges)

    sense(pipes, f"GRAPH p:old {{ {said('p:feeds', old)} }} {said('p:welded', welded)}")
    now = sense(pipes, said("p:feeds", new))
    listed = now.stale_beliefs()

    def pairs(part):
        return {(t["s"][1:-1], t["o"][1:-1]) for t in listed[part] if t["s"][1:-1] in nodes}

    assert pairs("stale") == old - new
    assert pairs("derived") == paths(old | welded | new) - paths(welded | new) != set()
    for s, o in paths(old | welded | new):
        answer = now.explain(f"<{s}>", "p:downstream", f"<{o}>")
        assert answer["stale"] == ((s, o) in pairs("derived"))


def paths(edges):
    longer = edges | {(a, d) for a, b in edges for c, d in edges if b == c}
    return edges if longer == edges else paths(longer)
