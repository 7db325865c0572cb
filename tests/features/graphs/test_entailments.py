"""What follows from the kinds of axiom and value that published ontologies have."""

import json

import pytest

from tests.features.graphs.support import PREFIX, query, refusal, update, upload, values

NAMES = """PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX old: <http://schema.org/>
"""


def load(client, text):
    """The rule of each clash."""
    response = upload(client, "POST", NAMES + text, default="")
    assert response.is_success, response.text
    return [clash["rule"] for clash in response.json()["clashes"]]


def test_a_blank_superproperty_is_a_link_of_a_chain(ann):
    load(ann, ":p rdfs:subPropertyOf _:s . :r owl:propertyChainAxiom (_:s :q) . :a :p :b .")
    load(ann, ":b :q :c .")
    assert values(ann, ":a :r ?x") == ["urn:x:c"]
    update(ann, "DELETE DATA { :a :p :b }").raise_for_status()
    assert values(ann, ":a :r ?x") == []


@pytest.mark.parametrize(
    ("pair", "clashes"),
    [
        ('"<a/>"^^rdf:XMLLiteral, "<b/>"^^rdf:XMLLiteral', True),
        ('"<a/>"^^rdf:XMLLiteral, "<a></a>"^^rdf:XMLLiteral', False),
        ('"a"^^rdf:XMLLiteral, "a"', True),
        ('"a@"^^rdf:PlainLiteral, "b@"^^rdf:PlainLiteral', True),
        ('"a"^^rdf:PlainLiteral, "b"^^rdf:PlainLiteral', True),
        ('"a@en"^^rdf:PlainLiteral, "a@de"^^rdf:PlainLiteral', True),
        ('"a@EN"^^rdf:PlainLiteral, "a"@en', False),
        ('"a@"^^rdf:PlainLiteral, "a"', False),
    ],
)
def test_xml_and_plain_literals_are_compared_by_value(ann, pair, clashes):
    found = load(ann, f":p a owl:FunctionalProperty . :a :p {pair} .")
    assert set(found) == ({"dt-diff"} if clashes else set())


@pytest.mark.parametrize(
    "axiom",
    [
        ":Retired rdfs:subClassOf owl:Nothing",
        ":Retired a owl:Class ; owl:equivalentClass owl:Nothing",
        ":Retired rdfs:subClassOf :Old . :Old a owl:Class ; rdfs:subClassOf owl:Nothing",
    ],
)
def test_a_member_of_an_empty_class_is_one_clash_and_in_no_other_class(ann, axiom):
    assert load(ann, f":Cat a owl:Class . {axiom} . :x a :Retired .") == ["cls-nothing2"]
    assert values(ann, "?x a :Cat") == []
    assert "urn:x:x" not in values(ann, "?x a mem:Person")
    assert refusal(update(ann, "INSERT DATA { :y a :Retired }")) == (409, "clash")


def test_both_names_of_schema_org_are_found_and_each_is_exported_as_written(ann):
    fair = {"@context": "https://schema.org", "@id": "urn:x:fair", "@type": "Event", "name": "Fair"}
    upload(ann, "POST", json.dumps(fair).encode(), format="jsonld", default="").raise_for_status()
    load(ann, ':gala a old:Event ; old:name "Gala" ; old:eventStatus old:EventCancelled .')
    assert values(ann, "?x a schema:Event") == ["urn:x:fair", "urn:x:gala"]
    assert values(ann, "[] a schema:Event ; schema:name ?x") == ["Fair", "Gala"]
    assert values(ann, ":gala schema:eventStatus ?x") == ["https://schema.org/EventCancelled"]

    export = ann.get("/store?default", headers={"Accept": "application/n-triples"}).text
    assert sorted((line[:12], "https:" in line) for line in export.splitlines()) == [
        *[("<urn:x:fair>", True)] * 2,
        *[("<urn:x:gala>", False)] * 3,
    ]
    why = ann.get("/explain", params={"s": "<urn:x:gala>", "p": "rdf:type", "o": "schema:Event"})
    assert why.json()["proof"]["rule"] == "eq-schema"
    update(ann, "DELETE DATA { :gala a <http://schema.org/Event> }").raise_for_status()
    assert not query(ann, "ASK { :gala a schema:Event }").json()["boolean"]


def test_a_closed_shape_allows_both_names_of_what_it_lists(local, tmp_path):
    (pack := tmp_path / "events").mkdir()
    (pack / "events.ttl").write_text(f"""{PREFIX}{NAMES}PREFIX sh: <http://www.w3.org/ns/shacl#>
        old:Event a owl:Class .
        :Event sh:targetClass old:Event ; sh:closed true ; sh:ignoredProperties (rdf:type old:url) ;
            sh:property [ sh:path old:name ] .""")
    local("ontology", "install", pack)
    event = f'{PREFIX}{NAMES}:gala a old:Event ; old:name "Gala" ; old:url :page'
    local("load", "-", "--format", "ttl", input=f"{event} .")
    refused = local("load", "-", "--format", "ttl", input=f"{event} ; old:about :x .", status=1)
    assert "does not allow" in refused.stderr
