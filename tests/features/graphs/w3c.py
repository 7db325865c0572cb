"""Runs the W3C SPARQL 1.1 suite against a service. The entailment tests are the reasoner's."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlparse
from urllib.request import url2pathname

import pyoxigraph as ox

from doxa.rdf.graph import Graph, members, objects, value
from doxa.rdf.terms import canonical, from_quad, literal, text_of, to_nquads, to_quads
from doxa.rdf.vocabulary import RDF, RDFS, Namespace
from tests.outside_data import DATA

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
QT = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
RS = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/result-set#")
SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
HT = Namespace("http://www.w3.org/2011/http#")
HTS = Namespace("http://www.w3.org/2011/http-statusCodes#")
CNT = Namespace("http://www.w3.org/2011/content#")

_STATUSES = {"OK": "200", "Created": "201", "NoContent": "204", "NotFound": "404"}
_TABLES = {
    ".srx": ox.QueryResultsFormat.XML,
    ".srj": ox.QueryResultsFormat.JSON,
    ".tsv": ox.QueryResultsFormat.TSV,
    ".csv": ox.QueryResultsFormat.CSV,
}


class Refused(AssertionError):
    """The service answered a request with an error."""


def path_of(file):
    return Path(url2pathname(urlparse(text_of(file)).path))


def read_file(file, graph=""):
    quads = ox.parse(path=path_of(file), base_iri=text_of(file), rename_blank_nodes=True)
    return [(*from_quad(quad)[:3], graph) for quad in quads]


def _manifests(file):
    graph = Graph(quad[:3] for quad in read_file(file))
    yield graph
    for included in objects(graph, None, MF.include):
        for child in members(graph, included):
            if "/entailment/" not in child:
                yield from _manifests(child)


def cases():
    root = (DATA / "sparql11" / "manifest-all.ttl").resolve()
    return [
        Case(graph, node)
        for graph in (_manifests(f"<{root.as_uri()}>") if root.exists() else ())
        for entries in objects(graph, None, MF.entries)
        for node in members(graph, entries)
    ]


@dataclass
class Case:
    manifest: Graph
    node: str

    def get(self, node, predicate):
        return value(self.manifest, node, predicate)

    def list(self, node, predicate):
        head = self.get(node, predicate)
        return members(self.manifest, head) if head else []

    @property
    def name(self):
        return re.sub(r".*/([^/]+)/manifest[^#]*#", r"\1/", text_of(self.node))

    @property
    def kind(self):
        return MF(self.get(self.node, RDF.type))

    @property
    def action(self):
        return self.get(self.node, MF.action)

    @property
    def file(self):
        """The query or the update."""
        if "Syntax" in self.kind:
            return self.action
        return self.action and (
            self.get(self.action, QT.query) or self.get(self.action, UT.request)
        )

    @property
    def text(self):
        return f"BASE {self.file}\n{path_of(self.file).read_text(encoding='utf-8')}"

    @property
    def is_update(self):
        return self.file.endswith(".ru>")

    @property
    def reaches_out(self):
        """Whether its text may hold a SERVICE or a LOAD."""
        return bool(self.file and re.search(rb"(?i)service|load", path_of(self.file).read_bytes()))

    @property
    def group(self):
        if self.file:
            return "update" if self.is_update else "query"
        return "graph store" if self.kind == "GraphStoreProtocolTest" else "protocol"

    def dataset(self, node):
        """The quads of each graph. The default graph's name is empty."""
        files = [(f, "") for p in (QT.data, UT.data) for f in objects(self.manifest, node, p)]
        files += [(f, f) for f in objects(self.manifest, node, QT.graphData)]
        for named in objects(self.manifest, node, UT.graphData):
            files.append((self.get(named, UT.graph), f"<{text_of(self.get(named, RDFS.label))}>"))
        graphs = {}
        for file, name in files:
            graphs.setdefault(name, []).extend(read_file(file, name))
        return graphs


def run(case, service):
    """Raises AssertionError unless the service passes."""
    if "Syntax" in case.kind:
        _check_syntax(case, service)
    elif case.kind == "UpdateEvaluationTest":
        _check_update(case, service)
    elif case.file:
        _check_query(case, service)
    elif case.kind == "ServiceDescriptionTest":
        _check_description(service)
    else:
        _check_exchanges(case, service)


def _succeeded(response):
    if not response.is_success:
        raise Refused(response.text)
    return response


def _check_syntax(case, service):
    service.hold({})
    response = service.update(case, []) if case.is_update else service.query(case, [], "*/*")
    if case.kind.startswith("Negative"):
        assert service.rejects_text(response)
    elif service.rejects_text(response):
        raise Refused(response.text)


def _check_update(case, service):
    before, after = case.dataset(case.action), case.dataset(case.get(case.node, MF.result))
    service.hold(before)
    _succeeded(service.update(case, before | after))
    assert normal(service.quads()) == normal(q for quads in after.values() for q in quads)


def _check_query(case, service):
    graphs, file = case.dataset(case.action), case.get(case.node, MF.result)
    service.hold(graphs)
    ordered = "ORDER BY" in case.text.rpartition("}")[2].upper()
    if table := _TABLES.get(path_of(file).suffix):
        content = _succeeded(service.query(case, graphs, table.media_type)).content
        actual, expected = (
            _table(c, table, ordered) for c in (content, path_of(file).read_bytes())
        )
    elif any(quad[2] == RS.ResultSet for quad in read_file(file)):
        table = ox.QueryResultsFormat.JSON
        actual = _table(_succeeded(service.query(case, graphs, table.media_type)).content, table)
        expected = _result_set(Graph(quad[:3] for quad in read_file(file)))
    else:
        content = _succeeded(service.query(case, graphs, "text/turtle")).content
        actual, expected = quads_in(content, "text/turtle"), read_file(file)
    assert normal(actual) == normal(expected)


