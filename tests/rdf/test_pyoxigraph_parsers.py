"""What the readers rely on in pyoxigraph. When one of these fails, a workaround may be spare."""

import json

import pyoxigraph as ox
import pytest

from doxa.rdf.vocabulary import RDF, XSD

XML = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns="urn:x:"><T rdf:about="urn:x:a"/>'


def jsonld(document, **options):
    return list(ox.parse(json.dumps(document), ox.RdfFormat.JSON_LD, **options))


@pytest.mark.parametrize(
    "document",
    [
        {"key": 1},
        {"@id": "r1", "urn:x:p": 1},
        {"urn:x:p": {"@id": "urn:x:a b"}},
        {"urn:x:p": {"@value": "x", "@language": "a b"}},
        {"_:p": 1},
    ],
)
def test_only_lenient_jsonld_shows_what_the_standard_drops(document):
    assert jsonld(document) == []
    assert len(jsonld(document, lenient=True)) == 1


def test_a_remote_context_is_never_fetched():
    with pytest.raises(SyntaxError, match="LoadDocumentCallback"):
        jsonld({"@context": "urn:x:context"})


def test_a_json_number_typed_as_a_decimal_is_ill_formed():
    [quad] = jsonld({"urn:x:p": {"@value": 19.99, "@type": f"{XSD}decimal"}})
    assert quad.object.value == "1.999E1"


def test_rdfxml_entities_must_be_double_quoted():
    with pytest.raises(SyntaxError):
        list(ox.parse(f"<!DOCTYPE r [<!ENTITY x 'y'>]>{XML}</rdf:RDF>", ox.RdfFormat.RDF_XML))


def test_truncated_rdfxml_passes_for_whole():
    assert len(list(ox.parse(XML, ox.RdfFormat.RDF_XML))) == 1


def test_trig_forgets_its_graph_after_an_error():
    parser = ox.parse("<a:g> { no:a <a:p> 1 . <a:a> <a:p> 2 . }", ox.RdfFormat.TRIG)
    with pytest.raises(SyntaxError):
        next(parser)
    assert next(parser).graph_name == ox.DefaultGraph()


def test_rdfxml_is_written_with_an_empty_name_where_an_iri_ends_in_none():
    node = ox.NamedNode("urn:x:1")
    assert b"<oxprefix: " in ox.serialize([ox.Triple(node, node, node)], None, ox.RdfFormat.RDF_XML)
