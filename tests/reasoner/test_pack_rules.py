"""What a pack's rules may say, and how the others are refused."""

import pytest

from doxa.access.audiences import STAFF, private_to
from doxa.access.graphs import default_graph
from doxa.errors import Invalid
from doxa.rdf.vocabulary import PREFIXES
from doxa.settings import Settings
from doxa.sparql import parse_query
from tests.reasoner.replay import store_of
from tests.reasoner.support import declared, turtle

LEAF = "CONSTRUCT { ?n :isLeaf true } WHERE { ?n a :Node FILTER NOT EXISTS { ?n :next ?m } }"


def derived(store, predicate=":out"):
    rows = store.query(f"PREFIX : <urn:x:> SELECT ?s ?o {{ ?s {predicate} ?o }}")
    return {" ".join(term.value.removeprefix("urn:x:") for term in row) for row in rows}


@pytest.mark.parametrize("order", ["rule first", "data first"])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("?s :n ?o FILTER(?o > 1 && ?o < 3)", {"b 2.5"}),
        ("?s :n ?n BIND(?n * 2 AS ?o) FILTER(?o < 6)", {"a 2", "b 5"}),
        ("?s :n ?n BIND(6 / (?n - 1) AS ?o)", {"b 4", "c 3"}),
        ("?s :name ?n BIND(CONCAT(UCASE(?n), '!') AS ?o)", {"a ANN!"}),
        ("?s :name ?o FILTER(REGEX(?o, '^a', 'i') || ?o > 1)", {"a Ann"}),
        ("?s :born ?d BIND(YEAR(?d) AS ?o)", {"a 1990"}),
        ("?s :born ?o FILTER(?o < '2000-01-01'^^xsd:date)", {"a 1990-05-01"}),
        ("?s :n ?o FILTER(?o IN (1, 3))", {"a 1", "c 3"}),
        ("?s :next/:next ?o", {"a c"}),
        ("?s ^:next ?o VALUES ?o { :a :c }", {"b a"}),
        ("{ ?s :name ?o } UNION { ?s :n 3 ; :n ?o }", {"a Ann", "c 3"}),
        ("?s :n ?o FILTER EXISTS { ?s :next [ :next [] ] }", {"a 1"}),
        ("?s :n ?o FILTER NOT EXISTS { ?t :n ?m FILTER(?m > ?o) }", {"c 3"}),
        ("?s :n ?o FILTER(!EXISTS { ?s :next ?t })", {"c 3"}),
        (":a ?s ?o FILTER(isIRI(?o) && ?s != :out)", {"next b"}),
    ],
)
def test_a_rule_means_what_its_query_means(new_store, where, expected, order):
    data = """:a :n 1 ; :name "Ann" ; :next :b ; :born "1990-05-01"^^xsd:date .
        :b :n 2.5 ; :next :c . :c :n 3 ."""
    store = new_store(data if order == "data first" else "")
    store.install({"rule": f"CONSTRUCT {{ ?s :out ?o }} WHERE {{ {where} }}"})
    store.insert(turtle(data))
    assert derived(store) == expected

    store.delete(turtle(data))
    assert derived(store) == set()


MIXED = """
    :a :v 1, 0, 3, -2.5, 3e0, "0.1"^^xsd:float, "7", "x"^^xsd:integer, true, :b, [], "Ann"@en,
        "2024-01-01Z"^^xsd:date, "2024-03-01T10:00:00Z"^^xsd:dateTime, "PT2H"^^xsd:dayTimeDuration .
"""


