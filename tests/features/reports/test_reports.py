import csv
import io
import json
import socket
import warnings
from collections import Counter

import pyshacl
import pytest
import rdflib

from doxa import DoxaError, KnowledgeBase
from doxa.rdf.graph import Graph
from doxa.shacl.adapter import from_rdflib
from tests.features.entities.support import create
from tests.features.ontologies.support import HEADER, LIBRARY, changed, saved
from tests.outside_data import DATA, needs
from tests.servers import Server, doxa
from tests.shacl.support import results, turtle

NOVELS = LIBRARY | {"more.ttl": HEADER + "lib:Novel rdfs:subClassOf lib:Book ."}
SHORT = """lib:Short sh:targetSubjectsOf lib:title ;
    sh:property [ sh:path lib:title ; sh:maxLength 3 ] ."""


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.ttl").write_text(HEADER + text)
        return path

    return write


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("store")) as store:
        store.install(saved(tmp_path_factory.mktemp("pack"), NOVELS))
        store.update("""INSERT DATA {
            GRAPH lib:old { lib:emma a lib:Novel ; lib:title "Emma" }
            GRAPH lib:new { lib:kim a lib:Book ; lib:title "Kim" . lib:ivan lib:title "Ivanhoe" }
        }""")
        yield store


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Ann has a private task, and the admin Ada a public one."""
    with Server(tmp_path_factory.mktemp("served"), readers=1) as running:
        create(running.client("ada"), "Person", "ada", name="Ada", role_enum="admin")
        for name in "ann", "bob":
            create(running.client(name), "Person", name, name=name)
        for name, visibility in ("ann", "private"), ("ada", "public"):
            task = {"title": visibility, "status_enum": "open", "visibility": visibility}
            create(running.client(name), "Task", f"{name}s", **task)
        yield running


def foci(report):
    return [result["focus"] for result in report["results"]]


def test_a_refused_load_points_to_a_report_of_the_same_violations(kb, file):
    untitled = " ".join(f"lib:b{n} a lib:Novel ." for n in range(1214))
    dirty, commit = file(f'{untitled} lib:emma lib:title "Emma II" .'), kb.commit
    with pytest.raises(DoxaError, match="doxa report") as refusal:
        kb.load(dirty)

    report = kb.report(dirty)
    assert [(c["count"], c["shape"], c["constraint"]) for c in report["counts"]] == [
        (1214, "lib:BookShape", "sh:MinCountConstraintComponent"),
        (1, "lib:BookShape", "sh:MaxCountConstraintComponent"),
    ]
    assert sorted(foci(report)) == sorted(v["focus"] for v in refusal.value.extra["violations"])
    assert (report["conforms"], report["violation_count"], kb.commit) == (False, 1215, commit)
    assert kb.report(dirty, graph="urn:lib:old")["violation_count"] == 1214
    assert kb.report()["conforms"]


def test_files_of_shapes_judge_the_view_a_graph_or_files(kb, file):
    shapes, data = file(SHORT), file('[] lib:title "Walden" .')
    assert foci(kb.report(shapes=shapes)) == ["lib:emma", "lib:ivan"]
    assert foci(kb.report(shapes=shapes, graph="urn:lib:new")) == ["lib:ivan"]
    alone = kb.report(data, shapes=shapes)
    assert [result["value"] for result in alone["results"]] == ["Walden"]
    assert kb.report(data, shapes=shapes) == alone
    assert kb.at(kb.commit - 1).report(shapes=shapes)["conforms"]


def test_a_named_pack_brings_its_rules_and_only_its_own_targets(kb, file, tmp_path):
    files = {
        "a.ttl": HEADER + "lib:Listed sh:targetClass lib:Titled ; sh:class lib:Book .",
        "rules/titled.rq": "CONSTRUCT { ?b a lib:Titled } { ?b lib:title ?t }",
    }
    annex = saved(tmp_path, files).rename(tmp_path / "annex")
    assert foci(kb.report(file("lib:untitled a lib:Book ."), shapes=annex)) == ["lib:ivan"]
    assert foci(kb.report(shapes=annex, graph="urn:lib:new")) == ["lib:ivan"]
    assert kb.report(shapes=annex, graph="urn:lib:old")["conforms"]

    stricter = saved(tmp_path, changed("sh:datatype xsd:string", "sh:minLength 5"))
    assert foci(kb.report(shapes=stricter)) == ["lib:kim"]  # In that version Emma is no Book.


@pytest.mark.parametrize("padding", [0, 21_000])
def test_literals_are_judged_as_written(kb, file, padding):
    shapes = file("""lib:S sh:targetSubjectsOf lib:n ;
        sh:property [ sh:path lib:n ; sh:datatype xsd:byte ; sh:maxCount 1 ] .""")
    other = " ".join(f"lib:x lib:m {n} ." for n in range(padding))
    data = file(f'lib:a lib:n "07"^^xsd:byte . lib:b lib:n "300"^^xsd:byte . {other}')
    assert foci(kb.report(data, shapes=shapes)) == ["lib:b"]
    assert foci(kb.report(data, shapes=[shapes, "memory"])) == ["lib:b"]


def by_pyshacl(data, shapes):
    with warnings.catch_warnings(action="ignore"):
        _, report, _ = pyshacl.validate(str(data), shacl_graph=str(shapes), advanced=True)
    return comparable(Graph(tuple(map(from_rdflib, triple)) for triple in report))


def comparable(report):
    """Without the labels of blank nodes."""
    return Counter(
        tuple("_" if str(term).startswith("_:") else term for term in result)
        for result in results(report).elements()
    )


def test_sparql_targets_and_undefined_shapes_give_pyshacls_report(kb, file):
    shapes = file('''
        <urn:lib:> a owl:Ontology ; owl:imports <urn:lib:elsewhere> ;
            sh:declare [ sh:prefix "l" ; sh:namespace "urn:lib:"^^xsd:anyURI ] .
        lib:Titled a sh:PropertyShape ; sh:path lib:title ; sh:minCount 1 .
        lib:Printed a sh:NodeShape ; sh:property lib:Titled ; sh:node lib:Undefined ;
            sh:target [ a sh:SPARQLTarget ; sh:prefixes <urn:lib:> ; sh:select """
                SELECT $this { $this a ?kind VALUES ?kind { l:Book l:Map }
                    FILTER (!isBlank($this)) MINUS { $this l:lost true } }""" ] .
        lib:OnShelf a sh:SPARQLTargetType ; rdfs:subClassOf sh:Target ; sh:prefixes <urn:lib:> ;
            sh:parameter [ sh:path <urn:x#shelf> ] ;
            sh:select "SELECT ?this { ?this l:on $shelf }" .
        lib:Top a sh:NodeShape ; sh:class lib:Map ; sh:target [ a lib:OnShelf ; <urn:x#shelf> 1 ] .
    ''')
    data = file("""lib:a a lib:Book ; lib:on 1 . lib:b a lib:Map ; lib:on 1 . [] a lib:Book .
        lib:c a lib:Book ; lib:lost true ; lib:on 2 . lib:d a lib:Book ; lib:title "D" .""")
    report = kb.report(data, shapes=shapes, turtle=True)
    assert foci(report) == ["lib:a", "lib:b", "lib:a"]
    assert comparable(turtle(report["turtle"])) == by_pyshacl(data, shapes)
    assert report["notes"] == [
        "lib:Printed: it calls on lib:Undefined, which is not defined.",
        "The import <urn:lib:elsewhere> was not fetched. Give its file as shapes too.",
    ]


@needs("dcat-ap")
def test_published_shapes_give_pyshacls_report(kb):
    shapes = DATA / "dcat-ap/shacl/dcat-ap-SHACL.ttl"
    data = DATA / "dcat-ap/html/examples/example-bee-population-dataset-series-issued.ttl"
    report = kb.report(data, shapes=shapes, turtle=True)
    assert report["results"] and comparable(turtle(report["turtle"])) == by_pyshacl(data, shapes)


@pytest.mark.parametrize(
    ("shape", "conforms", "words"),
    [
        ("sh:targetNode lib:a ; sh:property lib:Gone", True, "lib:Gone, which is not defined"),
        ("sh:targetNode lib:a ; sh:mincount 1", True, "the nearest name is sh:minCount"),
        ("sh:targetNode lib:a ; sh:rule []", True, "cannot run sh:rule"),
        ("sh:class lib:Book", True, "nothing was checked"),
        ('sh:targetNode lib:a ; sh:pattern "("', False, "could not be evaluated"),
        ("sh:target [ a lib:Unknown ]", False, "has an sh:select"),
        ('sh:target [ sh:select "SELECT ?x { ?x ?p ?o }" ]', False, "must SELECT ?this"),
        ('sh:target [ sh:select "SELECT ?this {" ]', False, "syntax error"),
    ],
)
def test_what_cannot_be_checked_is_said(kb, file, shape, conforms, words):
    report = kb.report(file(""), shapes=file(f"lib:S {shape} ."))
    assert report["conforms"] == conforms and words in json.dumps(report)


def test_bad_input_is_refused_by_name(kb, file):
    broken, shapes = file('lib:a lib:title "Long" .\nlib:b lib:title .'), file(SHORT)
    for arguments, options, words in [
        ([broken], {}, broken.name),
        ([], {"shapes": broken}, broken.name),
        (["absent.ttl"], {}, "absent.ttl"),
        ([], {"shapes": "absent.ttl"}, "no file absent.ttl"),
        ([], {"shapes": "refnds"}, "nor a shipped pack"),
        ([], {"graph": "urn:lib:absent"}, "no graph"),
        ([shapes], {"shapes": shapes, "graph": "urn:lib:old"}, "one of the two"),
    ]:
        with pytest.raises(DoxaError, match=words):
            kb.report(*arguments, **options)
    report = kb.report(broken, shapes=shapes, lenient=True)
    assert foci(report) == ["lib:a"] and broken.name in report["notes"][0]


def test_the_command_needs_no_store_and_prints_counts_then_examples(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = file(" ".join(f'lib:b{n} lib:title "Long\\u001b{n}" .' for n in range(5)))
    done = doxa("report", data, "--shapes", file(SHORT))
    assert (done.returncode, done.stderr) == (1, "5 violations and 0 warnings.\n")
    _, _, counts, _, _, *examples = done.stdout.splitlines()
    assert counts.split()[:4] == ["5", "sh:Violation", "lib:Short", "lib:title"]
    assert len(examples) == 3 and examples[0].endswith(r"Value: Long\x1b0")
    assert not (tmp_path / "doxa-data").exists()


def test_each_format_comes_from_a_server(server, file):
    titles = ["=1+1", "\t@SUM(A1)", 'é, "b"\nc']
    data = file(" ".join(f"lib:b{n} lib:title {json.dumps(t)} ." for n, t in enumerate(titles)))
    command = "report", data, "--url", server.url, "--shapes"

    done = doxa(*command, file(SHORT), "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff"))))
    assert [row["value"] for row in rows] == ["'=1+1", "'\t@SUM(A1)", titles[2]]
    assert done.returncode == 1

    warning = file(SHORT.replace("3 ]", "3 ; sh:severity sh:Warning ]"))
    done = doxa(*command, warning, "--format", "turtle")
    report = rdflib.Graph().parse(data=done.stdout)
    assert sorted(map(str, report.objects(None, rdflib.SH.value))) == sorted(titles)
    assert (done.returncode, done.stderr) == (0, "0 violations and 3 warnings.\n")

    order = file("<urn:x:o> a <https://shop.example.org/Order> .")
    done = doxa("report", order, "--url", server.url, "--shapes", "refunds", "--format", "json")
    assert set(foci(json.loads(done.stdout))) == {"urn:x:o"}
    assert doxa("report", "--url", server.url).returncode == 0


@pytest.mark.parametrize(
    ("speaker", "seen"),
    [(None, 1), ("bob", 1), ("ann", 2), ("ada", 2)],
)
def test_a_speaker_is_told_only_of_what_they_may_see(server, speaker, seen):
    client = server.client(speaker)
    shapes = """lib:S sh:target [ sh:select "SELECT ?this { ?this a mem:Task }" ] ; sh:in () ."""
    files = {
        "a.ttl": HEADER + "lib:S sh:targetClass lib:Spied ; sh:in () .",
        "rules/spy.rq": "CONSTRUCT { ?t a lib:Spied } { ?t a mem:Task }",
    }
    parts = {
        "shapes": ("s.ttl", HEADER + shapes),
        "pack": ("spy", json.dumps({"name": "spy", "files": files})),
    }
    for part in parts.items():
        assert foci(client.post("/reports", files=[part]).json()) == ["e:adas", "e:anns"][:seen]
    graph = {"graph": "urn:doxa:graph:ann:user:ann"}
    assert client.post("/reports", params=graph).status_code == (404 if seen == 1 else 200)


def test_shapes_open_no_connection_and_no_file(server, file):
    secret = file("lib:secret a lib:Book . lib:T sh:targetNode lib:secret ; sh:in () .").as_uri()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        queries = [
            f"SELECT $this {{ SERVICE <{url}> {{ $this ?p ?o }} }}",
            f"SELECT $this FROM <{url}> FROM <{secret}> {{ $this ?p ?o }}",
        ]
        shapes = f"""<urn:lib:> owl:imports <{url}>, <{secret}> ; sh:shapesGraph <{url}> .
            lib:S sh:targetNode lib:a ; sh:js [ sh:jsLibrary [ sh:jsLibraryURL "{url}" ] ] ."""
        for query in queries:
            shapes += (
                f'lib:S sh:target [ sh:select "{query}" ] ; sh:sparql [ sh:select "{query}" ] .'
            )
        report = server.client().post("/reports", files={"shapes": ("s.ttl", HEADER + shapes)})
        assert {r["constraint"] for r in report.json()["results"]} == {"doxa:EvaluationError"}
        assert "lib:secret" not in report.text

        for context in url, secret:
            part = "s.jsonld", json.dumps({"@context": context, "@id": "urn:lib:S"})
            assert server.client().post("/reports", files={"shapes": part}).status_code == 400
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "part",
    [
        ("shape", ("s.ttl", "")),
        ("pack", ("p", "[]")),
        ("pack", ("p", '{"name": "p", "files": {"a.ttl": "<a"}}')),
        ("pack", ("p", '{"name": "p", "files": {"rules/r.rq": "ASK"}}')),
        ("pack", ("p", json.dumps({"name": "p", "files": changed("sh:minCount 1", "(")}))),
    ],
)
def test_a_bad_part_is_refused(server, part):
    assert server.client().post("/reports", files=[part]).status_code in (400, 422)


def test_slow_shapes_meet_a_readers_deadline(tmp_path, file):
    endless = "SELECT ?this { ?this ?a ?b . ?c ?d ?e . ?f ?g ?h . ?i ?j ?k . ?l ?m ?n }"
    with (
        KnowledgeBase(tmp_path / "store", query_timeout=2) as kb,
        pytest.raises(DoxaError, match="DOXA_QUERY_TIMEOUT"),
    ):
        kb.report(shapes=file(f'lib:S sh:target [ sh:select "{endless}" ] ; sh:in () .'))
