"""Queries over HTTP: formats, datasets, refusals and large results."""

from xml.etree import ElementTree

import pyoxigraph as ox
import pytest

from tests.features.graphs.support import (
    PREFIX,
    query,
    refusal,
    temporary_files,
    update,
    upload,
    values,
)
from tests.features.graphs.w3c import quads_in
from tests.servers import select
from tests.sparql.conftest import endpoint  # noqa: F401

JSON, XML = "application/sparql-results+json", "application/sparql-results+xml"
BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@pytest.fixture
def data(ann):
    update(
        ann,
        """INSERT DATA {
            :Cat rdfs:subClassOf :Animal .
            GRAPH :one { :tom a :Cat . :r :amount 7 }
            GRAPH :two { :kit a :Cat . :r :amount 7 }
        }""",
    ).raise_for_status()
    return ann


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", JSON),
        ("", JSON),
        (XML, XML),
        ("application/json", "application/json"),
        ("text/tab-separated-values", "text/tab-separated-values"),
        (f"{JSON};q=0.5, {XML}", XML),
        (f"{JSON};q=0, */*", XML),
        (f"{JSON}; charset=utf-8", JSON),
        (JSON.upper(), JSON),
        ("text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2", JSON),  # Java's default
        (BROWSER, "application/xml"),
    ],
)
def test_rows_come_in_the_format_asked_for(protocol_server, accept, expected):
    response = query(protocol_server.client(), 'SELECT ("é" AS ?x) {}', accept)
    assert response.headers["content-type"].partition(";")[0] == expected
    format = ox.QueryResultsFormat.from_media_type(expected)
    assert [row["x"].value for row in ox.parse_query_results(response.content, format)] == ["é"]
    assert "Accept" in response.headers["vary"]


@pytest.mark.parametrize(
    "accept",
    ["text/turtle", "application/n-triples", "application/ld+json", "application/rdf+xml"],
)
def test_triples_come_in_the_format_asked_for(protocol_server, accept):
    response = query(protocol_server.client(), 'CONSTRUCT { :a :b "é" } {}', accept)
    assert response.headers["content-type"].startswith(accept)
    assert quads_in(response.content, accept) == [("<urn:x:a>", "<urn:x:b>", '"é"', "")]


@pytest.mark.parametrize(
    "text",
    [
        "CONSTRUCT { :a <http://example.org/p/> 1 } {}",
        "CONSTRUCT { :a :b <<( :a :b :c )>> } {}",
        r'CONSTRUCT { :a :b "\b" } {}',
        r'SELECT ("\b" AS ?x) {}',
    ],
)
def test_what_xml_cannot_hold_is_refused(protocol_server, text):
    response = query(protocol_server.client(), text, "application/xml")
    assert refusal(response) == (406, "not-acceptable")


def test_xml_keeps_a_carriage_return(protocol_server):
    response = query(protocol_server.client(), r'SELECT ("a\r\nb" AS ?x) {}', XML)
    assert "".join(ElementTree.fromstring(response.content).itertext()) == "a\r\nb"


def test_a_format_that_does_not_fit_is_refused_with_those_that_do(ann):
    response = query(ann, "SELECT * {}", "text/turtle")
    assert refusal(response) == (406, "not-acceptable")
    assert JSON in response.json()["detail"]


def test_the_default_graph_has_inferences_unless_they_are_turned_off(data):
    assert values(data, "?x a :Animal") == ["urn:x:kit", "urn:x:tom"]
    assert values(data, "?x a :Animal", infer="false") == []
    assert values(data, ":r :amount ?x", infer="false") == ["7"]
    assert values(data, "GRAPH ?g { ?x a :Animal }") == []


def test_a_dataset_is_merged_as_a_set(data):
    both = {"default-graph-uri": ["urn:x:one", "urn:x:two"]}
    assert values(data, ":r :amount ?x", **both) == ["7"]
    text = f"{PREFIX}SELECT (SUM(?n) AS ?x) FROM :one FROM :two {{ :r :amount ?n }}"
    assert select(data, text) == [{"x": "7"}]


