"""Clients that people use already, unmodified, on a server that asks for tokens."""

import shutil
import subprocess

import pytest
import SPARQLWrapper as wrapper
from rdflib import Dataset, Graph, Literal, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore

from tests.features.graphs.support import PREFIX, peopled, refusal, values

PAGE = "https://page.example"
A, N = URIRef("urn:x:a"), URIRef("urn:x:n")


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    with peopled(folder, api_token="gateway", cors_origins=f"{PAGE}/, http://b.example") as server:
        yield server


@pytest.fixture(scope="module")
def token(guarded):
    created = guarded.client("ann", "gateway").post("/admin/tokens", json={"speaker": "ann"})
    return created.raise_for_status().json()["token"]


@pytest.fixture(autouse=True)
def emptied(guarded, token):
    guarded.client(token=token).delete("/store").raise_for_status()


@pytest.mark.filterwarnings("error::RuntimeWarning")  # Its complaint of a wrong media type.
@pytest.mark.parametrize("encoding", [wrapper.URLENCODED, wrapper.POSTDIRECTLY])
def test_sparqlwrapper(guarded, token, encoding):
    client = wrapper.SPARQLWrapper(f"{guarded.url}/sparql")

    def run(text, format, method=wrapper.GET):
        client.setQuery(PREFIX + text)
        client.setReturnFormat(format)
        client.setMethod(method)
        client.setRequestMethod(encoding)
        return client.queryAndConvert()

    with pytest.raises(wrapper.SPARQLExceptions.Unauthorized):
        run("ASK {}", wrapper.JSON)
    client.setCredentials("anyone", token)
    run('INSERT DATA { :a :n "é" }', wrapper.JSON, wrapper.POST)
    rows = "SELECT ?x { :a :n ?x }"
    assert run(rows, wrapper.JSON, wrapper.POST)["results"]["bindings"][0]["x"]["value"] == "é"
    assert run(rows, wrapper.XML).getElementsByTagName("literal")[0].firstChild.data == "é"
    assert run(rows, wrapper.CSV).decode() == "x\r\né\r\n"
    assert run(rows, wrapper.TSV).decode() == '?x\n"é"\n'
    for format in (wrapper.XML, wrapper.JSONLD):
        assert list(run("DESCRIBE :a", format)) == [(A, N, Literal("é"))]
    assert list(Graph().parse(run("DESCRIBE :a", wrapper.TURTLE))) == [(A, N, Literal("é"))]
    with pytest.raises(wrapper.SPARQLExceptions.QueryBadFormed):
        run("SELECT * {", wrapper.JSON)


@pytest.mark.parametrize("scheme", ["basic", "bearer"])
def test_rdflib(guarded, token, scheme):
    options = {
        "basic": {"auth": ("anyone", token), "method": "POST"},
        "bearer": {"headers": {"Authorization": f"Bearer {token}"}, "returnFormat": "json"},
    }
    store = SPARQLUpdateStore(*[f"{guarded.url}/sparql"] * 2, **options[scheme])
    graph = Graph(store, identifier=URIRef("urn:x:g"))
    graph.add((A, N, Literal('"é"\n')))
    graph.add((A, N, Literal(2)))
    graph.update(f"{PREFIX}INSERT {{ :b :n ?x }} WHERE {{ :a :n ?x }}")
    graph.remove((A, None, Literal(2)))
    assert len(graph) == 3
    assert graph.value(A, N) == Literal('"é"\n')
    assert [row.s for row in graph.query("SELECT ?s { ?s ?p 2 }")] == [URIRef("urn:x:b")]
    assert graph.identifier in set(store.contexts())
    Dataset(store).remove_graph(graph)
    assert len(graph) == 0


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl")
def test_curl(guarded, token, tmp_path):
    def curl(path, *arguments):
        command = ["curl", "-sSf", "--noproxy", "*", "-u", f":{token}", guarded.url + path]
        return subprocess.check_output([*command, *arguments], text=True)

    file = tmp_path / "data.ttl"
    file.write_text(PREFIX + ":a :n 1 .")
    curl("/store?graph=urn:x:g", "-T", file, "-H", "Content-Type: text/turtle")
    curl("/store?graph=urn:x:h&format=turtle", "-T", file)
    curl("/loads?graph=urn:x:i", "-F", f"file=@{file}")
    curl("/sparql", "--data-urlencode", f"update={PREFIX}INSERT DATA {{ :a :n 2 }}")
    text = f"query={PREFIX}SELECT (SUM(?n) AS ?x) {{ GRAPH ?g {{ :a :n ?n }} }}"
    assert curl("/sparql", "-G", "--data-urlencode", text, "-H", "Accept: text/csv") == "x\n5\n"


@pytest.mark.parametrize("path", ["/sparql", "/store", "/store/g", "/loads", "/explain"])
def test_every_method_needs_a_token(guarded, path):
    for method in ("GET", "HEAD", "POST", "PUT", "DELETE"):
        assert guarded.client("ann", "wrong").request(method, path).status_code == 401


def test_only_pages_of_the_named_origins_may_call(guarded, token):
    def preflight(origin):
        asked = {"Access-Control-Request-Method": "POST", "Origin": origin}
        return guarded.client().options("/sparql", headers=asked).headers

    assert preflight(PAGE)["access-control-allow-origin"] == PAGE
    assert "access-control-allow-origin" not in preflight("https://other.example")
    for client in (guarded.client(token=token), guarded.client()):
        headers = client.get("/sparql", headers={"Origin": PAGE}).headers
        assert headers["access-control-allow-origin"] == PAGE
        assert "Doxa-Commit" in headers["access-control-expose-headers"]


def test_without_the_setting_no_page_may_call(ann):
    form = {"update": PREFIX + "INSERT DATA { :a :n 1 }"}
    response = ann.post("/sparql", data=form, headers={"Origin": PAGE})
    assert refusal(response) == (403, "foreign-origin")
    assert values(ann, ":a :n ?x") == []
