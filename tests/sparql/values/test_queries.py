"""What a query does with values, beyond one expression's result."""

from collections import Counter
from decimal import Decimal
from random import Random

import pyoxigraph as ox
import pytest

from doxa.rdf.terms import NO_GRAPH
from doxa.settings import Settings
from doxa.sparql import parse_query
from tests.sparql.values.support import evaluated, queried, term


def test_a_long_decimal_is_compared_added_and_sorted(shop):
    chance = Random(1)
    numbers = [
        f"{chance.choice('+-')}{chance.randrange(10 ** chance.choice([1, 3, 25]))}."
        f"{'3' * chance.choice([1, 18, 30])}{n}"
        for n in range(60)
    ]
    shop.install("")
    shop.update(f"INSERT DATA {{ v:degree v:factor {', '.join(numbers)} }}")
    exact = sorted(map(Decimal, numbers))
    rows = shop.rows("SELECT ?v { ?s v:factor ?v FILTER (isNumeric(?v) && ?v) } ORDER BY ?v")
    assert [Decimal(row["v"]["value"]) for row in rows] == exact
    assert len(shop.values("?s v:factor ?v FILTER (?v > 0)")) == sum(n > 0 for n in exact)
    [total] = shop.values("{ SELECT (SUM(?f) AS ?v) { ?s v:factor ?f } }")
    assert abs(Decimal(total) / sum(exact) - 1) < Decimal("1e-20")


@pytest.mark.parametrize(
    ("datatype", "texts"),
    [
        ("dateTime", "2026-03-01T12:00:00+05:00 2026-03-01T08:00:00 2026-03-01T09:00:00Z"),
        ("duration", "-P1Y PT90M PT2H P30D P9M P2Y P10Y"),
    ],
)
def test_times_and_durations_sort_by_value(shop, datatype, texts):
    listed = " ".join(f'"{text}"^^xsd:{datatype}' for text in sorted(texts.split()))
    numbered = "".join(f'("{t}"^^xsd:{datatype} {n})' for n, t in enumerate(texts.split()))
    query = f"SELECT ?n {{ VALUES ?v {{ {listed} }} VALUES (?v ?n) {{ {numbered} }} }} ORDER BY ?v"
    assert [int(row["n"]["value"]) for row in shop.rows(query)] == list(range(len(texts.split())))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?s :n ?n LATERAL { SELECT ?s (COUNT(*) AS ?c) { ?s :p ?o } GROUP BY ?s } }",
        "SELECT (SUM(IF(EXISTS { ?s :p [] }, 1, 0)) AS ?c) { ?s :n ?n }",
        "SELECT ?s { ?s :n ?n FILTER (EXISTS { ?s :p [] } IN (?n, true)) }",
        "SELECT ?s (COUNT(*) AS ?c) { ?s :p ?o } GROUP BY (STR(?s) AS ?s)",
        "SELECT * { ?s :n ?n { SELECT ?n (COUNT(*) AS ?c) { ?x :n ?n } GROUP BY ?n } }",
        "SELECT * { VALUES (?n) {(400.0)} { SELECT ?n (COUNT(*) AS ?c) {?x :n ?n} GROUP BY ?n } }",
        "SELECT REDUCED ?s { ?s :p [] } ORDER BY ?s",
    ],
)
def test_a_query_keeps_its_meaning_when_it_is_written_out_again(query):
    store, prefixes = ox.Store(), {"": "urn:x:"}
    store.update("INSERT DATA { :a :n 400 ; :p 1, 2 . :b :n 400.0 }", prefixes=prefixes)
    ours = parse_query(query, Settings(), prefixes=prefixes).run(store, [NO_GRAPH], [])
    theirs = Counter(map(tuple, store.query(query, prefixes=prefixes)))
    assert theirs and Counter(map(tuple, ours)) == theirs


def test_a_sum_passes_over_an_absent_value_but_not_over_one_that_failed(shop):
    fees = "VALUES ?fee { 1 UNDEF 2 }"
    assert shop.values(f"{{ SELECT (SUM(?fee) AS ?v) {{ {fees} }} }}") == ["3"]
    assert shop.rows(f"SELECT (SUM(?net) AS ?v) {{ {fees} BIND (?fee * 2 AS ?net) }}") == [{}]
    doubled = "VALUES ?n { 1 2 } OPTIONAL { VALUES ?n { 2 } BIND (?n * 2 AS ?net) }"
    assert shop.values(f"{{ SELECT (SUM(?net) AS ?v) {{ {doubled} }} }}") == ["4"]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("2 / 3", "0.666666666666666666"),
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("STR(19.90)", '"19.9"'),
        ("DATATYPE('5'^^xsd:int)", "xsd:integer"),
        ("xsd:decimal(19.99e0)", "19.99"),
        ("xsd:byte(300)", None),
        ("<urn:a> <= <urn:a>", None),
        ("'P1M'^^xsd:duration > 'P30D'^^xsd:duration", None),
        ("'a'^^<urn:unit> != 'b'^^<urn:unit>", None),
        ("'2026-03-01'^^xsd:date = '2026-03-01Z'^^xsd:date", "true"),
        ("REPLACE('abc', '.*', 'y')", '"y"'),
        ("REPLACE('ab', '(a)', '$12')", '"a2b"'),
        ("REPLACE('ab', 'a', '$')", None),
        (r"REGEX('an_id', '\\bAN\\w+', 'i')", "true"),
        ("REGEX('a', '(')", None),
        ("1 -2 * 3", "-5"),
        (
            r"REGEX('a', '^[[:alpha:]]$') && REGEX('a', '[a-z&&[^b]]') && REGEX('a', '\\x{61}')",
            "true",
        ),
        ("REGEX('b', '[^a-z-[b]]') || REGEX('5', '[a-z0-9-[0-9-[4]]]')", "false"),
        ("xsd:dateTimeStamp('2026-01-01T00:00:00')", None),
    ],
)
def test_where_the_standards_leave_a_choice(expression, result):
    assert evaluated(expression) == queried(expression) == (result and term(result))