@pytest.mark.parametrize(
    "rest",
    [
        *(
            f"BIND({expression} AS ?o)"
            for expression in [
                "?v",
                "?v + 1",
                "?v * 2",
                "10 - ?v - -1",
                "?v / 3",
                "?v * (2 + ?v)",
                "xsd:integer(?v)",
                "IF(!isBlank(?v), DATATYPE(?v), CONCAT())",
                "REPLACE(?v, 'a', '\"', 'i')",
                "CONCAT(?v, '\t')",
                "SUBSTR(?v, 2, 1)",
                "?v + 'P1M'^^xsd:duration",
            ]
        ),
        *(
            f"FILTER({expression}) BIND(?v AS ?o)"
            for expression in [
                "?v > 1",
                "?v IN (1.0, 3) || ?v IN ()",
                "?v NOT IN (3)",
                "?v > 'PT1H'^^xsd:dayTimeDuration",
                "?v = '2024-01-01Z'^^xsd:date",
                r"REGEX(?v, '^\\p{Lu}')",
                "false",
            ]
        ),
        "VALUES (?v ?o) { (-2.5 -0.5) }",
        "BIND(1 / ?v AS ?r) BIND(COALESCE(?r, ?v) AS ?o)",
        "BIND(1 / ?v AS ?r) FILTER(!BOUND(?r)) BIND(?v AS ?o)",
        "BIND(?v AS ?o) FILTER NOT EXISTS { ?s :v ?w FILTER(false) }",
    ],
)
def test_an_expression_has_the_value_that_it_has_in_a_query(new_store, rest):
    store, text = new_store(MIXED), f"CONSTRUCT {{ ?s :out ?o }} WHERE {{ ?s :v ?v {rest} }}"
    store.install({"rule": text})
    found = {triple for triple in store.view() if triple[1] == "<urn:x:out>"}
    query = parse_query(declared(text), Settings(), prefixes=PREFIXES)
    assert found == {tuple(map(str, t)) for t in query.run(store_of(store.asserted()), [""], [])}
    assert found or rest.startswith("FILTER(false)")


def test_owl_feeds_a_rule_and_follows_from_it(new_store):
    store = new_store("""
        :Job rdfs:subClassOf :Node . :starts rdfs:subPropertyOf :next .
        [ owl:onProperty :isLeaf ; owl:hasValue true ] rdfs:subClassOf :End .
        :isLeaf rdfs:domain :Node . :a a :Job ; :starts :b . :b a :Job .""")
    store.install({"leaf": LEAF})
    assert store.entails(":b a :End .")
    assert not store.entails(":a a :End .")

    store.install({})
    assert not store.entails(":b a :End .")


@pytest.mark.parametrize(
    "axiom",
    [
        ":isLeaf a owl:FunctionalProperty .",
        ":isLeaf rdfs:subPropertyOf :flag . :flag a owl:FunctionalProperty .",
        ":Node rdfs:subClassOf [ owl:onProperty :isLeaf ; owl:maxCardinality 1 ] .",
    ],
)
def test_absence_may_give_a_literal_to_a_property_with_one_value(new_store, axiom):
    store = new_store(f"{axiom} :a a :Node .")
    store.install({"leaf": LEAF})
    assert store.entails(":a :isLeaf true .")
    assert not store.clashes()

    store.insert(turtle(":a :isLeaf false ."))
    assert {clash.rule for clash in store.clashes()} == {"dt-diff"}


@pytest.mark.parametrize(
    ("said", "sought"), [("?n :is :idle", "?n :is :free"), (":idle :has ?n", ":free :has ?n")]
)
def test_nothing_is_absent_that_follows_under_another_name(new_store, said, sought):
    store = new_store(":a a :Node .")
    rule = "CONSTRUCT {{ {} }} WHERE {{ ?n a :Node FILTER NOT EXISTS {{ {} }} }}".format
    store.install({"busy": rule("?n a :Busy", sought), "idle": rule(said, "?n :next ?m")})
    assert store.entails(":a a :Busy .")

    store.insert(turtle(":idle owl:sameAs :free ."))
    assert not store.entails(":a a :Busy .")

    store.delete(turtle(":idle owl:sameAs :free ."))
    assert store.entails(":a a :Busy .")


def test_what_is_absent_depends_on_the_reader(new_store):
    ann, bob = private_to("ann"), private_to("bob")
    store = new_store(":a a :Node .")
    store.install({"leaf": LEAF})
    store.insert(turtle(":a :next :b ."), default_graph(ann))
    seen = [store.entails(":a :isLeaf true .", audience) for audience in (ann, bob, STAFF)]
    assert seen == [False, True, False]


