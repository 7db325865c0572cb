"""A lenient load skips what is faulty, says where, keeps the rest, and invents nothing."""

import pytest

from doxa.rdf.vocabulary import RDF
from tests import servers
from tests.features.graphs.support import PREFIX, refusal, upload

GOOD = ':b :name "Bo" .\n:c :name """C.\n:x :y :z .\n""" ; :age 3 .\n'
KEPT = {"b name Bo", "c name C.\n:x :y :z .\n", "c age 3"}


def load(client, content, format="turtle"):
    """The quads that are stored, and the warnings. Turtle gets its prefix in line 1."""
    content = content if format in ("turtle", "trig") else content.encode()
    response = upload(client, "POST", content, format=format, lenient="true")
    assert response.is_success, response.text
    pattern = 'GRAPH ?g { ?s ?p ?o } FILTER CONTAINS(STR(?p), "urn:x:")'
    rows = servers.select(client, f"SELECT * {{ {pattern} }}")
    quads = {" ".join([r["s"], r["p"], r["o"], *[r["g"]] * ("urn:x:" in r["g"])]) for r in rows}
    return {quad.replace("urn:x:", "") for quad in quads}, response.json()["warnings"]


@pytest.mark.parametrize(
    "fault",
    [
        ':a :name "Ann .',
        ":a :name 'Ann.",
        ':a :name Ann" .',
        ':a :age 1 ; :name "Ann ;\n  :nick "A" .',
        ':a :name """Ann .',
        ":a :name '''Ann.\nIt's more.\n  And so on' .",
        ":a :knows <urn:x:b .",
        ":a :knows [ :age 1 .",
        ":a :knows ( :b",
        ":a :age 1",
        ":a :age 1 ;",
        ":a :age",
        ":a :age 1\n  :size 2 .",
        ":a :age 1 }",
        'no:a :example """\n:x :y :z .\n""" .',
        ':a :example """\n:x :y :z .\n"""',
    ],
)
def test_one_statement_of_turtle_is_skipped(ann, fault):
    quads, [warning] = load(ann, f":first :age 0 .\n{fault}\n{GOOD}")
    assert quads == KEPT | {"first age 0"}
    assert "line 3: " in warning
    assert ("to the end of line" in warning) == ("\n" in fault)


def test_the_command_keeps_all_records_but_one(tmp_path):
    lines = [f':p{n} :name "Name {n}" .\n' for n in range(1000)]
    lines[10] = ':a :name "Ann .\n'
    (file := tmp_path / "people.ttl").write_text(PREFIX + "".join(lines))
    data = ("--data", tmp_path / "data")
    loaded = servers.doxa("load", file, "--lenient", *data)
    assert "line 12: a quote is not closed" in loaded.stdout + loaded.stderr
    assert sorted(servers.doxa("export", *data).stdout.splitlines()) == sorted(
        f'<urn:x:p{n}> <urn:x:name> "Name {n}" .' for n in range(1000) if n != 10
    )


@pytest.mark.parametrize("end", ['"Ann .', '"""Ann .', "<urn:x:b .", "[ .", '"Ann"'])
def test_one_line_of_ntriples_is_skipped(ann, end):
    content = f'<urn:x:a> <urn:x:name> {end}\n<urn:x:b> <urn:x:name> "Bo" .\n'
    quads, [warning] = load(ann, content, "ntriples")
    assert quads == {"b name Bo"}
    assert "line 1: " in warning


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("@prefix y: <urn:x:y>\ny:a :age 1 .", {"ya age 1"}),
        ("@prefix : <urn:y: .\n:a :age 1 .", set()),
        ("BASE <http://a/>\n@base <http://b/ .\n<a> :age 1 . :b :age 2 .", {"b age 2"}),
        (":a :age 1\nPREFIX y: <urn:x:y>\ny:a :age 2 .", {"ya age 2"}),
        ("{ { :x :y 1 } :y 2 . :x :y 3 . } => { :x :y 4 . } .\n:a :age 1 .", {"a age 1"}),
    ],
)
def test_directives_and_formulas_invent_nothing(ann, content, kept):
    quads, warnings = load(ann, content)
    assert quads == kept
    assert warnings


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (':g {\n  :a :name "Ann .\n  :a :age 1\n}', {"a age 1 g"}),
        (':g { :a :age 1 . :a :name "Ann . }', {"a age 1 g"}),
        (":a :age 1\nGRAPH :g { :a :age 2 }", {"a age 2 g"}),
        (":g { :a :age 1 .\n:h { :a :age 2 }", {"a age 1 g", "a age 2 h"}),
        ("<urn:x:g {\n  :a :secret 1 .\n}", set()),
        ("no:g\n{\n  :a :secret 1 .\n}", set()),
        (":a :age 1 .\n:g\n  :a :secret 1 .\n  :a :secret 2 .\n}", {"a age 1"}),
    ],
)
def test_trig_keeps_each_triple_in_its_graph_or_not_at_all(ann, content, kept):
    quads, warnings = load(ann, f"{content}\n:b :age 9 .", "trig")
    assert quads == kept | {"b age 9"}
    assert warnings


def test_the_last_value_of_a_file_that_is_cut_short_is_not_taken(ann):
    quads, _ = load(ann, ":g { :a :age 1 . :a :size 12", "trig")
    assert quads == {"a age 1 g"}


def test_an_rdf_id_may_be_used_once_under_each_base(ann):
    def document(second):
        return f"""<r:RDF xmlns:r="{RDF}" xmlns="urn:x:" xml:base="http://a/">
            <r:Description r:ID="n" ><age>1</age></r:Description>
            <r:Description {second}</age></r:Description></r:RDF>"""

    for repeated in ('r:ID="n"><age>2', '><age r:ID="n">2', 'r:ID="n" xml:base="#x"><age>2'):
        response = upload(ann, "POST", document(repeated).encode(), format="rdfxml")
        assert refusal(response) == (400, "syntax-error")
        assert "line 3: the rdf:ID 'n'" in response.text
    quads, [_] = load(ann, document('r:ID="n"><age>2'), "rdfxml")
    assert quads == {"http://a/#n age 1", "http://a/#n age 2"}
    ann.delete("/store")
    quads, [] = load(ann, document('r:ID="n" xml:base="b"><age>2'), "rdfxml")
    assert quads == {"http://a/#n age 1", "http://a/b#n age 2"}
