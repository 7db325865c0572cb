"""Where literals or anonymous properties would need triples that RDF cannot hold."""

import pytest

from tests.reasoner.support import turtle

KEY = ":C owl:hasKey (:p :q) . :a a :C . :b a :C ."
AT_MOST = ":a a [ owl:onProperty :p ; owl:maxQualifiedCardinality {} ; owl:onDataRange {} ] ."
INVERSE = "[ owl:inverseOf :p ]"

ENTAILMENTS = {
    "key spelt twice": (f"{KEY} :a :p 1 ; :q 2.0 . :b :p 1.0 ; :q 2 .", ":a owl:sameAs :b ."),
    "key half respelt": (f"{KEY} :a :p 1 ; :q 'x' . :b :p 1.0 ; :q 'x' .", ":b owl:sameAs :a ."),
    "inverse-functional number": (
        ":p a owl:InverseFunctionalProperty . :a :p 7 . :b :p 7.0 .",
        ":a owl:sameAs :b .",
    ),
    "value spelt twice": (":C owl:hasValue 1 ; owl:onProperty :p . :a :p 1.0 .", ":a a :C ."),
    "token as a string": (
        ":C owl:hasValue 'x' ; owl:onProperty :p . :a :p 'x'^^xsd:token .",
        ":a a :C .",
    ),
    "some values of a datatype": (
        ":C owl:someValuesFrom xsd:byte ; owl:onProperty :p . :a :p 5 .",
        ":a a :C .",
    ),
    "inverse in a chain": (
        f":sibling owl:propertyChainAxiom (:p {INVERSE}) . :a :p :m . :b :p :m .",
        ":a :sibling :b .",
    ),
    "inverse as a superproperty": (f":q rdfs:subPropertyOf {INVERSE} . :a :q :b .", ":b :p :a ."),
    "inverse in a restriction": (
        f":C owl:onProperty {INVERSE} ; owl:someValuesFrom :D . :a :p :b ; a :D .",
        ":b a :C .",
    ),
    "inverse with a domain": ("[ owl:inverseOf :p ; rdfs:domain :C ] . :a :p :b .", ":b a :C ."),
    "blank superproperty in a chain": (
        ":p rdfs:subPropertyOf _:s . :r owl:propertyChainAxiom (_:s :q) . :a :p :b . :b :q :c .",
        ":a :r :c .",
    ),
    "chain below a blank property": (
        "[ owl:propertyChainAxiom (:p :q) ] rdfs:subPropertyOf :r . :a :p :b . :b :q :c .",
        ":a :r :c .",
    ),
    "blank equivalent with a domain": (
        ":p owl:equivalentProperty [ rdfs:domain :C ] . :a :p :b .",
        ":a a :C .",
    ),
    "key on everything": ("owl:Thing owl:hasKey (:p) . :a :p 1 . :b :p 1 .", ":a owl:sameAs :b ."),
}

NON_ENTAILMENTS = {
    "siblings below a blank property": (
        ":p rdfs:subPropertyOf _:s . :q rdfs:subPropertyOf _:s . :a :p :b .",
        ":a :q :b .",
    ),
    "half a key": (f"{KEY} :a :p 1 ; :q 2 . :b :p 1.0 ; :q 3 .", ":a owl:sameAs :b ."),
    "a double is no integer": (f"{KEY} :a :p 1 ; :q 2 . :b :p 1e0 ; :q 2 .", ":a owl:sameAs :b ."),
    "too large for a byte": (
        ":C owl:someValuesFrom xsd:byte ; owl:onProperty :p . :a :p 500 .",
        ":a a :C .",
    ),
    "ill-formed member": (
        ":C owl:someValuesFrom xsd:integer ; owl:onProperty :p . :a :p 'x'^^xsd:integer .",
        ":a a :C .",
    ),
}

CLASHES = [
    (":p a owl:FunctionalProperty . :a :p 1, 2 .", "dt-diff"),
    (":p a owl:FunctionalProperty . :a :p 1, 1.0 .", None),
    (":p rdfs:range xsd:integer . :a :p 'five' .", "dt-not-type"),
    (":p rdfs:range xsd:integer . :a :p 'five'^^xsd:integer .", "dt-not-type"),
    (":p rdfs:range xsd:decimal . :a :p '1.5'^^xsd:integer .", "dt-not-type"),
    (":p rdfs:range xsd:integer . :a :p 5.0 .", None),
    (":p rdfs:range xsd:dateTime . :a :p '2020-01-01'^^xsd:dateTime .", "dt-not-type"),
    (":p rdfs:range xsd:dateTime . :a :p '12020-01-01T00:00:00Z'^^xsd:dateTime .", None),
    (":p rdfs:range xsd:dateTimeStamp . :a :p '2020-01-01T00:00:00Z'^^xsd:dateTimeStamp .", None),
    (":p rdfs:range xsd:string . :a :p 'x'^^:unknown .", None),
    (":p rdfs:range rdfs:Literal . :a :p 'five'^^xsd:integer .", None),
    (AT_MOST.format(0, "xsd:integer") + ":a :p 1 .", "cls-maxqc1"),
    (AT_MOST.format(0, "xsd:integer") + ":a :p 'one' .", None),
    (AT_MOST.format(1, "xsd:integer") + ":a :p 1, 2 .", "dt-diff"),
    (AT_MOST.format(1, "xsd:integer") + ":a :p 1, 1.0, 'two' .", None),
    ("[] a owl:AllDisjointProperties ; owl:members (:p :q) . :a :p 1 ; :q 1.0 .", "prp-adp"),
    (f":q owl:propertyDisjointWith {INVERSE} . :a :q :b . :b :p :a .", "prp-pdw"),
    (
        ":a :p -1 ; a [ owl:onProperty :p ;"
        " owl:allValuesFrom [ owl:intersectionOf (xsd:byte xsd:positiveInteger) ] ] .",
        "dt-not-type",
    ),
]


@pytest.fixture(params=["at once", "one triple at a time"])
def closed(request, new_store):
    def close(text):
        if request.param == "at once":
            return new_store(text)
        store = new_store()
        for triple in turtle(text):
            store.insert([triple])
        return store

    return close


@pytest.mark.parametrize(("premise", "conclusion"), ENTAILMENTS.values(), ids=ENTAILMENTS)
def test_follows(closed, premise, conclusion):
    assert closed(premise).entails(conclusion)


@pytest.mark.parametrize(("premise", "conclusion"), NON_ENTAILMENTS.values(), ids=NON_ENTAILMENTS)
def test_does_not_follow(closed, premise, conclusion):
    assert not closed(premise).entails(conclusion)


@pytest.mark.parametrize(("premise", "rule"), CLASHES)
def test_clashes_between_values(closed, premise, rule):
    assert {clash.rule for clash in closed(premise).clashes()} == ({rule} if rule else set())


def test_a_long_list_whose_members_all_have_second_names(new_store):
    members = " ".join(f":m{n}" for n in range(40))
    store = new_store(f":C owl:oneOf ({members}) . [] a owl:AllDifferent; owl:members ({members}).")
    store.insert(turtle("".join(f":m{n} owl:sameAs :alias{n} ." for n in range(40))))
    assert store.entails("".join(f":alias{n} a :C ." for n in range(40)))
    assert not store.clashes()

    store.delete(turtle(":m7 owl:sameAs :alias7 ."))
    assert store.entails(":m7 a :C .")
    assert not store.entails(":alias7 a :C .")

    store.insert(turtle(":alias1 owl:sameAs :m2 ."))
    assert "eq-diff2" in {clash.rule for clash in store.clashes()}
