import pyoxigraph as ox
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput
from doxa.rdf.terms import literal, text_of
from doxa.settings import Settings
from doxa.sparql import bind, parse_query
from tests.sparql.plain_store import select

STORE = ox.Store()
STORE.update("PREFIX : <urn:> INSERT DATA { :a :p 1, 2 ; :q 2 . :b :p 3 GRAPH :a { :c :p 4 } }")


def bound(text, **values):
    return bind(parse_query(text, Settings(), prefixes={"": "urn:"}), values)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("SELECT ?o { $x :p ?o } ORDER BY ?x ?o", ["1", "2"]),
        ("SELECT DISTINCT?x?o{?x:q?o}", ["urn:a 2"]),
        ("SELECT ?x (COUNT(?x) AS ?n) { ?x :p ?o } GROUP BY ?x", ["urn:a 2"]),
        ("SELECT (COUNT(*) AS ?n) { ?x :none ?o } GROUP BY ?x", []),
        ("SELECT ?x ?n { { SELECT ?x (SUM(?o) AS ?n) { ?x :p ?o } GROUP BY ?x } }", ["urn:a 3"]),
        ("SELECT ?o { ?s :p ?o FILTER NOT EXISTS { ?x :p ?o } }", ["3"]),
        ("SELECT ?o { ?x :q ?o FILTER BOUND(?x) FILTER(bound(?x)) }", ["2"]),
        ("SELECT ?y { BIND(STR(?x) AS ?y) }", ["urn:a"]),
        ("SELECT ?o { ?x :p ?o MINUS { ?x :q ?other } }", []),
        ("SELECT ?o { ?x :p ?o MINUS{?x :q ?o}MINUS{?x :none ?o} }", ["1"]),
        ("SELECT ?o { GRAPH ?x { ?s :p ?o } }", ["4"]),
        ("SELECT ?y { BIND('?x' AS ?y) OPTIONAL { ?xx :none ?x } }", ["?x"]),
    ],
)
def test_a_variable_is_fixed_everywhere(text, rows):
    found = select(bound(text, x="<urn:a>"), STORE)
    assert [" ".join(map(text_of, row.values())) for row in found] == rows


def test_a_fixed_graph_is_mentioned_and_not_ranged_over():
    query = bound("ASK { GRAPH ?g {} }", g="<urn:a>")
    assert query.mentioned_graphs == {"<urn:a>"}
    assert not query.ranges_over_graphs


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("\"'\\u02}#%s\n?x"))
@example('"} ; DROP ALL #')
@example('") } SERVICE <urn:x> {} #')
def test_text_stays_text(text):
    query = bound("SELECT ?x ?y { BIND(?x AS ?y) FILTER(''<=?x) }", x=literal(text))
    assert select(query, STORE) == [{"x": literal(text), "y": literal(text)}]


@pytest.mark.parametrize(
    "value", ["", "?y", "1", "_:b", '"a" } #', '"a" .\n<a:> <a:> "b"', "<a b>", '"\ud800"']
)
def test_a_value_must_be_one_iri_or_literal(value):
    with pytest.raises(BadInput, match=r"\$x"):
        bound("ASK { ?s ?p ?x }", x=value)


@pytest.mark.parametrize("pattern", ["BIND(1 AS ?x)", "VALUES ?x {1}", "VALUES (?a ?x) {(1 2)}"])
def test_a_fixed_variable_cannot_be_set_again(pattern):
    with pytest.raises(BadInput, match="cannot set it"):
        bound(f"ASK {{ {pattern} }}", x="<urn:a>")
