"""A replaced graph changes only where it differs, blank nodes included, and a diff shows where."""

import json
import random
from collections import Counter

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.features.graphs.blank_nodes import pair_blank_nodes
from tests.features.graphs.support import PREFIX, refusal, upload, values

G = "urn:x:g"


def products(prices, order=1):
    return "\n".join(
        f"""[] :sku {n} ; :offer [ :price {price} ; :seller [ :name "Acme" ] ] ;
            :sizes ("S" "M") ."""
        for n, price in list(enumerate(prices))[::order]
    )


def put(client, text, graph=G):
    report = upload(client, "PUT", text, graph=graph).raise_for_status().json()
    return report["added"], report["removed"]


def canonical(quads):
    dataset = ox.Dataset(quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def test_one_price_in_a_dump_is_one_triple_out_and_one_in(ann, remote):
    prices = [f"{n % 7}.50" for n in range(2000)]
    put(ann, products(prices))
    prices[1234] = "19.90"
    assert put(ann, products(prices, order=-1)) == (1, 1)

    diff = ann.get("/diff", params={"graph": G}).json()
    [old], [new] = diff["removed"], diff["added"]
    assert (old["s"], old["o"][:6], new["o"][:7]) == (new["s"], '"2.50"', '"19.90"')
    assert remote("diff", "--graph", G).stdout.splitlines() == [
        f"{sign} {t['s']} {t['p']} {t['o']} ." for sign, t in (("-", old), ("+", new))
    ]
    assert values(ann, "?p :sku 1234 ; :offer/:price ?x") == ["19.9"]


CHANGES = {
    "a twin more": (":a :p [ :n 1 ], [ :n 1 ] .", ":a :p [ :n 1 ], [ :n 1 ], [ :n 1 ] .", (2, 0)),
    "a deep value": (":a :p [ :p [ :p [ :n 1 ]]] .", ":a :p [ :p [ :p [ :n 2 ]]] .", (1, 1)),
    "an item in a list": (":a :p (1 2 3 4 5 6) .", ":a :p (1 2 9 3 4 5 6) .", (3, 1)),
    "a ring": (*["_:a :p _:b . _:b :p _:c . _:c :p _:a . _:d :p _:e . _:e :p _:d ."] * 2, (0, 0)),
    "a spelling": (":a :p [ :n 1.5 ; :m 1 ] .", ":a :p [ :n 1.50 ; :m 1 ] .", (1, 1)),
    "another owner": (":a :p [ :n 1 ; :m 2 ] .", ":b :p [ :n 1 ; :m 2 ] .", (1, 1)),
}


@pytest.mark.parametrize(("old", "new", "counts"), CHANGES.values(), ids=CHANGES)
def test_only_the_difference_is_written_and_the_graph_is_the_file(ann, old, new, counts):
    put(ann, old)
    assert put(ann, new) == counts
    stored = ann.get("/store", params={"graph": G}, headers={"Accept": "text/turtle"}).text
    graphs = (ox.parse(text, ox.RdfFormat.TURTLE) for text in (stored, PREFIX + new))
    assert canonical(next(graphs)) == canonical(next(graphs))


def test_a_node_that_another_graph_describes_is_not_taken_over(ann):
    both = ":g { _:b :name 'Ann' ; :kind :person } :h { _:b :salary 5 }"
    upload(ann, "POST", both, "application/trig").raise_for_status()
    put(ann, "[] :name 'Bo' ; :kind :person .")
    assert values(ann, "?b :name ?x ; :salary 5") == []


@st.composite
def forests(draw):
    """Trees of blank nodes with so few labels that many look alike."""
    quads = set()
    for n in range(draw(st.integers(1, 25))):
        parent = draw(st.sampled_from(["<a:root>", "", *(f"_:{m}" for m in range(n))]))
        if parent:
            quads.add((parent, draw(st.sampled_from(["<a:p>", "<a:q>"])), f"_:{n}", G))
        if value := draw(st.sampled_from(["", '"1"', '"2"'])):
            quads.add((f"_:{n}", "<a:n>", value, G))
    return sorted(quads)


def renamed(quads, names):
    return [(names.get(s, s), p, names.get(o, o), g) for s, p, o, g in quads]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(forests(), forests(), st.integers())
def test_the_same_trees_pair_exactly_and_no_two_nodes_ever_merge(old, other, seed):
    numbers = random.Random(seed).sample(range(25), 25)
    fresh = {f"_:{n}": f"_:new{m}" for n, m in enumerate(numbers)}
    same = sorted(renamed(old, fresh))
    assert sorted(renamed(same, pair_blank_nodes(old, same))) == old
    assert set(Counter(pair_blank_nodes(old, renamed(other, fresh)).values()).values()) <= {1}


def test_an_empty_file_warns_how_to_get_the_triples_back_and_strict_refuses(run):
    replace = "load", "-", "--format", "ttl", "--graph", G, "--replace"
    run(*replace, input=f"{PREFIX}:a :n 1, 2, 3 .")
    assert "remove 3 triples" in run(*replace, "--strict", input="", status=1).stderr
    emptied = run(*replace, input="")
    assert "removed 3 triples" in emptied.stderr
    assert "Added 0 and removed 3." in emptied.stdout
    assert not run("export", "--graph", G).stdout
    advice = emptied.stderr.rpartition("doxa ")[2].split()
    assert len(run(*advice).stdout.splitlines()) == 3
    assert not run(*replace, "--strict", input="").stderr, "nothing is left to lose"

    diff = json.loads(run("diff", "--graph", G, "--json", advice[-1]).stdout)
    assert (len(diff["removed"]), diff["added"]) == (3, [])


def test_a_graphs_diff_leaves_out_other_graphs_and_inferences(kb):
    assert kb.diff()["from"] == 0
    start = kb.commit
    kb.update(f"{PREFIX}INSERT DATA {{ GRAPH :g {{ :a :p 01 }} :p rdfs:domain :C }}")
    assert len(kb.diff()["added"]) > 2
    [added] = kb.diff(graph=G)["added"]
    assert added["o"].startswith('"01"')
    kb.update(f"DROP GRAPH <{G}>")
    assert kb.diff(graph=G)["removed"] == kb.diff(start, start + 1, graph=G)["added"] == [added]


def test_a_graphs_diff_is_for_staff_and_for_graphs_that_there_are(server, ann):
    upload(ann, "PUT", ":a :n 1 .", graph=G, visibility="private")
    assert server.client("uma").get("/diff", params={"graph": G}).status_code == 403
    for graph in "urn:x:none", "urn:doxa:catalog", "urn:doxa:layer::staff":
        assert refusal(ann.get("/diff", params={"graph": graph})) == (404, "unknown-graph")
