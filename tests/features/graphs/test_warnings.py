"""A write says what it stored and does not act on."""

import pytest

from doxa.rdf.vocabulary import PREFIXES
from tests.features.graphs.support import PREFIX, update, upload, values

NAMES = "".join(f"PREFIX {name}: <{PREFIXES[name]}>\n" for name in ("owl", "rdf", "sh", "xsd"))
NAMES += "PREFIX swrl: <http://www.w3.org/2003/11/swrl#>\nPREFIX spin: <http://spinrdf.org/spin#>\n"
IMPORTER = ":shop a owl:Ontology ; owl:imports <http://a/units> ."


def warnings(client, text, **parameters):
    response = upload(client, "POST", NAMES + text, **parameters)
    assert response.is_success, response.text
    return response.json()["warnings"]


@pytest.mark.parametrize(
    "header",
    [
        "<http://a/units> a owl:Ontology .",
        "<http://a/units#> a owl:Ontology .",
        ":units a owl:Ontology ; owl:versionIRI <http://a/units> .",
    ],
)
def test_only_an_import_that_is_missing_is_named(run, tmp_path, header):
    (tmp_path / "shop.ttl").write_text(f"{PREFIX}{NAMES}{IMPORTER} :shop owl:imports :absent .")
    (tmp_path / "units.ttl").write_text(PREFIX + NAMES + header)
    for files in (["shop.ttl", "units.ttl"], ["shop.ttl"]):
        assert "if you need them: <urn:x:absent>.\n" in run("load", *files).output


def test_an_import_may_name_a_file_of_the_load(local, tmp_path):
    (shop := tmp_path / "shop.ttl").write_text(f"{NAMES}<> owl:imports <units.ttl> .")
    (units := tmp_path / "units.ttl").write_text(f"{PREFIX}:metre a :Unit .")
    assert "owl:imports" not in local("load", shop, units).output
    assert "owl:imports" in local("load", shop).output


def test_a_hidden_ontology_counts_as_missing(server, ann):
    warnings(ann, "<http://a/units> a owl:Ontology .", graph="urn:x:g", visibility="private")
    assert len(warnings(server.client("uma"), ":shop owl:imports <http://a/units> .")) == 1


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("[] a swrl:Imp ; swrl:body () ; swrl:head () .", "SWRL rules", "1 without a name"),
        (":uncle a swrl:Imp ; swrl:body () ; swrl:head () .", "SWRL rules", "<urn:x:uncle>"),
        (":C spin:rule [] .", "SPIN rules", "<urn:x:C>"),
        (":C sh:rule [] .", "SHACL rules", "<urn:x:C>"),
        (":S sh:targetClass :C ; sh:property [ sh:path :p ] .", "SHACL shapes", "<urn:x:S>"),
        (':a :p "04/03/2024"^^xsd:date .', "Stored as written", 'xsd:date: "04/03/2024"'),
        (':a :p "2023-02-29"^^xsd:date .', "Stored as written", 'xsd:date: "2023-02-29"'),
        (':a :p "1,5"^^xsd:decimal, 1.5 .', "Stored as written", 'xsd:decimal: "1,5"'),
        (':a :p "<br>"^^rdf:XMLLiteral .', "Stored as written", 'rdf:XMLLiteral: "<br>"'),
        (':a :p "2024-03-04T10:00:00"^^xsd:datetime .', "XML Schema", "xsd:datetime"),
    ],
)
def test_what_is_not_understood_is_stored_with_a_warning(ann, text, start, end):
    [warning] = warnings(ann, text)
    assert warning.startswith(start)
    assert warning.endswith(f" {end}.")
    ann.delete("/store")
    assert update(ann, f"{NAMES}INSERT DATA {{ {text} }}").json()["warnings"] == [warning]


def test_many_invalid_literals_are_kept_and_make_one_short_warning(ann):
    dates = [f"{n}/03/{'2024' * 100}" for n in range(10, 30)]
    [warning] = warnings(ann, "".join(f':a :p "{date}"^^xsd:date .' for date in dates))
    assert warning.endswith(" and 15 more.")
    assert len(warning) < 500
    assert values(ann, ":a :p ?x") == dates


def test_valid_literals_and_private_datatypes_get_no_warning(ann):
    text = ':a :p "2024-02-29"^^xsd:date, 007, "x"^^:code, "x"^^xsd:ID, "<br/>"^^rdf:XMLLiteral .'
    assert warnings(ann, text) == []
