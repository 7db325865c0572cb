import pytest

from doxa.errors import BadInput
from doxa.rdf.vocabulary import PREFIXES, RDF, XSD
from doxa.sparql import parse_term


@pytest.mark.parametrize(
    ("text", "term"),
    [
        (" <urn:a>\n", "<urn:a>"),
        ("a", RDF.type),
        ("e:1.2.3", "<urn:doxa:entity:1.2.3>"),
        (r"e:a\/b", "<urn:doxa:entity:a/b>"),
        ("https://example.org/a#b", "<https://example.org/a#b>"),
        ("urn:x:y", "<urn:x:y>"),
        ("_:b1", "_:b1"),
        ("19.90", f'"19.90"^^{XSD.decimal}'),
        ("-01", f'"-01"^^{XSD.integer}'),
        ("true", f'"true"^^{XSD.boolean}'),
        ("'a: b'@en", '"a: b"@en'),
        ('"3"^^xsd:byte', f'"3"^^{XSD.byte}'),
    ],
)
def test_a_term_is_read_as_typed(text, term):
    assert parse_term(text, PREFIXES) == term


@pytest.mark.parametrize(
    "text",
    ["", "word", "fooaf:name", "<a>", "1, 2", "1 . #", "[]", "?x", '"open', "e:a b", "\ud800"],
)
def test_anything_else_is_refused(text):
    with pytest.raises(BadInput, match="not an RDF term"):
        parse_term(text, PREFIXES)