def test_the_protocols_dataset_wins_over_the_querys(data):
    text = f"{PREFIX}SELECT ?x FROM :one {{ ?x a :Cat }}"
    assert select(data, text) == [{"x": "urn:x:tom"}]
    assert select(data, text, **{"default-graph-uri": "urn:x:two"}) == [{"x": "urn:x:kit"}]
    assert values(data, "GRAPH ?x { ?s ?p ?o }", **{"named-graph-uri": "urn:x:no"}) == []


@pytest.mark.parametrize("path", ["/sparql?query=ASK%7B%7D&at=1", "/store?%61t=1"])
def test_a_read_may_be_of_the_past(ann, path):
    assert ann.get(path).headers["doxa-commit"] == "1"


def test_a_bare_get_describes_the_service(data):
    response = data.get("/sparql")
    found = {quad[2] for quad in quads_in(response.content, "text/turtle")}
    assert {f"<{response.url}>", "<urn:x:one>", "<urn:x:two>"} <= found


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"query": "SELECT * { ?s ?p }"}, "syntax-error"),
        ({"query": ""}, "syntax-error"),
        ({"query": "CLEAR ALL"}, "syntax-error"),
        ({"update": "CLEAR ALL"}, "update-by-get"),
        ({"query": ["ASK {}", "ASK {}"]}, "several-operations"),
        ({"query": "ASK {}", "infer": "maybe"}, "bad-parameter"),
        ({"query": "ASK {}", "default-graph-uri": "no iri"}, "bad-iri"),
        ({"query": "SELECT (<urn:x:f>(1) AS ?x) {}"}, "query-failed"),
    ],
)
def test_bad_requests_get_400(protocol_server, fields, code):
    assert refusal(protocol_server.client("ann").get("/sparql", params=fields)) == (400, code)


def test_service_and_load_open_no_connection(ann, endpoint):  # noqa: F811
    service = f"{{ SERVICE SILENT <{endpoint.url}> {{ ?s ?p ?o }} }}"
    assert refusal(query(ann, f"ASK {service}")) == (400, "service-refused")
    assert refusal(update(ann, f"INSERT {{ :a :b :c }} WHERE {service}"))[1] == "service-refused"
    assert refusal(update(ann, f"LOAD <{endpoint.url}>")) == (400, "load-refused")
    assert query(ann, f"ASK FROM <{endpoint.url}> {{ ?s ?p ?o }}").json()["boolean"] is False
    assert endpoint.connections == 0


def test_a_wrong_method_is_told_the_right_ones(ann):
    allowed = {path: ann.patch(path).headers["allow"] for path in ("/sparql", "/store", "/health")}
    assert allowed == {
        "/sparql": "GET, HEAD, POST",
        "/store": "DELETE, GET, HEAD, POST, PUT",
        "/health": "GET, HEAD",
    }
    assert ann.head("/health").status_code == 200


def test_a_query_saved_on_windows_runs(ann):
    text = "\ufeff# comment\r\nSELECT (1 AS ?x)\r\n{}\r\n"
    headers = {"Content-Type": "application/sparql-query; charset=UTF-8", "Accept": "text/csv"}
    assert ann.post("/sparql", content=text, headers=headers).text == "x\r\n1\r\n"


def test_a_large_result_arrives_whole_with_its_length(server, ann):
    upload(ann, "POST", f":a :n {', '.join(map(str, range(200)))} .", default="")
    response = query(ann, "SELECT * { :a :n ?x, ?y }")
    assert int(response.headers["content-length"]) == len(response.content) > 2**22
    assert len(response.json()["results"]["bindings"]) == 40_000
    assert temporary_files(server) == []


@pytest.mark.parametrize("title", ['"} ; DROP ALL #', "<script>", "=1+1"])
def test_text_stays_text(data, title):
    upload(data, "POST", f":note :title {ox.Literal(title)} .", default="").raise_for_status()
    update(data, "INSERT { :copy :title ?t } WHERE { :note :title ?t }").raise_for_status()
    assert values(data, ":copy :title ?x") == [title]
    assert values(data, ":r :amount ?x") == ["7"]
    text = "SELECT ?x { :copy :title ?x }"
    assert "<script>" not in query(data, text, BROWSER).text
    cell = query(data, text, "text/csv; profile=spreadsheet").text.splitlines()[1]
    assert cell == '"{}"'.format(title.replace('"', '""').replace("=", "'="))
    assert query(data, text, "text/csv").text.startswith("x\r\n")
