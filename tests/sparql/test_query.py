import pickle

import pytest

from doxa.errors import BadInput
from doxa.rdf.vocabulary import RDF
from doxa.settings import Settings
from doxa.sparql import parse_query


def parse(text):
    return parse_query(text, Settings(), prefixes={"e": "urn:e:"}, base="urn:base/")


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("select*{}", "select"),
        ("# SELECT\nPREFIX select: <urn:a#> ASK {}", "ask"),
        ("\ufeffBASE <urn:a>\r\nCONSTRUCT WHERE {}", "construct"),
        ("VERSION '1.2' PREFIXa:<urn:>DESCRIBEa:b", "describe"),
    ],
)
def test_the_form_is_found(text, form):
    assert parse(text).form == form


def test_the_dataset_is_resolved_and_has_no_repeats():
    query = parse("PREFIX : <x/> SELECT*FROM:a FROM e:b FROM <urn:e:b> FROMNAMED<c>{}")
    assert query.default_graphs == ("<urn:base/x/a>", "<urn:e:b>")
    assert query.named_graphs == ("<urn:base/c>",)


def test_graphs_are_found_but_not_in_text():
    query = parse("ASK { GRAPH e:a { ?from ?graph 'GRAPH <urn:b> FROM <urn:c>' } GRAPHe:d{} }")
    assert query.mentioned_graphs == {"<urn:e:a>", "<urn:e:d>"}
    assert not query.default_graphs
    assert not query.ranges_over_graphs


@pytest.mark.parametrize("pattern", ["GRAPH ?g {}", "?s ?p 1graph$g{}", "GRAPH # c\n ?g {}"])
def test_a_graph_variable_is_noticed(pattern):
    assert parse(f"ASK {{ {pattern} }}").ranges_over_graphs


def test_iris_are_those_of_patterns():
    query = parse("PREFIX b: <urn:b:> ASK { GRAPH e:g { ?s a b:C ; e:p/<q> 1 } FILTER e:f(?s) }")
    assert query.iris() == {RDF.type, "<urn:b:C>", "<urn:e:p>", "<urn:base/q>"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "begins with SELECT"),
        ("INSERT DATA {}", "as an update"),
        ("ASK FROM nope:a {}", "nope: is not declared"),
        ("ASK { ?s ?p '\ud800' }", "Unicode"),
    ],
    ids=range(4),
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(BadInput, match=words):
        parse(text)


def test_a_query_crosses_to_another_process():
    query = parse("ASK FROM e:a {}")
    assert pickle.loads(pickle.dumps(query)) == query
