import csv
import io
import json

import pyoxigraph as ox
import pytest

from doxa.errors import NotAcceptable
from doxa.rdf.formats.results import SPREADSHEET, media_types, write_results


def written(query, media_type):
    output = io.BytesIO()
    write_results(ox.Store().query(query), media_type, output, {"x": "urn:x:"})
    return output.getvalue()


@pytest.mark.parametrize("media_type", media_types("select"))
def test_solutions_and_booleans_are_written_in_every_format(media_type):
    assert "café" in written("SELECT ('café' AS ?x) {}", media_type).decode()
    assert b"true" in written("ASK {}", media_type)


@pytest.mark.parametrize("media_type", media_types("construct"))
def test_triples_read_back_from_every_format(media_type):
    data = written("CONSTRUCT { <urn:x:a> <urn:x:b> 'café' } {}", media_type)
    (quad,) = ox.parse(data, ox.RdfFormat.from_media_type(media_type))
    assert (quad.subject.value, quad.object.value) == ("urn:x:a", "café")


def test_the_defaults_are_json_and_turtle_with_prefixes():
    assert json.loads(written("ASK {}", media_types("ask")[0]))["boolean"] is True
    turtle = written("CONSTRUCT { <urn:x:a> <urn:x:b> 1 } {}", media_types("describe")[0])
    assert b"x:a x:b 1" in turtle


def test_a_format_of_the_wrong_kind_is_refused():
    with pytest.raises(NotAcceptable, match="text/csv"):
        written("ASK {}", "text/turtle")


def test_plain_csv_keeps_to_the_standard():
    assert written("SELECT ('=1+1' AS ?x) {}", "text/csv") == b"x\r\n=1+1\r\n"


@pytest.mark.parametrize(
    ("term", "cell"),
    [
        ("'=1+1'", "'=1+1"),
        ("' @SUM(A1)'", "' @SUM(A1)"),
        ("'-5'", "'-5"),
        ("-5.5", "-5.5"),
        ("'-1+1'^^<http://www.w3.org/2001/XMLSchema#integer>", "'-1+1"),
        (r"'a,\"b\"\n'", 'a,"b"\n'),
        ("<urn:x:a>", "urn:x:a"),
        ("UNDEF", ""),
    ],
)
def test_a_spreadsheet_holds_no_formula(term, cell):
    data = written(f"SELECT ?x {{ VALUES ?x {{ {term} }} }}", SPREADSHEET)
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [["x"], [cell]]
