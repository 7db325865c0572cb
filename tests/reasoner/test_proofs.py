"""Proofs where a careless search would find long ones."""

from dataclasses import replace

import pytest

from tests.reasoner.replay import check_proof
from tests.reasoner.support import turtle

CHAIN = ":to a owl:TransitiveProperty ." + "".join(f":n{n} :to :n{n + 1} ." for n in range(160))


def nodes(proof):
    return [proof, *(node for premise in proof.get("premises", ()) for node in nodes(premise))]


def proof_of(store, text):
    return store.explainer().proof(*turtle(text))


@pytest.mark.parametrize("goal", [":a7 :name 'Ann' .", ":a7 owl:sameAs :a9 .", ":b :likes :a7 ."])
def test_a_proof_among_many_equal_names_is_short(new_store, goal):
    equalities = "".join(f":a0 owl:sameAs :a{n} ." for n in range(1, 40))
    store = new_store(f":a3 :name 'Ann' . :b :likes :a3 . {equalities}")
    proof = proof_of(store, goal)
    check_proof(proof, store.quads, ())
    assert len(nodes(proof)) < 10


def test_a_path_longer_than_the_depth_limit_is_proved_whole(new_store):
    store = new_store(CHAIN)
    check_proof(proof_of(store, ":n0 :to :n160 ."), store.quads, ())


@pytest.mark.parametrize("limit", ["max_proof_depth", "max_proof_steps"])
def test_a_proof_says_where_it_was_cut(new_store, limit):
    store = new_store(CHAIN[: CHAIN.index(":n20 :to")])
    store.replica.settings = replace(store.replica.settings, **{limit: 3})
    cut = [node for node in nodes(proof_of(store, ":n0 :to :n20 .")) if "cut" in node]
    assert cut
    assert all(limit.upper() in node["cut"] and "premises" not in node for node in cut)


@pytest.mark.parametrize(
    "forge",
    [
        lambda proof: proof | {"o": "<urn:x:E>"},
        lambda proof: proof | {"rule": "prp-dom"},
        lambda proof: proof | {"premises": proof["premises"][1:]},
        lambda proof: {"s": proof["s"], "p": proof["p"], "o": proof["o"], "graph": "<urn:x:g>"},
    ],
)
def test_the_checker_refuses_a_forged_proof(new_store, forge):
    store = new_store(":C rdfs:subClassOf :D . :a a :C .")
    proof = proof_of(store, ":a a :D .")
    check_proof(proof, store.quads, ())
    with pytest.raises(AssertionError):
        check_proof(forge(proof), store.quads, ())
