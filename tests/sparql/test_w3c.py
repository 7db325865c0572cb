"""The W3C SPARQL 1.1 suite: every syntax test, and updates against pyoxigraph's own."""

from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pyoxigraph as ox
import pytest

from doxa.errors import BadInput
from doxa.rdf.graph import Graph, members, objects, value
from doxa.rdf.terms import from_quad, text_of
from doxa.rdf.vocabulary import RDF, RDFS, Namespace
from doxa.settings import Settings
from doxa.sparql import parse_query, parse_update
from doxa.sparql.syntax import check_query
from tests.outside_data import DATA, needs
from tests.sparql.plain_store import apply, contents

pytestmark = needs("sparql11")

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
QT = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
MANIFESTS = Graph(
    from_quad(quad)[:3]
    for path in sorted(DATA.glob("sparql11/*/manifest.ttl"))
    for quad in ox.parse(path=path, base_iri=path.absolute().as_uri(), rename_blank_nodes=True)
)


def actions(*kinds):
    return [
        pytest.param(value(MANIFESTS, test, MF.action), id=text_of(test).split("sparql11/")[-1])
        for entries in objects(MANIFESTS, None, MF.entries)
        for test in members(MANIFESTS, entries)
        if value(MANIFESTS, test, RDF.type) in kinds
    ]


def read(term):
    return Path(url2pathname(urlparse(text_of(term)).path)).read_text(encoding="utf-8")


def verdict(file):
    """The code of the refusal that a file gets, if any. Nothing is run."""
    text, base = read(file), text_of(file)
    try:
        if base.endswith(".ru"):
            parse_update(text, Settings(), prefixes={}, base=base)
        else:
            check_query(parse_query(text, Settings(), prefixes={}, base=base).text, {}, base)
    except BadInput as refusal:
        return refusal.code
    except SyntaxError:
        return "syntax-error"
    return None


def expected_verdict(file):
    lines = [line.split() for line in read(file).splitlines()]
    if any("SERVICE" in line and not line[0].startswith("#") for line in lines):
        return "service-refused"
    if any(line[:1] == ["LOAD"] and line[1] != "SILENT" for line in lines):
        return "load-refused"
    return None


@pytest.mark.parametrize("file", actions(MF.PositiveSyntaxTest11, MF.PositiveUpdateSyntaxTest11))
def test_good_syntax_is_accepted_unless_it_reaches_out(file):
    assert verdict(file) == expected_verdict(file)


@pytest.mark.parametrize("file", actions(MF.NegativeSyntaxTest11, MF.NegativeUpdateSyntaxTest11))
def test_bad_syntax_is_refused(file):
    assert verdict(file) == "syntax-error"


@pytest.mark.parametrize("action", actions(MF.QueryEvaluationTest))
def test_evaluated_queries_are_accepted_unless_they_reach_out(action):
    file = value(MANIFESTS, action, QT.query)
    assert verdict(file) == expected_verdict(file)


def starting_store(action):
    store = ox.Store()
    for file in objects(MANIFESTS, action, UT.data):
        store.load(read(file), ox.RdfFormat.TURTLE, base_iri=text_of(file))
    for graph in objects(MANIFESTS, action, UT.graphData):
        file, name = value(MANIFESTS, graph, UT.graph), value(MANIFESTS, graph, RDFS.label)
        to_graph = ox.NamedNode(text_of(name))
        store.load(read(file), ox.RdfFormat.TURTLE, base_iri=text_of(file), to_graph=to_graph)
    return store


@pytest.mark.parametrize("action", actions(MF.UpdateEvaluationTest))
def test_operations_do_what_pyoxigraph_does(action):
    file = value(MANIFESTS, action, UT.request)
    text, base = read(file), text_of(file)
    ours, theirs = starting_store(action), starting_store(action)
    apply(parse_update(text, Settings(), prefixes={}, base=base), ours)
    if "load" not in text.lower():  # LOAD SILENT changes nothing, and pyoxigraph would try it
        assert "service" not in text.lower()
        theirs.update(text, base_iri=base)
    assert contents(ours) == contents(theirs)