@pytest.mark.parametrize(
    ("text", "code", "reason"),
    [
        ("CONSTRUCT { ?a :p ?b } WHERE { ?a :q ?c }", "unsafe-rule", "?b"),
        ("CONSTRUCT { ?a :p ?b } { ?a a :C FILTER NOT EXISTS { ?a :q ?b } }", "unsafe-rule", "?b"),
        ("CONSTRUCT { ?a :p ?b } { { ?a :q ?b } UNION { ?a a :C } }", "unsafe-rule", "?b"),
        ("CONSTRUCT { ?a :p [] } { ?a a :C }", "unsafe-rule", "blank node"),
        ("CONSTRUCT { ?a :p ?t } { ?a a :C BIND(NOW() AS ?t) }", "unsafe-rule", "NOW()"),
        ("CONSTRUCT { ?a a :Old } { ?a :due ?t FILTER(?t < $today) }", "unsafe-rule", "clock"),
        ("CONSTRUCT { ?a a :D } { ?a a :C FILTER(RAND() < 0.5) }", "unsafe-rule", "RAND()"),
        ("CONSTRUCT { ?a a :D } { ?a :n ?n FILTER(:f(?n)) }", "unsafe-rule", "urn:x:f"),
        ("CONSTRUCT { ?a :p ?b } { ?a :q+ ?b }", "unsafe-rule", "transitive"),
        ("CONSTRUCT { ?a :p ?b } { ?a a :C OPTIONAL { ?a :q ?b } }", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?b } { ?a :q ?b MINUS { ?a a :C } }", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?b } { GRAPH ?g { ?a :q ?b } }", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?b } { SERVICE :s { ?a :q ?b } }", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?b } { ?a :q ?b } LIMIT 1", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?b } { { SELECT ?a { ?a :q ?b } } }", "unsafe-rule", "may"),
        ("CONSTRUCT { ?a :p ?m } { BIND(?n + 1 AS ?m) ?a :q ?n }", "unsafe-rule", "?n in a"),
        ("CONSTRUCT { ?a :p ?n } { ?a :q ?n { FILTER(?n > 1) } }", "unsafe-rule", "?n in a"),
        ("CONSTRUCT { ?a :p ?n } { ?a :q ?n FILTER(COUNT(?n) > 1) }", "unsafe-rule", "aggregate"),
        ("CONSTRUCT { ?a :p ?n } { ?a :q ?n FILTER(xsd:integer()) }", "unsafe-rule", "arguments"),
        ("CONSTRUCT { ?a <p> ?b } { ?a :q ?b }", "bad-rule", "IRI"),
        ("SELECT * { ?a :q ?b }", "unsafe-rule", "CONSTRUCT"),
        ("CONSTRUCT { ?a :p ?b } { ?a nope:q ?b }", "bad-rule", "nope"),
        ("CONSTRUCT { ?a :p ?b } { ?a :q ", "bad-rule", "SPARQL"),
    ],
)
def test_an_unsafe_rule_is_refused_by_name(new_store, text, code, reason):
    with pytest.raises(Invalid, match="x/culprit") as refusal:
        new_store().install({"leaf": LEAF, "culprit": text})
    assert refusal.value.code == code
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    ("axioms", "other"),
    [
        ("", "CONSTRUCT { ?n :next ?n } WHERE { ?n :isLeaf true }"),
        ("", "CONSTRUCT { ?n :next :a } WHERE { ?n a :Node FILTER NOT EXISTS { ?n :isLeaf ?v } }"),
        ("", "CONSTRUCT { ?n owl:sameAs :end } WHERE { ?n :isLeaf true }"),
        (":isLeaf rdfs:subPropertyOf :next .", None),
        (":isLeaf owl:sameAs :next .", None),
        (":isLeaf a owl:InverseFunctionalProperty .", None),
        (":isLeaf rdfs:domain [ owl:onProperty :next ; owl:hasValue :a ] .", None),
    ],
)
def test_a_loop_through_negation_is_refused_by_name(new_store, axioms, other):
    store = new_store(axioms)
    store.install({"leaf": LEAF} | ({"other": other} if other else {}))
    with pytest.raises(Invalid, match="x/leaf") as refusal:
        store.view()
    assert refusal.value.code == "unstratifiable-rule"


def test_a_second_name_for_what_a_rule_concludes_about_closes_no_loop(new_store):
    store = new_store(":a a :Room . :lobby owl:sameAs :hall .")
    free = "CONSTRUCT { ?x a :Free } WHERE { ?x a :Room FILTER NOT EXISTS { ?x a :Taken } }"
    store.install({"free": free, "lobby": "CONSTRUCT { :lobby a :Lit } WHERE { ?x a :Room }"})
    assert store.entails(":a a :Free . :hall a :Lit .")
