"""Random histories: the past answers as the live store did, whatever has happened since."""

import random

import pytest

from doxa import KnowledgeBase
from tests.features.beliefs.support import ok, register, values, write_pack
from tests.servers import Server, select

LATER_ONTOLOGY = "@prefix dev: <https://dev.example.org/> . dev:near a owl:SymmetricProperty ."
TRIPLES = "SELECT ?s ?p ?o { ?s ?p ?o FILTER isIRI(?s) FILTER (!isBlank(?o)) }"
OURS = 'FILTER STRSTARTS(STR(?s), "https://dev.example.org/")'


def random_write(server, rng):
    a, b = (f"dev:n{rng.randrange(5)}" for _ in range(2))
    predicate = rng.choice(["dev:notifies", "dev:notifies", "dev:near"])
    fact = rng.choice([f"{a} {predicate} {b}"] * 3 + [f"{a} a dev:Node", f"{a} dev:size 01.50"])
    graph = rng.choice(["urn:doxa:default", "urn:x:estate", "urn:doxa:beliefs:bot"])
    axiom = "dev:near rdfs:subPropertyOf dev:reachable"
    speaker, text = rng.choice(
        [("bot", f"INSERT DATA {{ GRAPH <{graph}> {{ {fact} }} }}")] * 5
        + [("bot", f"DELETE WHERE {{ {a} ?p ?o }}")] * 2
        + [
            ("ann", f"INSERT DATA {{ {fact} }}"),
            ("root", f"{rng.choice(['INSERT', 'DELETE'])} DATA {{ {axiom} }}"),
            ("root", f"INSERT DATA {{ {a} owl:sameAs {b} }}"),
            ("root", "DROP SILENT GRAPH <urn:x:estate>"),
            ("ann", None),
        ]
    )
    if text is None:
        note = {"content": a, "visibility": rng.choice(["public", "private"])}
        response = server.client(speaker).post(
            "/entities", json={"type": "Note", "properties": note}
        )
    else:
        response = server.client(speaker).post("/sparql", data={"update": text})
    ok(response)
    return int(response.headers["doxa-commit"])


def answers(client, **at):
    def rows(query, **more):
        return sorted(tuple(sorted(row.items())) for row in select(client, query, **at, **more))

    export = client.get("/store", params=at, headers={"Accept": "application/n-quads"})
    asked = {"s": "dev:n0", "p": "dev:reachable", "o": "dev:n1"}
    explained = ok(client.get("/explain", params=asked | at))
    return {
        "view": rows(TRIPLES),
        "asserted": rows(f"SELECT * {{ ?s ?p ?o {OURS} }}", infer="false"),
        "export": sorted(export.text.splitlines()),
        "beliefs": ok(client.get("/beliefs", params={"speaker": "ann", **at})),
        "notes": ok(client.get("/entities", params={"type": "Note", **at})),
        "explained": {key: explained[key] for key in ("holds", "asserted", "kind", "stale")},
    }


def extend(server, rng, history):
    wanted = len(history) + 10
    while len(history) < wanted:
        if (commit := random_write(server, rng)) not in history:
            history[commit] = answers(server.client("bot"))


def compare(server, rng, history):
    client = server.client("bot")
    for commit in rng.sample(sorted(history), len(history)):
        assert answers(client, at=commit) == history[commit], commit


@pytest.mark.parametrize("seed", [6])
def test_the_past_is_exact_after_a_restart_and_an_ontology_change(tmp_path, seed):
    rng, history, data = random.Random(seed), {}, tmp_path / "store"
    with Server(data, "--ontology", "discovery") as server:
        register(server, "root", role_enum="admin")
        register(server, "bot", type_enum="Agent")
        register(server, "ann")
        extend(server, rng, history)
        compare(server, rng, history)
        frozen = ok(server.client("bot").post("/snapshots", json={"name": "early"}))
    with KnowledgeBase(data) as kb:
        kb.install(write_pack(tmp_path / "later", LATER_ONTOLOGY))
    with Server(data) as server:
        extend(server, rng, history)
        compare(server, rng, history)

        client = server.client("bot")
        rows = select(client, TRIPLES, **{"default-graph-uri": frozen["graph"]})
        assert sorted(tuple(sorted(r.items())) for r in rows) == history[frozen["commit"]]["view"]
        for _ in range(8):
            start, end = rng.sample(sorted(history), 2)
            diff = ok(client.get("/diff", params={"from": start, "to": end}))
            old, new = (set(history[commit]["view"]) for commit in (start, end))
            assert (as_rows(diff["added"]), as_rows(diff["removed"])) == (new - old, old - new)
    assert len({str(answer["view"]) for answer in history.values()}) > 10


def as_rows(triples):
    def text(term):
        return term[1:-1] if term[0] == "<" else term[1 : term.rindex('"')]

    named = (t for t in triples if not any(term.startswith("_:") for term in t.values()))
    return {tuple(sorted((key, text(term)) for key, term in t.items())) for t in named}


def test_a_reader_jumps_between_distant_commits(tmp_path):
    """Each jump replaces the reader's past, in which a retraction left its searches unfinished."""
    with KnowledgeBase(tmp_path, readers=1) as kb:
        kb.update("INSERT DATA { <urn:x:in> rdfs:range <urn:x:Box> }")
        early = kb.commits(limit=1)[0]["number"]
        for items in range(2000), [2000]:
            stated = " ".join(f"<urn:x:{n}> <urn:x:in> <urn:x:box> ." for n in items)
            kb.update(f"INSERT DATA {{ {stated} }}")
        for commit, boxes in [(early + 1, ["urn:x:box"]), (early, [])] * 2:
            assert values(kb.at(commit), "?v a <urn:x:Box>") == boxes
        assert len(list(tmp_path.rglob("*past*"))) == 1
