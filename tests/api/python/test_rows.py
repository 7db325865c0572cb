"""A query's rows as plain values, and as a DataFrame."""

import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from doxa import DoxaError, KnowledgeBase
from tests.features.ontologies.support import HEADER, saved
from tests.servers import doxa

BIG = 9007199254740993
INDIA = timezone(timedelta(hours=5, minutes=30))
VALUES = {
    str(BIG): BIG,
    str(10**40): 10**40,
    '"7"^^xsd:byte': 7,
    "0": 0,
    "40.00": Decimal(40),
    "0.1234567890123456789012345678901": Decimal("0.1234567890123456789012345678901"),
    "1.5e0": 1.5,
    '"0.1"^^xsd:float': 0.1,
    '"-INF"^^xsd:double': float("-inf"),
    "false": False,
    '"2024-02-29"^^xsd:date': date(2024, 2, 29),
    '"2024-05-15T15:00:00"^^xsd:dateTime': datetime(2024, 5, 15, 15),
    '"2024-05-15T23:59:59.9999999+05:30"^^xsd:dateTime': datetime(
        2024, 5, 15, 23, 59, 59, 999_999, INDIA
    ),
    '"12024-01-01"^^xsd:date': "12024-01-01",
    '"P1D"^^xsd:duration': "P1D",
    '"many"^^xsd:integer': "many",
    '"01234"': "01234",
    '""': "",
    r'"a\tb\n\"c\""@en': 'a\tb\n"c"',
    "<urn:x:a>": "urn:x:a",
    "UNDEF": None,
}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("rows")) as store:
        yield store


def column(*terms):
    rows = " ".join(f"({n} {term})" for n, term in enumerate(terms))
    return f"SELECT ?v {{ VALUES (?n ?v) {{ {rows} }} }} ORDER BY ?n"


def test_each_value_has_its_own_type(kb):
    found = [row["v"] for row in kb.rows(column(*VALUES))]
    assert list(map(repr, found)) == list(map(repr, VALUES.values()))
    assert kb.dataframe(column(*VALUES))["v"].tolist() == found


@pytest.mark.parametrize(
    ("terms", "dtype", "values"),
    [
        ([BIG, 7], "Int64", [BIG, 7]),
        ([2**63, 7], "object", [2**63, 7]),
        (["0.1", "19.99"], "object", [Decimal("0.1"), Decimal("19.99")]),
        ([BIG, "0.5e0"], "object", [BIG, 0.5]),
        (["0.5e0"], "Float64", [0.5]),
        (["true"], "boolean", [True]),
        (['"007"', '"NA"'], "string", ["007", "NA"]),
        (['"0001-01-01"^^xsd:date'], "object", [date.min]),
        (['"9999-01-01T00:00:00"^^xsd:dateTime'], "datetime64[us]", [datetime(9999, 1, 1)]),
        (
            ['"2024-01-01T05:30:00+05:30"^^xsd:dateTime', '"2024-01-01T00:00:00"^^xsd:dateTime'],
            "datetime64[us, UTC]",
            [datetime(2024, 1, 1, tzinfo=UTC)] * 2,
        ),
        (
            ['"9999-12-31T23:59:59-05:00"^^xsd:dateTime'],
            "object",
            [datetime.fromisoformat("9999-12-31T23:59:59-05:00")],
        ),
    ],
)
def test_a_column_with_a_gap_keeps_its_values(kb, terms, dtype, values):
    series = kb.dataframe(column("UNDEF", *terms))["v"]
    assert str(series.dtype) == dtype
    assert series.isna().tolist() == [True] + [False] * len(terms)
    assert series.tolist()[1:] == values


def test_an_empty_result_keeps_its_columns(kb):
    frame = kb.dataframe("SELECT ?b ?a { ?a <urn:x:never> ?b }")
    assert (list(frame.columns), len(frame)) == (["b", "a"], 0)


def test_a_record_is_its_id(kb, tmp_path):
    pack = """lib:Copy a owl:Class ; doxa:key lib:code .
        lib:CopyShape sh:targetClass lib:Copy ; sh:property
            [ sh:path lib:code ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] ."""
    kb.install(saved(tmp_path, {"copies.ttl": HEADER + pack}))
    iri = "urn:doxa:record:urn:lib:Copy/%23W1%2F2"
    kb.update(f'INSERT DATA {{ <{iri}> a lib:Copy ; lib:code "#W1/2" }}')
    rows = kb.rows("SELECT ?copy (STR(?copy) AS ?iri) { ?copy a lib:Copy }")
    assert rows == [{"copy": "#W1/2", "iri": iri}]


@pytest.mark.parametrize("query", ["ASK {}", "CONSTRUCT WHERE { ?s <urn:x:never> ?o }"])
def test_only_a_select_has_rows(kb, query):
    with pytest.raises(DoxaError, match="Only a SELECT"):
        kb.rows(query)


def test_without_pandas_the_error_names_the_extra(kb, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(DoxaError, match=r"doxa\[pandas\]"):
        kb.dataframe(column(1))


def test_an_invalid_language_tag_that_a_load_kept_can_be_read(tmp_path):
    (file := tmp_path / "tags.ttl").write_text('[] <urn:x:p> "a\\tb"@abcdefghij ; <urn:x:n> 1.5 .')
    query = "SELECT ?s ?o ?unbound ?n { ?s <urn:x:p> ?o ; <urn:x:n> ?n }"
    with KnowledgeBase(tmp_path / "store") as kb:
        kb.load(file, lenient=True)
        [row] = kb.query(query)
        assert (row["o"].value, row["o"].language) == ("a\tb", "abcdefghij")
        assert kb.query("SELECT ?s { ?s <urn:x:n> ?n }") == [{"s": row["s"]}]
        assert kb.rows(query) == [{"s": str(row["s"]), "o": "a\tb", "unbound": None, "n": 1.5}]
    assert '"a\\tb"@abcdefghij' in doxa("query", query, "--data", tmp_path / "store").stdout
