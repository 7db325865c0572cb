"""What the index remembers never shows in its answers."""

from itertools import product
from random import Random

import pytest

from doxa.rdf.terms import NO_GRAPH, canonical, literal
from doxa.rdf.vocabulary import XSD
from doxa.settings import Settings
from doxa.sparql import parse_query
from doxa.store.index.index import Delta, Index, Position
from doxa.store.index.lookup_cache import LookupCache
from doxa.store.views.reading import rows

NODES = ["<urn:x:a>", "<urn:x:b>", "_:c"]
PREDICATES = ["<urn:x:a>", "<urn:x:p>"]
OBJECTS = [*NODES, '"text"', literal("1", XSD.integer)]
GRAPHS = [NO_GRAPH, "<urn:x:g>", "<urn:x:h>"]
QUADS = list(product(NODES, PREDICATES, OBJECTS, GRAPHS))
EVERYTHING = parse_query("SELECT * { ?s ?p ?o }", Settings(), prefixes={})


def expected(held, lookup):
    s, p, o, graph = lookup
    wanted = s, p, o and canonical(o), graph
    return sorted(q for q in held if all(w in (None, t) for w, t in zip(wanted, q, strict=True)))


def change(index, held, chance):
    some = set(chance.sample(QUADS, chance.choice([1, 1, 2, 5, 70])))
    delta = Delta(some - held, some & held, Position())
    match chance.randrange(12):
        case 0:
            index.add(some)
            return held | some
        case 1:
            index.remove(some)
            return held - some
        case 2:
            index.drop(GRAPHS[1])
            return {quad for quad in held if quad[3] != GRAPHS[1]}
        case 3:
            found = [
                (*(row[v] for v in "spo"), "") for row in rows(index.query(EVERYTHING, [""], []))
            ]
            assert sorted(found) == expected(held, (None, None, None, NO_GRAPH))
            return held
        case 4 | 5:
            index.apply(delta)
            index.apply(Delta(delta.removed, delta.added, Position()))
            return held
    index.apply(delta)
    return held ^ some


@pytest.mark.parametrize("seed", range(5))
def test_lookups_agree_with_a_plain_set(tmp_path, seed):
    chance, index, held = Random(seed), Index(tmp_path / "index"), set()
    places = NODES, PREDICATES, [*OBJECTS, literal("01", XSD.int)], GRAPHS
    for _ in range(150):
        lookups = [
            tuple(chance.choice([None, chance.choice(terms)]) for terms in places)
            for _ in range(30)
        ]
        for lookup in lookups:
            assert sorted(index.quads(*lookup)) == expected(held, lookup)
        begun, before = index.quads(*lookups[0]), held
        held = change(index, held, chance)
        assert sorted(begun) == expected(before, lookups[0])
        for graph in {quad[3] for quad in held} - {NO_GRAPH}:
            assert index.has_graph(graph)
            assert graph in index.graphs()
    assert set(index.everything()) == held


def test_a_clone_holds_what_was_applied(tmp_path):
    index = Index(tmp_path / "index")
    index.apply(Delta(QUADS[:3], [], Position(1, "hash", 1)))
    index.clone(tmp_path / "clone")
    clone = Index(tmp_path / "clone")
    assert clone.position == index.position
    assert set(clone.quads(NODES[0], None, None)) == set(QUADS[:3])


@pytest.mark.parametrize(("length", "scans"), [(10, 20), (1_000_000, 40)])
def test_long_literals_are_not_remembered_without_end(length, scans):
    lookups, text, scanned = LookupCache(), literal("x" * length), []

    def scan(s, p, *_):
        scanned.append(s)
        return iter([(s, p, text, NO_GRAPH)])

    for n in [*range(20)] * 2:
        assert list(lookups.answer((f"<urn:x:{n}>", "<urn:x:p>", None, None), scan))
    assert len(scanned) == scans
