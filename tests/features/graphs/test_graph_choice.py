"""`GRAPH ?g` tries only the graphs that describe its subject, and loses no row by that."""

import pyoxigraph as ox
import pytest

from tests.features.beliefs.support import ok, register, update
from tests.servers import Server, select

SHARED = """GRAPH x:one { x:a x:p x:b ; x:q 1 } GRAPH x:two { x:a x:p x:c . x:b x:p x:c }
GRAPH x:three { x:c x:p x:a }"""
OWN = "GRAPH <urn:doxa:beliefs:{0}> {{ x:a x:p x:{0} }}"
X = "PREFIX x: <urn:x:> "


@pytest.fixture(scope="module")
def ann(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("graphs")) as server:
        admin = register(server, "root", role_enum="admin")
        update(admin, f"{X} INSERT DATA {{ {SHARED} }}")
        hidden = {"graph": "urn:x:hidden", "visibility": "private", "format": "turtle"}
        ok(admin.put("/store", params=hidden, content=f"{X} x:a x:p x:secret ."))
        for name in "ann", "bob":
            update(register(server, name), f"{X} INSERT DATA {{ {OWN.format(name)} }}")
        yield server.client("ann")


@pytest.mark.parametrize(
    "pattern",
    [
        "GRAPH ?g { x:a ?p ?o }",
        "GRAPH ?g { x:nobody ?p ?o }",
        "GRAPH ?g { x:a x:q 1 } GRAPH ?h { x:c x:p ?o }",
        "GRAPH ?g { x:a x:q 1 } GRAPH ?h { ?s x:p x:a }",
        "GRAPH ?g { x:a x:q 1 } GRAPH x:three { ?s x:p ?o }",
        "GRAPH ?g { x:a x:q 1 GRAPH ?h { x:b x:p ?o } }",
        "GRAPH ?g { ?s x:p ?o OPTIONAL { x:a x:q ?n } }",
        "GRAPH ?g { ?s x:p ?o MINUS { x:b x:p ?o } }",
        "GRAPH ?g { ?s x:p ?o FILTER NOT EXISTS { x:a x:q 1 } }",
        "GRAPH ?g { { x:a x:q ?o } UNION { x:c x:p ?o } }",
        "GRAPH ?g { x:a ^x:p ?s }",
        "GRAPH ?g { [] x:p ?o }",
        "GRAPH x:two { ?s x:p ?o } FILTER NOT EXISTS { GRAPH ?g { x:c x:p ?s } }",
        "VALUES ?s { x:b x:c } GRAPH ?g { ?s x:p ?o }",
        "VALUES ?s { x:b UNDEF } GRAPH ?g { ?s x:p ?o }",
        "GRAPH ?g { ?s x:p ?o } VALUES ?s { x:b }",
        "GRAPH ?g { ?s x:p ?o } OPTIONAL { VALUES ?s { x:b } }",
        "GRAPH ?g { ?s x:q 1.0 }",
        "GRAPH ?g { ?s x:q 01 }",
        "?s x:q 1 GRAPH ?g { ?s x:p ?o }",
        "GRAPH ?g { ?s x:p ?o } x:b x:p ?s",
        "x:a x:q ?s GRAPH ?g { ?s ?p ?o }",
        "x:c x:p+ ?s GRAPH ?g { ?s x:p ?o }",
        "GRAPH ?g { ?s x:p ?o } FILTER NOT EXISTS { ?s x:q 1 }",
        "BIND (x:c AS ?s) GRAPH ?g { ?s x:p ?o }",
        "GRAPH ?g { VALUES ?s { x:b } ?s x:p ?o }",
        "{ VALUES ?s { x:b } } UNION { GRAPH ?g { ?s x:p ?o } }",
        "VALUES ?s { x:b } GRAPH ?g { SELECT ?o { ?s x:p ?o } }",
    ],
)
def test_the_rows_are_those_of_a_store_with_only_the_readable_graphs(ann, pattern):
    plain, query = ox.Store(), f"{X} SELECT * {{ {pattern} }}"
    plain.update(f"{X} INSERT DATA {{ {SHARED} {OWN.format('ann')} }}")
    plain.update("INSERT { ?s ?p ?o } WHERE { GRAPH ?g { ?s ?p ?o } }")
    solutions = plain.query(query)
    expected = [{v.value: row[v].value for v in solutions.variables if row[v]} for row in solutions]
    found = select(ann, query)
    assert sorted(sorted(r.items()) for r in found) == sorted(sorted(r.items()) for r in expected)
