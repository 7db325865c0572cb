"""Reasoning as users meet it: through a real store, a real server and the command."""

import io
import json
from random import Random

import pyoxigraph as ox
import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.access.graphs import DEFAULT, pack_graph
from doxa.rdf.terms import from_quad, to_nquads
from doxa.rdf.vocabulary import OWL
from tests.reasoner import ontologies
from tests.reasoner.ontologies import LEVELS, seeds, writes
from tests.reasoner.replay import check_proof
from tests.reasoner.support import declared, level_by_level, turtle
from tests.servers import Server, doxa

LEAF = "CONSTRUCT { ?n :isLeaf true } WHERE { ?n a :Node FILTER NOT EXISTS { ?n :next ?m } }"


def pack(folder, axioms="", **rules):
    (folder / "x" / "rules").mkdir(parents=True)
    (folder / "x" / "x.ttl").write_text(f"@prefix x: <urn:x:> . {declared(axioms)}")
    for name, text in rules.items():
        (folder / "x" / "rules" / f"{name}.rq").write_text(declared(text))
    return folder / "x"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("store"), max_derived=500) as kb:
        yield kb


@pytest.fixture
def kb(shared, tmp_path):
    yield shared
    shared.update("DROP ALL")
    shared.install(pack(tmp_path / "empty"))


def insert(kb, text):
    return kb.update(declared(f"INSERT DATA {{ {text} }}"))


def delete(kb, text):
    return kb.update(declared(f"DELETE DATA {{ {text} }}"))


def holds(kb, text):
    return kb.query(declared(f"ASK {{ {text} }}"))


def test_an_export_with_inferences_is_legal_and_has_no_noise(kb):
    insert(kb, ":a :n 5 . :n rdfs:range xsd:integer ; rdfs:domain :C . :C a owl:Class")
    insert(kb, ":b owl:sameAs :c . :n owl:inverseOf :of")
    kb.export(output := io.BytesIO(), inferred=True)
    triples = [from_quad(quad)[:3] for quad in ox.parse(output.getvalue(), ox.RdfFormat.N_QUADS)]
    assert {t for t in triples if t[0] == "<urn:x:a>"} == set(turtle(":a :n 5 ; a :C ."))
    equalities = {t for t in triples if t[1] == OWL.sameAs}
    assert equalities == set(turtle(":b owl:sameAs :c . :c owl:sameAs :b ."))
    assert "<urn:x:of>" not in {t[1] for t in triples}


def test_a_property_chain_comes_and_goes_with_its_axiom(kb):
    insert(kb, ":t :taskOf :p . :p :ownedBy :org")
    insert(kb, ":in owl:propertyChainAxiom (:taskOf :ownedBy)")
    assert holds(kb, ":t :in :org")
    kb.update(declared("DELETE WHERE { :in owl:propertyChainAxiom ?list }"))
    assert not holds(kb, ":t :in :org")


def test_a_path_lasts_as_long_as_one_way_is_left(kb):
    insert(kb, ":to a owl:TransitiveProperty . :a :to :b, :c . :b :to :d . :c :to :d")
    assert delete(kb, ":a :to :d")["removed"] == 0
    delete(kb, ":b :to :d")
    assert holds(kb, ":a :to :d")
    delete(kb, ":c :to :d")
    assert not holds(kb, ":a :to :d")


def test_a_loop_through_negation_is_refused_whichever_part_comes_last(kb, tmp_path):
    loop = ":isLeaf rdfs:subPropertyOf :next ."
    insert(kb, ":a a :Node")
    with pytest.raises(DoxaError, match="x/leaf leads to the very thing"):
        kb.install(pack(tmp_path / "looped", loop, leaf=LEAF))
    assert not holds(kb, ":a :isLeaf true")

    kb.install(pack(tmp_path / "sound", leaf=LEAF))
    with pytest.raises(DoxaError, match="x/leaf leads to the very thing"):
        insert(kb, loop)
    assert holds(kb, ":a :isLeaf true")
    insert(kb, ":a :next :b")
    assert not holds(kb, ":a :isLeaf true")


def test_a_clash_that_rests_on_absence_is_refused(kb, tmp_path):
    axioms = ":isLeaf rdfs:domain :Leaf . :Leaf owl:disjointWith :Hub ."
    kb.install(pack(tmp_path, axioms, leaf=LEAF))
    insert(kb, ":a a :Node, :Hub ; :next :b")
    with pytest.raises(DoxaError, match="cax-dw"):
        delete(kb, ":a :next :b")
    assert not holds(kb, ":a a :Leaf")


