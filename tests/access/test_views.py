"""A reader's default graph is the closure of what they may see, and nothing else shows."""

import itertools
from pathlib import Path
from random import Random

import pyoxigraph as ox
import pytest

from doxa.reasoner.rules import is_worth_keeping
from tests.access.household import CLASSES, NODES, PREFIXES, PROPERTIES, WORDS, Household
from tests.features.search.memories import MODEL, wait_for_vectors
from tests.reasoner.ontologies import seeds
from tests.reasoner.support import by_owlrl
from tests.servers import Server

FAMILY_RULE = Path(__file__).parents[2] / "ontology/memory/rules/family.rq"
PACK_AXIOMS = """CONSTRUCT { ?s ?p ?o } { GRAPH <urn:doxa:pack:memory> { ?s ?p ?o
    FILTER (?p IN (rdfs:subClassOf, rdfs:subPropertyOf, owl:inverseOf, mem:tie, mem:tie_back)
        || ?o IN (owl:Class, owl:ObjectProperty)) } }"""
"""The pack without its shapes, over which owlrl would take long."""
DATA = ("<urn:x:", "<urn:doxa:entity:", "<urn:doxa:relation:")
WHISPERS = 14


@pytest.fixture(scope="module", params=seeds(2), ids="seed {}".format)
def home(request, tmp_path_factory):
    model = MODEL if request.param % 2 else ""
    with Server(tmp_path_factory.mktemp("household"), embedding_model=model) as server:
        household = Household(server, Random(request.param))
        household.live(70)
        yield household


@pytest.mark.parametrize("outsider", [None, "ann"])
def test_hidden_writes_change_nothing_that_a_reader_gets(home, outsider):
    client = home.server.client(outsider)
    requests = list(questions(home, outsider))
    wait_for_vectors(client)
    before = [answer(client, request) for request in requests]
    assert home.whisper(WHISPERS, outsider) >= WHISPERS // 3
    for request, earlier in zip(requests, before, strict=True):
        assert answer(client, request) == earlier, request
    wait_for_vectors(client)
    for request, earlier in zip(requests, before, strict=True):
        assert request[1] != "/recall" or answer(client, request) == earlier, request


def test_each_default_graph_is_the_closure_of_what_its_reader_may_see(home):
    home.live(20)
    root = home.server.client("root")
    axioms = [triple(quad) for quad in construct(root, PACK_AXIOMS)]
    quads = parse(root.get("/store", headers={"Accept": "application/n-quads"}))
    asserted = [(*triple(q), getattr(q.graph_name, "value", "urn:doxa:default")) for q in quads]
    views = set()
    for reader in (None, *home.speakers):
        premises = {
            (s, p, o)
            for s, p, o, graph in asserted
            if graph != "urn:doxa:catalog" and home.shows(reader, s, o, graph)
        }
        closure, _ = by_owlrl(with_family_ties([*premises, *axioms]))
        view = default_graph(home.server.client(reader))
        assert len(view) == len(set(view)), "A view holds a triple twice."
        assert about_data(view) == about_data(filter(is_worth_keeping, closure)), reader
        views.add(frozenset(view))
    assert len(views) > 3


def questions(home, reader):
    """Requests about what the reader sees, what they do not, and what is still to be written."""
    seen = home.seen_by(reader)
    coming = [f"x{home.count + n}" for n in range(1, 5)]
    unseen = [id for id in home.entities if id not in seen][-3:] + coming
    graphs = [f"urn:x:{name}" for name in coming[:3]] + [
        f"urn:doxa:{name}"
        for name in (
            *("beliefs:bob", "graph:bob:user:bob", "default:staff", "catalog"),
            *("layer::staff", "layer::user:bob", "scratch:merge"),
        )
    ]
    for query in queries(graphs, unseen):
        yield "POST", "/sparql", {"data": {"query": query}}
    everything = {"query": "SELECT * { ?s ?p ?o FILTER (!isBlank(?s)) }"}
    reads = [("/sparql", {}), ("/sparql", everything | {"infer": "false"})]
    reads += [("/sparql", everything | {"default-graph-uri": graphs})]
    reads += [("/store", {"inferred": "true"}), *(("/store", {"graph": g}) for g in graphs)]
    reads += [(path, {}) for path in ("/entities", "/relations", "/inconsistencies", "/schema")]
    reads += [(f"/helpers/{name}", {}) for name in ("blocked-tasks", "workload")]
    reads += [("/entities", {"type": "Task", "limit": 2, "offset": 1}), ("/entities", {"at": 2})]
    reads += [("/search", {"q": word, "limit": 4}) for word in WORDS]
    reads += [("/search", {"q": WORDS[0], "type": "C0"})]
    asked = [{"q": word, "limit": 4} for word in WORDS]
    filters = [{}, {"type": "Task"}, {"type": "C0"}, {"since": "2020-01-01"}]
    filters += [{"about": name} for name in (*seen[-2:], *unseen[:2], NODES[0])]
    asked += [{"q": f"Is {' or '.join(WORDS)} for root?", "limit": 100} | f for f in filters]
    reads += [("/recall", parameters) for parameters in asked]
    for id in seen + unseen:
        reads += [(f"/entities/{id}/related", {"dir": "both"}), (f"/entities/{id}", {})]
        reads += [(f"/helpers/project-summary/{id}", {})]
    for a, b in itertools.pairwise(seen + unseen[:1]):
        reads += [("/helpers/path", {"from_id": a, "to_id": b})]
    held = sorted(about_data(default_graph(home.server.client(reader))))
    possible = itertools.product(NODES, PROPERTIES, NODES)
    triples = [t for t in held if t[0] in NODES + CLASSES][:25] + home.random.sample(held, 10)
    for terms in triples + home.random.sample(list(possible), 10):
        reads += [("/explain", dict(zip("spo", terms, strict=True)))]
    for path, parameters in reads:
        yield "GET", path, {"params": parameters}
    yield "POST", "/entities/query", {"json": {"status_enum": "open"}}
    yield from refused_writes(graphs, unseen)


