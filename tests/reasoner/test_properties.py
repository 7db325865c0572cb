"""Random writes, after each of which every view must be the closure of what it may see."""

import re
from collections import defaultdict
from random import Random

import pytest

from doxa.access.audiences import FAMILY, PUBLIC, STAFF, Audience, believed_by, private_to
from doxa.access.graphs import DEFAULT, beliefs_graph, default_graph
from doxa.rdf.vocabulary import OWL, RDF
from doxa.reasoner import incremental
from doxa.reasoner.bulk import close
from doxa.reasoner.rules import is_worth_keeping
from tests.reasoner import ontologies
from tests.reasoner.ontologies import LEVELS, ODD, ON_DERIVED, USUAL, seeds, writes
from tests.reasoner.replay import check_proof
from tests.reasoner.support import by_owlrl, level_by_level, recomputed

ANN, BOB = private_to("ann"), private_to("bob")
GRAPHS = [DEFAULT] * 5 + [
    *map(default_graph, (FAMILY, ANN, BOB, STAFF)),
    *map(beliefs_graph, ("ann", "bob")),
]
VIEWS = [
    PUBLIC,
    FAMILY,
    ANN,
    STAFF,
    believed_by("ann"),
    believed_by("bob"),
    Audience("staff", "ann"),
]


def check_proofs(store, audience):
    view, explainer = store.view(audience), store.explainer(audience)
    visible = {quad for quad in store.quads if store.replica.view(audience).includes(quad[3])}
    for triple in view:
        proof = explainer.proof(triple)
        assert (proof["s"], proof["p"]) == triple[:2]
        check_proof(proof, visible, view, store.rules)
    for clash in store.clashes(audience):
        check_proof(explainer.clash(clash), visible, view, store.rules)


@pytest.fixture
def random(seed, monkeypatch):
    """Every third seed cuts the backward search short, so that delete-and-rederive takes over."""
    if seed % 3 == 2:
        monkeypatch.setattr(incremental, "_PROOF_STEPS", seed % 7)
        monkeypatch.setattr(incremental, "_PROOF_STEPS_PER_TRIPLE", 0)
    return Random(seed)


@pytest.mark.parametrize("seed", seeds(6))
def test_maintenance_equals_a_recompute_and_owlrl(new_store, random):
    store = new_store()
    for number, (added, removed) in enumerate(writes(random, USUAL, [DEFAULT], 13)):
        store.change(added, removed)
        assert store.view() == recomputed(store.asserted())
        if number % 6 == 0:
            closure, clashes = by_owlrl_without_explosion(store.asserted())
            assert about_our_names(store.view()) == about_our_names(closure)
            assert bool(store.clashes()) == clashes
    check_proofs(store, PUBLIC)


def by_owlrl_without_explosion(triples):
    """Doxa reasons as if the owl:Nothing of the data were not the one below every class."""
    empty = "<urn:empty>"
    closure, clashes = by_owlrl({(s, p, o.replace(OWL.Nothing, empty)) for s, p, o in triples})
    clashes |= any(triple[1:] == (RDF.type, empty) for triple in closure)
    return {(s, p, o.replace(empty, OWL.Nothing)) for s, p, o in closure}, clashes


def about_our_names(triples):
    """owlrl lists other datatypes than the standard does, and says more about them."""
    kept = (t for t in triples if t[1] != OWL.equivalentClass or OWL.Nothing not in t)
    return {t for t in filter(is_worth_keeping, kept) if re.search("urn:x:|_:", "".join(t))}


@pytest.mark.parametrize("seed", seeds(6))
def test_each_view_is_the_closure_of_what_it_sees(new_store, random):
    store = new_store()
    for added, removed in writes(random, USUAL + ODD * 2, GRAPHS, 10, whole=False):
        store.change(added, removed)
        for audience in random.sample(VIEWS, 3):
            assert store.view(audience) == recomputed(store.asserted(audience))

    asserted = defaultdict(list)
    for quad in store.replica.index.everything():
        if audience := store.replica.catalog.audience_of(quad[3]):
            asserted[audience].append(quad[:3])
    layers = close(asserted)
    for audience in VIEWS:
        at_once = [triple for layer in audience.lineage for triple in layers.get(layer, ())]
        assert sorted(at_once) == sorted(store.view(audience))
    check_proofs(store, random.choice(VIEWS))


@pytest.mark.parametrize("seed", seeds(4))
def test_both_names_of_schema_org_equal_a_recompute(new_store, random):
    forms = [
        form.replace("~", f"<{scheme}://schema.org/")
        for scheme in ("http", "https")
        for form in [
            *["I a ~Event>", "I ~about> I", "I ~about> ~Event>"] * 3,
            "~Event> rdfs:subClassOf C",
            "C rdfs:subClassOf ~Event>",
            "P rdfs:subPropertyOf ~about>",
            "~about> owl:inverseOf P",
            "~about> a owl:TransitiveProperty",
        ]
    ]
    store = new_store()
    for added, removed in writes(random, forms + ontologies.FACTS, GRAPHS, 12):
        store.change(added, removed)
        for audience in random.sample(VIEWS, 2):
            assert store.view(audience) == recomputed(store.asserted(audience))


@pytest.mark.parametrize("seed", seeds(6))
def test_rules_with_negation_equal_a_stratified_recompute(new_store, random):
    store, forms = new_store(), ontologies.FACTS * 12 + ontologies.DEFINING + ON_DERIVED
    levels = [[ontologies.rule(random, level) for _ in range(2)] for level in range(LEVELS)]
    for number, (added, removed) in enumerate(
        writes(random, [*forms, *ontologies.EQUATING[:2]], GRAPHS, 14)
    ):
        if number % 6 == 0:
            level = random.randrange(LEVELS)
            levels[level][0] = ontologies.rule(random, level)
            store.install({f"r{n}": text for n, text in enumerate(sum(levels, []))})  # noqa: RUF017
        store.change(added, removed)
        for audience in random.sample(VIEWS[::2], 2):
            assert store.view(audience) == level_by_level(store.asserted(audience), levels)
    check_proofs(store, random.choice(VIEWS))