def test_every_way_in_warns_of_axioms_outside_rl(kb, tmp_path):
    axiom = ":Car rdfs:subClassOf [ owl:onProperty :wheel ; owl:minCardinality 4 ] ."
    [warning] = kb.install(pack(tmp_path, axiom))["warnings"]
    assert "owl:minCardinality" in warning
    assert ":Car" in warning
    assert insert(kb, axiom)["warnings"] == [warning]
    assert kb.load(tmp_path / "x" / "x.ttl")["warnings"] == [warning]
    assert "warnings" not in insert(kb, ":Car rdfs:subClassOf :Vehicle")


@pytest.mark.parametrize("guard", ["", "FILTER NOT EXISTS { ?a a :Done }"])
def test_a_rule_that_runs_away_is_refused(kb, tmp_path, guard):
    rule = f"CONSTRUCT {{ ?a :n ?m }} WHERE {{ ?a :n ?n BIND(?n + 1 AS ?m) {guard} }}"
    kb.install(pack(tmp_path, count=rule))
    commit = kb.commit
    with pytest.raises(DoxaError, match="DOXA_MAX_DERIVED") as refusal:
        insert(kb, ":a :n 0")
    assert (refusal.value.code, kb.commit) == ("derivation-budget", commit)
    assert not holds(kb, ":a :n ?n")


@pytest.mark.parametrize("hidden", ["before", "after"])
def test_a_rule_that_runs_away_for_some_readers_is_refused(kb, tmp_path, hidden):
    rule = "?a :n ?n BIND(?n + 1 AS ?m) FILTER NOT EXISTS { ?a a :Done }"
    kb.install(pack(tmp_path, count=f"CONSTRUCT {{ ?a :n ?m }} WHERE {{ {rule} }}"))
    (tmp_path / "done.ttl").write_text(declared(":a a :Done ."))
    kb.load(tmp_path / "done.ttl", graph="urn:x:secret", visibility="private")
    if hidden == "after":
        insert(kb, ":a a :Done ; :n 0")
    shown = f"GRAPH {DEFAULT} {{ :a a :Done }}"
    write, text = (insert, ":a :n 0") if hidden == "before" else (delete, shown)
    with pytest.raises(DoxaError, match="DOXA_MAX_DERIVED"):
        write(kb, text)


def test_the_budget_for_what_rests_on_absence_is_per_write(tmp_path):
    leaves = declared("SELECT ?n { ?n :isLeaf true }")
    with KnowledgeBase(tmp_path / "store", max_derived=100, max_derived_per_quad=2) as kb:
        kb.install(pack(tmp_path, leaf=LEAF))
        insert(kb, "".join(f":n{n} a :Node ." for n in range(150)))
        insert(kb, ":Job rdfs:subClassOf :Node . :job a :Job")
    with KnowledgeBase(tmp_path / "store", max_derived=100, max_derived_per_quad=2) as kb:
        assert len(list(kb.query(leaves))) == 151
        insert(kb, ":last a :Node")
        assert len(list(kb.query(leaves))) == 152


@pytest.mark.parametrize("nodes", [40, 400])
def test_an_axiom_that_derives_too_much_is_refused(kb, nodes):
    insert(kb, "".join(f":n{n} :to :n{n + 1} ." for n in range(nodes)))
    with pytest.raises(DoxaError, match="DOXA_MAX_DERIVED"):
        insert(kb, ":to a owl:TransitiveProperty")
    assert not holds(kb, ":n0 :to :n2")


@pytest.mark.parametrize("seed", seeds(2))
def test_random_updates_equal_a_recompute_and_have_proofs(kb, tmp_path, seed):
    random = Random(seed)
    levels = [[ontologies.rule(random, level)] for level in range(LEVELS)]
    rules = {f"r{level}": text for level, [text] in enumerate(levels)}
    kb.install(pack(tmp_path, **rules))
    forms = ontologies.FACTS * 12 + ontologies.DEFINING + ontologies.EQUATING
    quads = set()
    for change in writes(random, forms + ontologies.ON_DERIVED, [DEFAULT], 15):
        added, removed = ({tuple(map(named, quad)) for quad in side} for side in change)
        old, new = (to_nquads((*q[:3], "") for q in side) for side in (removed, added))
        kb.update(f"DELETE DATA {{ {old} }} ; INSERT DATA {{ {new} }}")
        quads = (quads - removed) | added
        view = {tuple(map(str, triple)) for triple in kb.query(OURS)}
        assert view == ours(level_by_level([quad[:3] for quad in quads], levels))

    texts = {f"x/{name}": declared(text) for name, text in rules.items()}
    for triple in view:
        check_proof(kb.explain(*triple)["proof"], quads, view, texts)


