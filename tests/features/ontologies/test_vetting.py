import pytest

from doxa.errors import DoxaError
from doxa.features.ontologies.vetting import vet
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack, read_pack
from doxa.settings import Settings
from tests.features.ontologies.support import HEADER, LIBRARY, changed, saved


def warnings_for(files, *installed):
    return vet(Pack("library", files), Ontology(installed), Settings())


def plus(name, text):
    return LIBRARY | {name: HEADER + text if name.endswith(".ttl") else text}


def context(text):
    return plus("x.ttl", '<urn:lib:context> doxa:context "c.jsonld" .') | {"c.jsonld": text}


def rule(where):
    return plus("rules/late.rq", f"CONSTRUCT {{ ?b a lib:Book }} {{ ?b lib:title ?t {where} }}")


def test_a_sound_pack_earns_no_warning():
    assert warnings_for(LIBRARY, read_pack("memory")) == []


def test_every_problem_is_listed_with_its_file_and_the_nearest_name():
    files = changed("sh:minInclusive", "sh:mininclusive", changed("doxa:kind", "doxa:Kind"))
    with pytest.raises(DoxaError) as refusal:
        warnings_for(files)
    assert refusal.value.extra["problems"] == [
        "library/lend.ttl: lib:LendShape, at lib:days: sh:mininclusive is not a SHACL term; "
        "the nearest name is sh:minInclusive.",
        "library/books.ttl: lib:onLoan: doxa:Kind means nothing to Doxa; "
        "the nearest name is doxa:kind.",
    ]


@pytest.mark.parametrize(
    ("files", "file", "words"),
    [
        (changed("a owl:Class", "a a"), "books.ttl", "line 15"),
        (changed("$this lib:book/", "FILTER (RAND() < 1) $this "), "lend.ttl", "RAND()"),
        (changed("doxa:ActionClass", "doxa:Actionclass"), "lend.ttl", "is doxa:ActionClass"),
        (changed("doxa:Controllable", "doxa:Controlable"), "books.ttl", "is doxa:Controllable"),
        (changed("lib:onLoan true\n", "doxa:dya true\n"), "lend.ttl", "is doxa:day"),
        (changed("<urn:doxa:vocab:>", "<https://doxa.example/>"), "", "@prefix doxa: <urn:doxa"),
        (plus("x.ttl", "lib:title doxa:acylic true ."), "x.ttl", "is doxa:acyclic"),
        (plus("x.ttl", "lib:Lend doxa:proposer doxa:Shared ."), "x.ttl", "doxa:User"),
        (plus("x.ttl", "lib:Lend doxa:proposer doxa:User, doxa:Admin ."), "x.ttl", "one of"),
        (plus("x.ttl", 'lib:Lend doxa:needsApproval "no" .'), "x.ttl", "true, false"),
        (plus("x.ttl", "lib:LendShape doxa:needsApproval true ."), "x.ttl", "only to a class"),
        (plus("x.ttl", 'lib:Lend doxa:recognisedBy "SELECT * {}" .'), "x.ttl", "an ASK"),
        (plus("x.ttl", "lib:a lib:b <<( lib:a lib:b lib:c )>> ."), "x.ttl", "triple term"),
        (
            plus("x.ttl", '<urn:lib:context> doxa:context "c.jsonld" .'),
            "x.ttl",
            "a file of the pack",
        ),
        (context("{"), "x.ttl", "c.jsonld: Invalid JSON at line 1"),
        (context('{"@context": {"days": 7}}'), "x.ttl", "c.jsonld"),
        (context('{"@context": "urn:lib:another"}'), "x.ttl", "is not registered"),
        (plus("shapes/x.ttl", ""), "shapes/x.ttl", "no effect"),
        (plus("effects/Lend.rq", ""), "effects/Lend.rq", "no effect"),
        ({"examples/x.ttl": ""}, "", "no Turtle file"),
        (plus("effects/Lnd.ru", "INSERT DATA {}"), "effects/Lnd.ru", "nearest name is Lend"),
        (plus("effects/Lend.ru", "\nINSERT { ?a } {}"), "effects/Lend.ru", "line 2"),
        (plus("effects/Lend.ru", "DROP ALL"), "effects/Lend.ru", "only INSERT and DELETE"),
        (changed("?book }\n", "?book BIND (UUID() AS ?x) }"), "effects/Lend.ru", "UUID()"),
        (changed("?book }\n", "?book BIND (1 AS ?now) }"), "effects/Lend.ru", "$now"),
        (plus("queries/q.rq", "SELECT (now() AS ?t) {}"), "queries/q.rq", "write $now"),
        (plus("queries/q.rq", "SELECT * { ?a shop:b ?c }"), "queries/q.rq", "prefix shop:"),
        (plus("queries/q.rq", "# @param n number\nSELECT $n {}"), "queries/q.rq", "line 1"),
        (plus("queries/q.rq", "# @param n integer\nSELECT $m {}"), "queries/q.rq", "never uses"),
        (rule("FILTER (?t < NOW())"), "rules/late.rq", "NOW"),
        (rule("FILTER (?t < $today)"), "rules/late.rq", "clock"),
        (rule("; lib:due $now"), "rules/late.rq", "clock"),
    ],
)
def test_a_pack_that_would_not_do_what_it_says_is_refused(files, file, words):
    with pytest.raises(DoxaError) as refusal:
        warnings_for(files)
    assert refusal.value.code == "bad-pack"
    assert f"library/{file}".rstrip("/") in str(refusal.value) and words in str(refusal.value)


def test_a_name_in_sparql_that_is_nearly_a_declared_one_earns_a_warning():
    [warning] = warnings_for(changed("book/lib:onLoan", "book/lib:onloan"))
    assert warning.startswith("library/lend.ttl: lib:onloan") and "is lib:onLoan" in warning


def test_a_range_that_would_satisfy_a_shape_earns_a_warning_for_this_pack_only():
    files = plus("x.ttl", "lib:book rdfs:range lib:Book .")
    [warning] = warnings_for(files)
    assert warning.startswith("library/x.ttl: lib:book: its rdfs:range")
    assert not vet(Pack("other", {"x.ttl": ""}), Ontology([Pack("library", files)]), Settings())


def test_a_pack_may_not_take_a_prefix_from_under_another_pack_s_constraint():
    earlier = Pack("archive", {"x.ttl": "@prefix lib: <urn:archive:> ."})
    with pytest.raises(DoxaError, match=r"lend\.ttl: a constraint would read lib: as <urn:archive"):
        vet(earlier, Ontology([Pack("library", LIBRARY)]), Settings())
    [warning] = warnings_for(changed("SELECT", "PREFIX lib: <urn:lib:> SELECT"), earlier)
    assert "lib: means <urn:archive:>" in warning


def test_a_pack_is_the_same_however_an_editor_saved_it(tmp_path):
    windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in LIBRARY.items()}
    on_disk = read_pack(saved(tmp_path, windows, encoding="utf-8", newline=""))
    assert on_disk.digest == Pack("library", windows).digest == Pack("library", LIBRARY).digest


def test_two_packs_must_agree_on_a_context():
    files = context('{"@context": {"title": "urn:lib:title"}}')
    other = Pack("other", {name: files[name] for name in ("x.ttl", "c.jsonld")})
    assert warnings_for(files, other) == []
    with pytest.raises(DoxaError, match="registered twice"):
        warnings_for(context('{"@context": {"title": "urn:lib:name"}}'), other)
