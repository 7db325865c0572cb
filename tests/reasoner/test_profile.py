"""Warnings about what OWL 2 RL does not cover."""

import pytest

from doxa.reasoner.limitations import limitations
from tests.reasoner.support import NAMES, turtle


def warnings(text):
    return limitations(turtle(text), NAMES, lambda *pattern: ())


@pytest.mark.parametrize(
    ("text", "construct"),
    [
        (":C rdfs:subClassOf [ owl:onProperty :p ; owl:minCardinality 1 ] .", "minCardinality"),
        (":C rdfs:subClassOf [ owl:onProperty :p ; owl:cardinality 1 ] .", "cardinality"),
        (":C rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 2 ] .", "maxCardinality"),
        (":C rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality '1' ] .", "maxCardinality"),
        (":C rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :D ] .", "someValuesFrom"),
        (":C rdfs:subClassOf [ owl:unionOf (:D :E) ] .", "unionOf"),
        (":C rdfs:subClassOf [ owl:oneOf (:a :b) ] .", "oneOf"),
        (":C owl:equivalentClass [ owl:unionOf (:D :E) ] .", "unionOf"),
        (":C rdfs:domain [ owl:unionOf (:D :E) ] .", "unionOf"),
        (":C a [ owl:onProperty :p ; owl:someValuesFrom :D ] .", "someValuesFrom"),
        (":C owl:equivalentClass [ owl:onProperty :p ; owl:allValuesFrom :D ] .", "allValuesFrom"),
        ("[ owl:complementOf :D ] rdfs:subClassOf :C .", "complementOf"),
        (":C owl:disjointUnionOf (:D :E) .", "disjointUnionOf"),
        (":C owl:equivalentClass [ owl:onProperty :p ; owl:hasSelf true ] .", "hasSelf"),
        (":C a owl:ReflexiveProperty .", "ReflexiveProperty"),
        (":C rdfs:range [ owl:withRestrictions ([ xsd:minInclusive 0 ]) ] .", "withRestrictions"),
        (":C owl:intersectionOf (:D [ owl:oneOf (:a :b) ]) .", "oneOf"),
        ("owl:Thing rdfs:subClassOf :C .", "Thing"),
        ("[] owl:imports :C .", "imports"),
    ],
)
def test_an_axiom_outside_rl_is_named(text, construct):
    [warning] = warnings(text)
    assert f"owl:{construct} " in warning
    assert warning.endswith(": :C.")


@pytest.mark.parametrize(
    "text",
    [
        "[ owl:onProperty :p ; owl:someValuesFrom :D ] rdfs:subClassOf :C .",
        "[ owl:unionOf (:D :E) ] rdfs:subClassOf :C . :F rdfs:subClassOf :D .",
        "[ owl:oneOf (:a :b) ] rdfs:subClassOf :C .",
        "[ owl:intersectionOf (:D [ owl:onProperty :p ; owl:someValuesFrom :E ]) ]"
        " rdfs:subClassOf :C .",
        ":C rdfs:subClassOf [ owl:onProperty :p ; owl:allValuesFrom :D ] .",
        ":C rdfs:subClassOf [ owl:complementOf [ owl:unionOf (:D :E) ] ] .",
        ":C rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 1 ] .",
        ":C rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality '0'^^xsd:nonNegativeInteger].",
        ":C owl:equivalentClass [ owl:onProperty :p ; owl:hasValue :a ] .",
        ":p rdfs:domain :D . [ owl:unionOf (:D :E) ] rdfs:subClassOf :C . :a :p :b .",
    ],
)
def test_an_axiom_inside_rl_is_not(text):
    assert warnings(text) == []
