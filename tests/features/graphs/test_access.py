"""Who may read and write through /sparql, /store and /loads."""

import pytest

from tests.features.graphs.support import PREFIX, query, refusal, update, upload, values

WRITES = {
    "insert": lambda c, g: update(c, f"INSERT DATA {{ GRAPH <{g}> {{ :a :n 9 }} }}"),
    "delete": lambda c, g: update(c, f"DELETE DATA {{ GRAPH <{g}> {{ :a :n 1 }} }}"),
    "clear": lambda c, g: update(c, f"CLEAR SILENT GRAPH <{g}>"),
    "create": lambda c, g: update(c, f"CREATE GRAPH <{g}>"),
    "copy": lambda c, g: update(c, f"COPY :open TO <{g}>"),
    "move": lambda c, g: update(c, f"MOVE <{g}> TO DEFAULT"),
    "put": lambda c, g: upload(c, "PUT", ":a :n 9 .", graph=g),
    "post": lambda c, g: upload(c, "POST", ":a :n 9 .", graph=g),
    "dataset": lambda c, g: upload(c, "PUT", f"<{g}> {{ :a :n 9 }}", "application/trig"),
    "drop": lambda c, g: c.delete("/store", params={"graph": g}),
    "loads": lambda c, g: c.post(
        "/loads", params={"graph": g}, files={"file": ("a.ttl", PREFIX + ":a :n 9 .")}
    ),
}
READS = {
    "get": lambda c, g: c.get("/store", params={"graph": g}),
    "head": lambda c, g: c.head("/store", params={"graph": g}),
    "graph": lambda c, g: query(c, f"ASK {{ GRAPH <{g}> {{}} }}"),
    "from": lambda c, g: query(c, f"SELECT * FROM <{g}> {{ ?s ?p ?o }}"),
    "named": lambda c, g: query(c, "SELECT * { GRAPH ?g {} }", **{"named-graph-uri": g}),
    "default": lambda c, g: query(c, "DESCRIBE :a", **{"default-graph-uri": g}),
    "using": lambda c, g: update(c, f"INSERT {{ :b :n ?n }} USING <{g}> WHERE {{ :a :n ?n }}"),
    "with": lambda c, g: update(c, f"WITH <{g}> DELETE {{ :a :n ?n }} WHERE {{ :a :n ?n }}"),
    "add": lambda c, g: update(c, f"ADD <{g}> TO DEFAULT"),
}
HIDDEN = ["urn:x:mine", "urn:doxa:beliefs:uma", "urn:doxa:catalog", "urn:doxa:layer::staff"]
EVERYTHING = "GRAPH ?g { ?s :n ?x }"


@pytest.fixture
def clients(server, ann):
    for n, (graph, visibility) in enumerate(
        [("open", "public"), ("kin", "family"), ("mine", "private")], 1
    ):
        upload(ann, "PUT", f":a :n {n} .", graph=f"urn:x:{graph}", visibility=visibility)
    update(server.client("uma"), "INSERT DATA { :a :n 4 }").raise_for_status()
    return server.client


def test_each_tier_reads_its_share(clients):
    for speaker, default, named in [
        (None, "1", "1"),
        ("stranger", "1", "1"),
        ("vic", "12", "12"),
        ("uma", "124", "124"),
        ("bot", "123", "1234"),
        ("ann", "123", "1234"),
    ]:
        client = clients(speaker)
        assert values(client, ":a :n ?x") == list(default)
        assert values(client, ":a :n ?x", infer="false") == list(default)
        assert values(client, EVERYTHING) == list(named)
        assert client.get("/store").text.count("<urn:x:n>") == len(named)
        assert ("urn:x:mine" in client.get("/sparql").text) == ("3" in named)


@pytest.mark.parametrize("speaker", [None, "vic"])
def test_a_hidden_graph_answers_as_an_absent_one(clients, speaker):
    def answer(request, graph):
        response = request(clients(speaker), graph)
        return response.status_code, response.text.replace(graph, "")

    for name, request in (READS | WRITES).items():
        for graph in HIDDEN:
            absent = "urn:doxa:beliefs:nobody" if "beliefs" in graph else "urn:x:absent"
            assert answer(request, graph) == answer(request, absent), (name, graph)


@pytest.mark.parametrize("speaker", [None, "stranger", "vic"])
def test_only_staff_write_shared_graphs(clients, speaker):
    for name, write in WRITES.items():
        assert write(clients(speaker), "urn:x:open").status_code == 403, name
    assert values(clients("ann"), EVERYTHING) == list("1234")


def test_nobody_writes_a_pack_or_a_layer(clients):
    for name, write in WRITES.items():
        assert write(clients("ann"), "urn:doxa:pack:memory").status_code == 403, name
        assert write(clients("ann"), "urn:doxa:layer::staff").status_code in (403, 404), name


def test_a_users_triples_are_their_own_beliefs(clients):
    uma = clients("uma")
    upload(uma, "PUT", ":a :n 5 .", default="").raise_for_status()
    assert values(uma, "GRAPH <urn:doxa:beliefs:uma> { :a :n ?x }") == ["5"]
    assert values(clients("vic"), ":a :n ?x") == ["1", "2"]
    update(uma, "DELETE WHERE { :a :n ?x } ; DROP ALL").raise_for_status()
    assert values(clients("ann"), EVERYTHING) == list("123")


def test_a_copy_is_no_more_widely_seen_than_its_original(clients):
    update(clients("ann"), "COPY :mine TO :copy").raise_for_status()
    assert values(clients("vic"), ":a :n ?x") == ["1", "2"]


def test_adding_to_a_graph_never_changes_its_audience(clients):
    response = upload(clients("ann"), "POST", ":a :n 9 .", graph="urn:x:open", visibility="private")
    assert refusal(response) == (409, "visibility-differs")
    upload(clients("ann"), "PUT", ":a :n 9 .", graph="urn:x:mine").raise_for_status()
    assert values(clients("vic"), ":a :n ?x") == ["1", "2"]
