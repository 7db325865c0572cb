"""What the gate relies on pySHACL and rdflib to do, or does itself because they do not."""

import pytest
import rdflib

from doxa.shacl.adapter import as_rdflib, from_rdflib, to_rdflib
from doxa.shacl.gate import Gate
from tests.shacl.support import NOW, X, results, turtle, view_of, whole_graph_report


def verdicts(shapes, data):
    """Whether pySHACL, and whether the gate, lets the data through."""
    shapes, data = turtle(f":S sh:targetNode :a ; {shapes} ."), turtle(data)
    plain = not results(whole_graph_report(shapes, data))
    return plain, Gate(shapes, X).check_all(view_of(data), NOW).conforms


def select(where):
    return f'sh:sparql [ sh:select "PREFIX : <urn:x:> SELECT $this {{ {where} }}" ]'


@pytest.mark.parametrize(
    ("shapes", "data"),
    [
        pytest.param(select("$this :n ?n FILTER (?n + 1 > 5)"), ':a :n "9" .', id="filter error"),
        pytest.param(select("$this :n ?n FILTER (?n < 5)"), ':a :n "1" .', id="text as a number"),
        pytest.param(
            select("$this :n ?n FILTER (?n + 1 > 2)"), f":a :n 1.{'0' * 30}1 .", id="rounding"
        ),
        pytest.param(
            "sh:property [ sh:path [ sh:inversePath (:p :q) ] ; sh:maxCount 0 ]",
            ":c :p :b . :b :q :a .",
            id="inverse of a sequence",
        ),
    ],
)
def test_the_gate_refuses_what_pyshacl_lets_through_by_mistake(shapes, data):
    assert verdicts(shapes, data) == (True, False)


def test_pyshacl_ignores_a_misspelt_keyword():
    assert verdicts("sh:property [ sh:path :n ; sh:mincount 1 ]", "") == (True, True)


@pytest.mark.parametrize(("length", "conforms"), [(1, False), (9, True)])
def test_pyshacl_follows_a_recursive_shape_only_a_few_levels(length, conforms):
    shapes = "sh:property [ sh:path :next ; sh:node :S ], [ sh:path :bad ; sh:maxCount 0 ]"
    nodes = [":a", *(f":n{n}" for n in range(length))]
    data = "".join(f"{node} :next :n{n} . " for n, node in enumerate(nodes[:-1]))
    assert verdicts(shapes, f"{data} {nodes[-1]} :bad 1 .") == (conforms, conforms)


def test_the_adapter_keeps_literals_that_rdflib_would_rewrite():
    assert str(rdflib.Literal("01", datatype=rdflib.XSD.integer)) == "1"
    data = turtle(r""":a :n 01, 1.50, 1e0, "1"^^xsd:boolean, "3"^^xsd:byte, "a\"\n"@en-GB, "",
        "2026-01-01T00:00:00Z"^^xsd:dateTime, "x"^^xsd:integer, _:b .""")
    assert [tuple(map(from_rdflib, triple)) for triple in as_rdflib(data)] == list(data)
    with pytest.raises(TypeError, match="read-only"):
        as_rdflib(data).add(tuple(map(to_rdflib, ["<a:s>", "<a:p>", "<a:o>"])))
