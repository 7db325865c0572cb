"""What a load stores is what its file means."""

import json

import pyoxigraph as ox
import pytest

from doxa.rdf.vocabulary import RDF, SCHEMA
from tests.features.graphs.support import upload, values
from tests.outside_data import DATA, needs

XHTML = 'xmlns="http://www.w3.org/1999/xhtml"'


def stored(client, content, format):
    """The value of each property, once a document about one node is loaded and exported."""
    graph = {"graph": "urn:x:given"}
    response = client.put("/store", params=graph | {"format": format}, content=content)
    assert response.is_success, response.text
    export = client.get("/store", params=graph, headers={"Accept": "application/n-triples"})
    return {q.predicate.value: q.object for q in ox.parse(export.content, ox.RdfFormat.N_TRIPLES)}


def with_schema_org(client, **properties):
    document = json.dumps({"@context": "https://schema.org", **properties})
    found = stored(client, document, "jsonld")
    return {name.removeprefix(str(SCHEMA)): str(value) for name, value in found.items()}


def test_schema_orgs_context_gives_links_and_dates(ann):
    link = "https://example.org/ann"
    links = dict.fromkeys(["url", "sameAs", "image", "license"], link)
    assert with_schema_org(ann, **links, birthDate="1990-05-17", name=link) == {
        **dict.fromkeys(links, f"<{link}>"),
        "birthDate": f'"1990-05-17"^^{SCHEMA.Date}',
        "name": f'"{link}"',
    }


@pytest.mark.parametrize("text", ["CC BY 4.0", "https://example.org/?q={words}", "", "@ann"])
def test_what_cannot_be_a_link_stays_text(ann, text):
    assert with_schema_org(ann, license=text) == {"license": f'"{text}"'}


@needs("schemaorg")
def test_every_property_is_read_as_the_published_context_has_it(ann):
    published = (DATA / "schemaorg" / "schemaorgcontext.jsonld").read_text()
    context = json.loads(published.replace("http://schema.org/", str(SCHEMA)))["@context"]
    names = [
        name for name, entry in context.items() if isinstance(entry, dict) and name[0].islower()
    ]
    node = dict.fromkeys(names, "https://example.org/value")
    expected = ox.parse(json.dumps({"@context": context, **node}), ox.RdfFormat.JSON_LD)
    found = stored(ann, json.dumps({"@context": "https://schema.org", **node}), "jsonld")
    assert len(found) > 1000
    assert found == {quad.predicate.value: quad.object for quad in expected}


@pytest.mark.parametrize("parse_type", ["Literal", "Other"])
@pytest.mark.parametrize(
    ("content", "literal"),
    [
        *(
            (same, same)
            for same in (
                f"<p {XHTML}>Net <b>30</b></p>",
                f'<p {XHTML} xml:lang="de">Hallo</p>',
                f'<p {XHTML}><i xmlns="">a</i></p>',
                '1 &lt; 2 &amp; "3"&#xD;',
                "",
                " ",
            )
        ),
        ("<br/> and <x:br/>", '<br xmlns="urn:d:"></br> and <x:br xmlns:x="urn:x:"></x:br>'),
        (
            "<x:a x:c='&#10;' b='\"'><x:b/><![CDATA[<]]></x:a>",
            '<x:a xmlns:x="urn:x:" b="&quot;" x:c="&#xA;"><x:b></x:b>&lt;</x:a>',
        ),
        (
            '<x:a r:parseType="Literal"/>',
            f'<x:a xmlns:r="{RDF}" xmlns:x="urn:x:" r:parseType="Literal"></x:a>',
        ),
    ],
)
def test_an_xml_literal_stands_on_its_own(ann, content, literal, parse_type):
    document = f"""<r:RDF xmlns:r="{RDF}" xmlns:x="urn:x:" xmlns="urn:d:" xml:lang="en">
        <r:Description r:about="urn:x:a">
            <x:terms r:parseType="{parse_type}">{content}</x:terms><x:next>after</x:next>
        </r:Description></r:RDF>"""
    assert stored(ann, document, "rdfxml") == {
        "urn:x:terms": ox.Literal(literal, datatype=ox.NamedNode(f"{RDF}XMLLiteral")),
        "urn:x:next": ox.Literal("after", language="en"),
    }


@pytest.mark.parametrize("factor", ["0.0174532925199432957692", f"0.{'0' * 30}1", f"1{'0' * 30}.5"])
def test_a_long_decimal_is_a_number_with_all_its_digits(ann, factor):
    upload(ann, "POST", f":degree :factor {factor} .").raise_for_status()
    assert values(ann, ":degree :factor ?x FILTER (?x > 0)") == [factor]
    assert values(ann, ":degree :factor ?x FILTER (?x <= 0)") == []


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("trig", "_:g { :s :p :o } _:g :source :crm . _:h { :s :p :x } _:h :source :erp ."),
        ("trig", "_:g :source :crm . _:g { :s :p :o . :s :in _:g }"),
        ("nquads", b"<urn:x:s> <urn:x:p> <urn:x:o> _:g .\n_:g <urn:x:source> <urn:x:crm> .\n"),
        (
            "jsonld",
            b"""{"@context": {"@vocab": "urn:x:"}, "source": {"@id": "urn:x:crm"},
                "@graph": {"@id": "urn:x:s", "p": {"@id": "urn:x:o"}}}""",
        ),
    ],
)
def test_a_blank_graph_is_the_node_that_the_file_describes(ann, format, content):
    upload(ann, "POST", content, format=format).raise_for_status()
    assert values(ann, "GRAPH ?g { :s :p :o } ?g :source ?x") == ["urn:x:crm"]
    assert values(ann, "?s :in ?x FILTER NOT EXISTS { ?x :source :crm }") == []