def _table(content, format, ordered=False):
    if format == ox.QueryResultsFormat.CSV:
        rows = csv.DictReader(io.StringIO(content.decode()))
        return _rows([{k: _cell(v) for k, v in row.items()} for row in rows], ordered)
    results = ox.parse_query_results(content, format)
    if isinstance(results, ox.QueryBoolean):
        return [("_:result", RS.boolean, literal(str(bool(results))), "")]
    names = [variable.value for variable in results.variables]
    rows = [{n: str(row[n]) for n in names if row[n] is not None} for row in results]
    return _rows(rows, ordered)


def _cell(text):
    return text if text.startswith("_:") else literal(text)


def _result_set(graph):
    return _rows(
        {
            text_of(value(graph, binding, RS.variable)): value(graph, binding, RS.value)
            for binding in objects(graph, solution, RS.binding)
        }
        for solution in objects(graph, None, RS.solution)
    )


def _rows(rows, ordered=False):
    """Rows as a graph, so that they compare whatever their blank nodes are called."""
    return [
        (f"_:row{n}", f"<urn:variable:{name}>", term, "")
        for n, row in enumerate(rows)
        for name, term in [("-place", f'"{n if ordered else ""}"'), *row.items()]
    ]


def quads_in(content, media_type):
    return [from_quad(quad) for quad in ox.parse(content, ox.RdfFormat.from_media_type(media_type))]


def normal(quads):
    """With canonical literals and blank node labels."""
    dataset = ox.Dataset(to_quads((s, p, canonical(o), g) for s, p, o, g in quads))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def _check_description(service):
    response = _succeeded(service.client.get("/sparql", headers={"Accept": "text/turtle"}))
    parsed = ox.parse(response.content, ox.RdfFormat.TURTLE, base_iri=str(response.url))
    graph = Graph(from_quad(quad)[:3] for quad in parsed)
    [(node, _, _)] = graph.match(None, RDF.type, SD.Service)
    assert value(graph, node, SD.endpoint) == f"<{response.url}>"
    assert all(value(graph, named, SD.name) for named in objects(graph, None, SD.namedGraph))


def _check_exchanges(case, service):
    service.hold(case.dataset(case.node), changing=True)
    location = ""
    for request in case.list(case.action, HT.requests):
        path = text_of(case.get(request, HT.absolutePath)).replace("$LOCATION$", quote(location))
        response = service.client.request(
            text_of(case.get(request, HT.methodName)),
            path.replace("/sparql/", "/sparql", 1).replace(
                "/gsp", "/store", path.startswith("/gsp")
            ),
            headers=_headers(case, request),
            content=_body(case, request),
        )
        _check_response(case, case.get(request, HT.resp), response)
        location = response.headers.get("location", location)


def _headers(case, message):
    return {
        text_of(case.get(header, HT.fieldName)): text_of(case.get(header, HT.fieldValue))
        for header in case.list(message, HT.headers)
    }


def _body(case, message):
    if body := case.get(message, HT.body):
        encoding = case.get(body, CNT.characterEncoding) or '"UTF-8"'
        return text_of(case.get(body, CNT.chars)).encode(text_of(encoding))
    return None


def _check_response(case, expected, response):
    statuses = [HTS(status) for status in objects(case.manifest, expected, MF.expectedStatus)]
    starts = tuple(_STATUSES.get(s) or s.removeprefix("StatusCode")[0] for s in statuses)
    assert str(response.status_code).startswith(starts), response.text
    media_type = response.headers.get("content-type", "").partition(";")[0]
    if wanted := _headers(case, expected).get("content-type"):
        assert media_type == wanted.partition(";")[0]
    if body := _body(case, expected):
        assert normal(quads_in(response.content, media_type)) == normal(quads_in(body, media_type))
    if case.get(expected, MF.expectedLocation):
        assert "location" in response.headers
    format = case.get(expected, MF.expectedFormat)
    if format == '"RDF"':
        quads_in(response.content, media_type)
    elif format:
        table = ox.QueryResultsFormat.from_media_type(media_type)
        results = ox.parse_query_results(response.content, table)
        assert isinstance(results, ox.QueryBoolean) == (format == '"boolean"')
        if answer := case.get(expected, MF.expectedBoolean):
            assert bool(results) == (text_of(answer) == "true")


class Service:
    """A server with /sparql and /store, whose default graph is a graph like any other."""

    def __init__(self, client):
        self.client = client
        self._held = None

    def hold(self, graphs, changing=False):
        """Make these graphs all that the service holds."""
        if graphs != self._held:
            content = to_nquads(quad for quads in graphs.values() for quad in quads)
            self._put("/store", content, "application/n-quads")
            for name in (name for name, quads in graphs.items() if name and not quads):
                self._put(f"/store?graph={quote(text_of(name))}", "", "text/turtle")
        self._held = None if changing else graphs

    def _put(self, url, content, media_type):
        _succeeded(self.client.put(url, content=content, headers={"Content-Type": media_type}))

    def fields(self, case, graphs):
        assert not case.reaches_out, "It would try to connect."
        return {"update" if case.is_update else "query": case.text}

    def query(self, case, graphs, accept):
        return self.client.post(
            "/sparql", data=self.fields(case, graphs), headers={"Accept": accept}
        )

    def update(self, case, graphs):
        self._held = None
        return self.client.post("/sparql", data=self.fields(case, graphs))

    def rejects_text(self, response):
        """Well-formed text may still fail, by naming a graph or a function that is absent."""
        return response.status_code == 400

    def quads(self):
        response = self.client.get("/store", headers={"Accept": "application/n-quads"})
        return quads_in(_succeeded(response).content, "application/n-quads")
