"""Batches that are closed by themselves, and then joined to the store along their seam."""

import gc
from random import Random

import pytest

from doxa.access.graphs import DEFAULT
from doxa.reasoner.extension import Extension
from tests.reasoner import ontologies
from tests.reasoner.ontologies import LEVELS, ODD, ON_DERIVED, USUAL, seeds, statement
from tests.reasoner.support import Store, context_in, level_by_level, turtle
from tests.reasoner.test_properties import (
    GRAPHS,
    VIEWS,
    about_our_names,
    by_owlrl_without_explosion,
)

BALLAST = turtle(" ".join(f":ballast{n} :weighs {n} ." for n in range(900)))
"""So that the store is too large to be worth closing again."""


@pytest.fixture
def stores(new_store, tmp_path, monkeypatch):
    """One that extends, and one that maintains."""
    runs, run = [], Extension.run
    monkeypatch.setattr(Extension, "run", lambda self: runs.append(1) or run(self))
    both = Store(context_in(tmp_path, load_batch=100)), new_store()
    for store in both:
        store.insert(BALLAST)
    yield both
    assert runs


def batches(random, forms, graphs, whole):
    quads = []
    for _ in range(36):
        graph = random.choice(graphs)
        quads += [(*triple, graph) for triple in statement(random, forms)]
    if not whole:
        random.shuffle(quads)
    while quads:
        size = random.choice([1, 4, 12, 25])
        yield quads[:size]
        del quads[:size]


@pytest.mark.parametrize("seed", seeds(3))
def test_an_extended_closure_is_that_of_owlrl(stores, seed):
    store = stores[0]
    for batch in batches(Random(seed), USUAL, [DEFAULT], whole=seed % 2):
        store.change(batch)
    closure, clashes = by_owlrl_without_explosion(store.asserted() - set(BALLAST))
    assert about_our_names(store.view() - set(BALLAST)) == about_our_names(closure)
    assert bool(store.clashes()) == clashes


@pytest.mark.parametrize("seed", seeds(8))
def test_extending_equals_maintaining_in_every_layer(stores, seed):
    forms = USUAL + ODD * (seed % 2) + ontologies.FACTS * (seed % 5)
    for batch in batches(Random(seed), forms, GRAPHS, whole=seed % 3):
        for store in stores:
            store.change(batch)
        extended, maintained = (store.replica.index for store in stores)
        assert set(extended.everything()) == set(maintained.everything())
        assert extended.position == maintained.position


@pytest.mark.parametrize("seed", seeds(3))
def test_pack_rules_and_negation_follow_an_extension(stores, seed):
    store, random = stores[0], Random(seed)
    levels = [[ontologies.rule(random, level) for _ in range(2)] for level in range(LEVELS)]
    store.install({f"r{n}": text for n, text in enumerate(sum(levels, []))})  # noqa: RUF017
    forms = ontologies.FACTS * 12 + ontologies.DEFINING + ON_DERIVED + ontologies.EQUATING[:2]
    for batch in batches(random, forms, GRAPHS, whole=True):
        store.change(batch)
        audience = random.choice(VIEWS[::2])
        assert store.view(audience) == level_by_level(store.asserted(audience), levels)


def test_chains_that_meet_are_closed_as_one(stores):
    store = stores[0]
    store.insert(turtle(":next a owl:TransitiveProperty ."))
    for start in (0, 40, 20):
        store.insert(turtle("".join(f":n{n} :next :n{n + 1} ." for n in range(start, start + 20))))
    assert sum(triple[1] == "<urn:x:next>" for triple in store.view()) == 61 * 60 // 2


def test_a_batch_is_freed_without_the_cycle_collector(stores):
    """The collector seldom runs in a child, so each batch of a rebuild would add to the last."""
    members = turtle(" ".join(f":i{n} a :C ." for n in range(500)))
    gc.collect()
    gc.disable()
    try:
        stores[0].insert(members)
        assert gc.collect() < len(members)
    finally:
        gc.enable()
