"""SPARQL constraints: Oxigraph's answers where there are any, and refusals where not."""

import pyoxigraph as ox
import pytest

from doxa.rdf.terms import canonical, literal, to_quads
from doxa.rdf.vocabulary import PREFIXES
from doxa.shacl.gate import Gate
from doxa.shacl.report import CANNOT_JUDGE
from tests.shacl.support import NOW, X, turtle, view_of

DATA = turtle("""
:a :p :b, :c ; :n 1 ; :name "Ada"@en ; :at "2026-03-04T23:00:00Z"^^xsd:dateTime .
:b :p :d ; :n 2.5 ; :name "bo" . :c :p :d ; :n 4 . :d :n 10 ; :q :a .
""")


def judged(query):
    shapes = turtle(f":S sh:targetNode :a ; sh:sparql [ sh:select {literal(query)} ] .")
    return Gate(shapes, X).check_all(view_of(DATA), NOW).violations


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (SUM(?n) AS ?value) { :a :p/:p/:n ?n }",
        "SELECT (SUM(DISTINCT ?n) AS ?value) { :a :p/:p/:n ?n }",
        "SELECT (AVG(?n) AS ?value) { :a :p [ :n ?n ] }",
        "SELECT (MAX(?n) - MIN(?n) AS ?value) { ?x :n ?n }",
        "SELECT (COUNT(*) AS ?value) { ?x :p+ ?y }",
        "SELECT (COUNT(DISTINCT ?y) AS ?value) { ?x :n ?n OPTIONAL { ?x :p ?y } }",
        "SELECT (COALESCE(SUM(?n), 7) AS ?value) { :a :none ?n }",
        "SELECT (GROUP_CONCAT(?t; SEPARATOR='+') AS ?value) { :a :p ?x BIND ('t' AS ?t) }",
        "SELECT ?value { ?x :p ?value } GROUP BY ?value HAVING (COUNT(?x) > 1)",
        "SELECT ?value { ?x :n ?n } GROUP BY (?n > 2 AS ?value)",
        "SELECT ?value { ?value :n ?n } ORDER BY DESC(?n) LIMIT 2 OFFSET 1",
        "SELECT ?value { :a :n ?n { SELECT (SUM(?n) AS ?value) { ?x :n ?n } } }",
        "SELECT ?value { :a :p ?x { SELECT $this ?x { ?x :n ?n } ORDER BY ?n LIMIT 2 }"
        " ?x :n ?value }",
        "SELECT ?value { :a :n ?n { ?value :p :d FILTER (!BOUND(?n)) } }",
        "SELECT ?value { ?value :n ?n OPTIONAL { ?value :p ?y . ?y :n ?m"
        " FILTER (?m > 9 * ?n / 3) } FILTER (BOUND(?m)) }",
        "SELECT ?value { ?value :n ?n OPTIONAL { ?value :q ?x } FILTER (isIRI(?x) && BOUND(?x)) }",
        "SELECT ?value { ?value :n ?n FILTER (?n IN (1.0, 4) || ?n NOT IN (1, 2.5, 4)) }",
        "SELECT ?value { ?value :n ?n BIND (EXISTS { ?value :p ?x FILTER (?n > 2) } AS ?e)"
        " FILTER (?e) }",
        "SELECT ?value { ?x :name ?t"
        " BIND (CONCAT(UCASE(STR(?t)), LANG(?t), SUBSTR(?t, 2)) AS ?value) }",
        "SELECT ?value { ?value :name ?t FILTER REGEX(?t, '^a', 'i') }",
        "SELECT ?value { :a :n ?n BIND (IF(?n = 1, -?n + ABS(-2), 1 / 0) AS ?value) }",
        "SELECT ?value { :a :at ?t BIND (YEAR(?t) AS ?value)"
        " FILTER (xsd:date(?t) < '2026-03-06'^^xsd:date) }",
        "SELECT ?value { :a :at ?t BIND (?t - 'P5D'^^xsd:dayTimeDuration AS ?value) }",
        "SELECT ?value { :a :n ?n BIND (IRI(CONCAT('urn:x:', STR(xsd:integer('5')))) AS ?value) }",
        "PREFIX x: <urn:x:> PREFIX y: <urn:x:> SELECT ?value { x:a y:p? ?value }",
    ],
)
def test_a_query_finds_what_oxigraph_finds(query):
    store = ox.Store()
    store.extend(to_quads((*triple, "") for triple in DATA))
    expected = {str(row["value"]) for row in store.query(query, prefixes={**PREFIXES, **X})}
    violations = judged(query)
    assert expected and {v.value and canonical(v.value) for v in violations} == expected, violations


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (
            ":b :name ?t FILTER (?t > 5)",
            "type xsd:string cannot be compared with a value of type xsd:integer",
        ),
        ("$this :at ?t FILTER (?t < $today)", "xsd:dateTime cannot be compared with"),
        ("$this :n ?n FILTER (?typo > 5)", "?typo has no value"),
        ("$this :n ?n BIND (?n / 0 AS ?x) FILTER (false)", "/ has no result"),
        ("$this :n ?n FILTER isIRI(?n + 'a')", "+ has no result"),
        ("FILTER ('NaN'^^xsd:double > 1)", "cannot be compared"),
        ("FILTER EXISTS { $this :p ?x FILTER (?x > 1) }", "an IRI cannot be compared"),
        ("OPTIONAL { $this :p ?x FILTER (?x > 1) } FILTER (false)", "an IRI cannot be compared"),
    ],
)
def test_an_evaluation_error_is_a_violation(where, cause):
    [violation] = judged(f"SELECT $this {{ {where} }}")
    assert violation.constraint == CANNOT_JUDGE and cause in violation.message


def test_the_clock_is_bound_and_a_message_is_not_filled_in_twice():
    shapes = turtle(""":S sh:targetNode :a ; sh:sparql [ sh:message "{?t} at {$now}, {$today}" ;
        sh:select "SELECT ?t { $this :note ?t }" ] .""")
    report = Gate(shapes, X).check_all(view_of(turtle(r':a :note "\\1 {$this}" .')), NOW)
    assert report.violations[0].message == r"\1 {$this} at 2026-03-04T05:06:07Z, 2026-03-04"


def test_a_quotient_keeps_the_digits_of_its_operands():
    assert judged(f"SELECT $this {{ FILTER (3.{'0' * 60}3 / 3 > 1 && 1 / 3 < 0.34) }}")[0].value