OURS = 'CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(STRSTARTS(STR(?s), "urn:x:")) }'


def ours(triples):
    return {triple for triple in triples if triple[0].startswith("<urn:x:")}


def named(term):
    """An update cannot name a stored blank node."""
    return f"<urn:x:{term[2:]}>" if term[0] == "_" else term


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    axioms = ":Job rdfs:subClassOf :Node . :Job owl:disjointWith :Hub ."
    with Server(folder / "store", "--ontology", pack(folder, axioms, leaf=LEAF)) as server:
        admin = {"name": "Ann", "speaker_id": "ann", "role_enum": "admin"}
        person = {"type": "Person", "id": "ann", "properties": admin}
        server.client("ann").post("/entities", json=person).raise_for_status()
        yield server


def update(server, text):
    return server.client("ann").post("/sparql", data={"update": text})


def explain(server, s, p, o):
    return server.client().get("/explain", params={"s": s, "p": p, "o": o})


def test_a_proof_reaches_down_to_who_said_what(server):
    commit = int(update(server, "INSERT DATA { x:lint a x:Job }").headers["Doxa-Commit"])
    answer = explain(server, "<urn:x:lint>", "x:isLeaf", "true").json()
    assert (answer["holds"], answer["asserted"]) == (True, False)
    proof = answer["proof"]
    assert proof["rule"] == "x/leaf"
    assert proof["absent"] == [[{"s": "<urn:x:lint>", "p": "<urn:x:next>", "o": "?m"}]]
    [step] = proof["premises"]
    axiom, fact = step["premises"]
    assert (step["rule"], axiom["graph"]) == ("cax-sco", pack_graph("x"))
    assert (fact["graph"], fact["speaker"], fact["commit"]) == (DEFAULT, "ann", commit)

    command = ("explain", "--url", server.url, "x:lint", "x:isLeaf")
    lines = doxa(*command, "true").stdout.splitlines()
    assert [line.rpartition("  [")[2] for line in lines[:2]] == ["by x/leaf]", "by cax-sco]"]
    assert lines[3].endswith(f"by ann, commit {commit}]")
    assert lines[4].endswith("[absent]")
    denied = doxa(*command, "false", "--json")
    assert (denied.returncode, json.loads(denied.stdout)["holds"]) == (1, False)


def test_a_literal_is_found_by_value_and_shown_as_written(server):
    update(server, "INSERT DATA { x:tea x:price 19.90 }")
    answer = explain(server, "x:tea", "x:price", "19.9").json()
    assert answer["asserted"]
    assert answer["proof"]["o"].startswith('"19.90"')


def test_what_is_true_of_everything_holds_though_it_is_not_stored(server):
    assert explain(server, "x:tea", "owl:sameAs", "x:tea").json()["proof"]["rule"] == "eq-ref"
    assert not explain(server, '"tea"', "rdf:type", "x:Job").json()["holds"]
    assert explain(server, "x:tea", "no such term", "x:tea").status_code == 400


def test_a_clash_refuses_a_write_but_a_load_only_reports_it(server):
    client, text = server.client("ann"), "<urn:x:both> a <urn:x:Job>, <urn:x:Hub> ."
    refusal = update(server, f"INSERT DATA {{ {text} }}")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "clash")
    [clash] = refusal.json()["clashes"]
    stated = {(*triple, DEFAULT) for triple in turtle(text)}
    check_proof(clash, {*stated, (*turtle(":Job owl:disjointWith :Hub .")[0], pack_graph("x"))}, ())

    upload = {"content": text, "headers": {"Content-Type": "text/turtle"}}
    assert client.post("/store?default&strict=true", **upload).status_code == 409
    assert client.get("/inconsistencies").json()["count"] == 0
    assert client.post("/store?default", **upload).json()["clash_count"] == 1
    assert [c["rule"] for c in client.get("/inconsistencies").json()["clashes"]] == ["cax-dw"]

    assert update(server, "INSERT DATA { x:both x:next x:lint }").is_success
    assert update(server, "DELETE DATA { x:both a x:Hub }").is_success
    assert client.get("/inconsistencies").json() == {"count": 0, "clashes": []}
