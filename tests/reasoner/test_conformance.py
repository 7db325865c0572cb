"""The W3C's tests. The RL tag is about syntax, and does not promise that rules suffice."""

from collections import Counter

import owlrl
import pytest

from tests.outside_data import needs
from tests.reasoner.replay import store_of
from tests.reasoner.support import by_owlrl
from tests.reasoner.w3c import owl_cases, query_cases

pytestmark = [needs("owl2"), needs("sparql11")]

NEW_CLASS = "no rule makes a class expression that the premise lacks"
DIFFERENT = "no rule concludes that two things are different"
RANGE = "no rule reasons from one datatype to another in a range"
ANNOTATION = "no rule copies an annotation to an equivalent class"
TRIVIAL = "it asks for x owl:sameAs x, which Doxa does not store"

FAILURES = {
    "chain2trans1": "no rule concludes that a property is transitive",
    "DisjointClasses-001": NEW_CLASS,
    "DisjointClasses-003": NEW_CLASS,
    "New-Feature-DisjointDataProperties-002": DIFFERENT,
    "New-Feature-DisjointObjectProperties-001": DIFFERENT,
    "New-Feature-DisjointObjectProperties-002": DIFFERENT,
    "New-Feature-ObjectQCR-002": NEW_CLASS,
    "New-Feature-ReflexiveProperty-001": "no rule acts on owl:ReflexiveProperty",
    "owl2-rl-rules-fp-differentFrom": DIFFERENT,
    "owl2-rl-rules-ifp-differentFrom": DIFFERENT,
    "WebOnt-differentFrom-001": DIFFERENT,
    "WebOnt-equivalentClass-008-Direct": ANNOTATION,
    "WebOnt-I4.6-005-Direct": ANNOTATION,
    "WebOnt-I5.26-010": NEW_CLASS,
    "WebOnt-I5.5-005": NEW_CLASS,
    "WebOnt-I5.8-006": RANGE,
    "WebOnt-I5.8-008": RANGE,
    "WebOnt-I5.8-009": RANGE,
    "simple1": NEW_CLASS,
    "sparqldl-13": TRIVIAL,
}
OWL_CASES, QUERY_CASES = list(owl_cases()), query_cases()


def failure(case):
    return FAILURES.get(case.name) if getattr(case, "kind", "entails") == "entails" else None


def marked(cases):
    return [
        pytest.param(
            case,
            id=f"{case.name} {getattr(case, 'kind', '')}".strip(),
            marks=[pytest.mark.xfail(reason=why, raises=AssertionError)] if why else [],
        )
        for case in cases
        for why in [failure(case)]
    ]


def test_every_case_was_found():
    kinds = Counter((case.name.startswith("rdfbased-"), case.kind) for case in OWL_CASES)
    assert (kinds[True, "entails"], kinds[True, "clashes"]) == (66, 21)
    assert (kinds[False, "entails"], kinds[False, "clashes"]) == (29, 11)
    assert (kinds[False, "does not entail"], kinds[False, "does not clash"]) == (6, 75)
    assert len(QUERY_CASES) == 29


@pytest.mark.parametrize("case", marked(OWL_CASES))
def test_owl(new_store, case):
    store = new_store()
    store.insert(case.triples())
    assert case.passes(store.view(), bool(store.clashes()))


@pytest.mark.parametrize("case", marked(QUERY_CASES))
def test_sparql_entailment(new_store, case):
    store = new_store()
    store.insert(case.triples())
    assert case.passes(store.query)


def test_owlrl_passes_no_more_but_by_its_trivial_triples():
    def closed(case):
        return by_owlrl(case.triples(), owlrl.OWLRL_Semantics)

    passed = [case for case in OWL_CASES if failure(case) and case.passes(*closed(case))]
    passed += [c for c in QUERY_CASES if failure(c) and c.passes(store_of(closed(c)[0]).query)]
    assert [failure(case) for case in passed] == [TRIVIAL]