def queries(graphs, ids):
    names = [f"<{graph}>" for graph in graphs]
    entities = " ".join(f"e:{id}" for id in ids)
    yield "SELECT * { ?s ?p ?o }"
    yield "SELECT * { GRAPH ?g { ?s ?p ?o } }"
    yield "SELECT ?g { GRAPH ?g {} }"
    yield "SELECT * { ?a mem:holds_up+ ?b }"
    yield "SELECT (COUNT(*) AS ?n) { ?a <urn:x:p0>* ?b }"
    yield "SELECT (COUNT(*) AS ?n) { GRAPH ?g { ?a <urn:x:p0>? ?b } }"
    yield f"SELECT * {{ VALUES ?a {{ {entities} }} ?a mem:holds_up* ?b }}"
    yield f"DESCRIBE {entities}"
    yield f"SELECT * {{ VALUES ?g {{ {' '.join(names)} }} FILTER EXISTS {{ GRAPH ?g {{}} }} }}"
    yield f"SELECT * {{ VALUES ?g {{ {' '.join(names)} }} GRAPH ?g {{ ?s !<urn:x:no>+ ?o }} }}"
    yield f"SELECT * {{ {' UNION '.join(f'{{ GRAPH {g} {{ ?s ?p ?o }} }}' for g in names)} }}"
    yield f"SELECT * {' '.join(f'FROM NAMED {g}' for g in names)} {{ GRAPH ?g {{}} }}"


def refused_writes(graphs, ids):
    for id in ids:
        yield "PATCH", f"/entities/{id}", {"json": {"properties": {"title": "Mine"}}}
        yield "DELETE", f"/entities/{id}", {}
        yield "POST", "/relations", {"json": {"from_id": "ann", "rel_type": "owns", "to_id": id}}
        task = {"title": "Mine", "status_enum": "open", "blockers": [id]}
        yield "POST", "/entities", {"json": {"type": "Task", "properties": task}}
    for graph in graphs:
        for update in (f"ADD <{graph}> TO DEFAULT", f"DROP GRAPH <{graph}>"):
            yield "POST", "/sparql", {"data": {"update": update}}


def answer(client, request):
    method, path, options = request
    response = client.request(method, path, **options)
    assert response.status_code < 500, response.text
    assert "lists the routes" not in response.text
    return response.status_code, response.headers.get("Link"), response.text.splitlines()


def with_family_ties(triples):
    """The memory pack's one rule, by Oxigraph. It reads only what is asserted."""
    store = ox.Store()
    store.load("".join(f"{s} {p} {o} .\n" for s, p, o in triples), ox.RdfFormat.N_TRIPLES)
    rule = f"{PREFIXES} {FAMILY_RULE.read_text()}"
    return {*triples, *map(triple, store.query(rule))}


def default_graph(client):
    rows = client.post("/sparql", data={"query": "SELECT ?s ?p ?o { ?s ?p ?o }"}).content
    results = ox.parse_query_results(rows, ox.QueryResultsFormat.JSON)
    return [tuple(map(str, solution)) for solution in results]


def construct(client, query):
    accept = {"Accept": "application/n-triples"}
    return parse(client.post("/sparql", data={"query": query}, headers=accept))


def parse(response):
    return list(ox.parse(response.raise_for_status().content, ox.RdfFormat.N_QUADS))


def triple(statement):
    return str(statement.subject), str(statement.predicate), str(statement.object)


def about_data(triples):
    return {t for t in triples if any(term.startswith(DATA) for term in t)}
