"""No write loses a value in silence: an effect is refused, and a caller's update warns."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from tests.sparql.values.packs import action_class

ACT = action_class(x="sh:datatype xsd:decimal")
REPLACE = (
    "DELETE { v:it v:has ?before } INSERT { v:it v:has ?after } WHERE { v:it v:has ?before . %s }"
)


def set_up(shop, before, where):
    shop.install(ACT, effects_Act=REPLACE % f"$this v:x ?x . {where}")
    shop.update(f"INSERT DATA {{ v:it v:has {before} }}")


def held(shop):
    [value] = shop.values("v:it v:has ?v")
    return value


@pytest.mark.parametrize(
    ("before", "expression", "xs", "after"),
    [
        ("1000.0", "?before * ?x", ["1.0375"] * 6, "1247.178548313"),
        ("100.0", "?before - ?x / 3 * 1.2", [10], "96"),
        ("100.0", "?before + ?x / 1.08", [0], "100"),
        ("100.0", "COALESCE(?before / ?x, 7)", [0], "7"),
    ],
)
def test_an_effect_computes(shop, before, expression, xs, after):
    set_up(shop, before, f"BIND ({expression} AS ?after)")
    assert all(shop.act(x=x)["committed"] for x in xs)
    assert abs(Decimal(held(shop)) - Decimal(after)) < Decimal("1e-9")


def test_interest_does_not_make_a_balance_longer_for_ever(shop):
    set_up(shop, "1000.0", "BIND (?before * ?x AS ?after)")
    assert all(shop.act(x="1.0001234567")["committed"] for _ in range(12))
    assert len(held(shop).partition(".")[2]) <= 100


@pytest.mark.parametrize("days", [1, 7, 14, 28, 30, 60])
def test_days_are_added_to_a_date(shop, days):
    set_up(shop, '"2026-03-01"^^xsd:date', f'BIND (?before + "P{days}D"^^xsd:duration AS ?after)')
    assert shop.act(x=1)["committed"]
    assert held(shop) == str(date(2026, 3, 1) + timedelta(days))


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("BIND (?before / ?x AS ?after)", "/ has no result"),
        ("BIND (?before + 1 AS ?aftr)", "?after has no value"),
        ("FILTER (?before > 'none') BIND (0 AS ?after)", "cannot be compared"),
        ("OPTIONAL { v:it v:fee ?fee } BIND (?before - ?fee AS ?after)", "?fee has no value"),
        ("{ SELECT (MAX(?n) AS ?after) { v:it v:none ?n } }", "?after has no value"),
        ("OPTIONAL { BIND (?before AS ?after) }", "nothing binds ?before before it"),
        ("BIND (1 / ?x AS ?n) FILTER (BOUND(?n)) BIND (1 AS ?after)", "/ has no result"),
        ("{ BIND (1 AS ?after) } UNION { BIND (1 / 0 AS ?after) }", "/ has no result"),
    ],
)
def test_an_effect_that_fails_refuses_its_action(shop, where, cause):
    set_up(shop, "100.0", where)
    verdict = shop.act(x=0)
    assert not verdict["conforms"] and cause in verdict["summary"]
    assert held(shop) == "100"


def test_an_absent_value_is_no_error(shop):
    insert = "INSERT { v:it v:has 2 ; v:note ?note } WHERE { OPTIONAL { v:it v:memo ?note } }"
    shop.install(ACT, effects_Act=f"DELETE {{ v:it v:has 1 }} {insert}")
    shop.update("INSERT DATA { v:it v:has 1 }")
    assert shop.act(x=1)["committed"]
    assert shop.values("v:it ?p ?v") == ["2"]
    assert "warnings" not in shop.update(f"DELETE {{ v:it v:has 2 }} {insert.replace('2', '3')}")


@pytest.mark.parametrize(
    ("where", "after"),
    [
        ("VALUES ?after { 1 2 } MINUS { v:it v:not ?after }", ["2"]),
        ("VALUES ?n { 0 4 } BIND (?before / ?n AS ?after) FILTER (?n != 0)", ["25"]),
        ("BIND (1 / 0 AS ?fee) BIND (?before - COALESCE(?fee, 1) AS ?after)", ["99"]),
        ("GRAPH v:g { v:it v:in ?after }", ["5"]),
        ("GRAPH ?g { v:it v:in ?n } BIND (STRAFTER(STR(?g), 'urn:') AS ?after)", ["{}:g"]),
        ("LATERAL { SELECT ?before (?before + 1 AS ?after) {} }", ["101"]),
        ("BIND (LANGDIR('a'@en--ltr) AS ?after)", ["ltr"]),
        (
            "{ SELECT (GROUP_CONCAT(?n) AS ?after) "
            "{ SELECT ?n { VALUES ?n {1 3 2} } ORDER BY DESC(?n) } }",
            ["3 2 1"],
        ),
    ],
)
def test_an_effect_may_say_all_that_an_update_may(shop, where, after):
    set_up(shop, "100", where)
    shop.update("INSERT DATA { v:it v:not 1 GRAPH v:g { v:it v:in 5 } }")
    assert shop.act(x=1)["committed"]
    assert shop.values("v:it v:has ?v") == [value.format(shop.name) for value in after]


@pytest.mark.parametrize(
    ("update", "cause"),
    [
        (
            REPLACE % 'BIND (?before * "1.1" AS ?after)',
            "* has no result for a value of type xsd:dec",
        ),
        (REPLACE % "BIND (?before / 0 AS ?part) BIND (?part + 1 AS ?after)", "/ has no result"),
        (REPLACE % "BIND (?before AS ?aftr)", "nothing binds it"),
        (REPLACE % "OPTIONAL { SELECT (1 / 0 AS ?after) {} }", "its subquery gave none"),
        (
            "DELETE { ?s v:has ?v } INSERT { ?heir v:has ?v } "
            "WHERE { ?s v:has ?v OPTIONAL { ?s v:heir ?heir } }",
            "?heir has no value",
        ),
        (REPLACE % "OPTIONAL { v:it v:next ?after }", "nothing matched it"),
        (REPLACE % "{ SELECT (SUM(?n) AS ?after) { VALUES ?n { 1 'a' } } }", "?after has no value"),
        (
            "DELETE WHERE { v:it v:has ?v } ; INSERT { v:it v:has ?n } WHERE { BIND (1/0 AS ?n) }",
            "/ has no result",
        ),
    ],
)
def test_an_update_says_what_it_lost_and_why(shop, update, cause):
    shop.install(ACT)
    shop.update("INSERT DATA { v:it v:has 100.0 }")
    [warning] = shop.update(update)["warnings"]
    assert f"deleted a value and inserted none for {shop.name}:has" in warning and cause in warning


def test_an_update_that_loses_nothing_gives_no_warning(shop):
    shop.install(ACT)
    shop.update("INSERT DATA { v:it v:draft 1 }")
    insert = "INSERT { v:it v:has ?n } WHERE { BIND (1 / 0 AS ?n) }"
    assert "warnings" not in shop.update(f"DELETE DATA {{ v:it v:draft 1 }} ; {insert}")


def test_the_warning_reaches_python(kb):
    kb.update("INSERT DATA { <urn:v:it> <urn:v:has> 100.0 }")
    update = f"PREFIX v: <urn:v:> {REPLACE % 'BIND (?before / 0 AS ?after)'}"
    assert "inserted none" in kb.update(update)["warnings"][0]


@pytest.mark.parametrize(
    "where",
    [
        "?s v:ordered ?n",
        "?s v:ordered ?m BIND (COALESCE(?m, 0) AS ?n)",
        "?s v:line/v:ordered ?n",
        "?s v:line [ v:ordered ?n ]",
        "?s v:ordered ?m VALUES ?n { '5'^^xsd:int }",
    ],
)
def test_a_value_that_an_update_moves_stays_as_it_was_written(shop, where):
    shop.install(ACT)
    shop.update("INSERT DATA { v:it v:ordered '5'^^xsd:int ; v:line v:it . v:other v:n 5 }")
    shop.update(f"DELETE {{ ?s v:ordered ?n }} INSERT {{ ?s v:shipped ?n }} WHERE {{ {where} }}")
    exported = shop.client.get("/store?default", headers={"Accept": "application/n-triples"}).text
    assert f'<urn:{shop.name}:shipped> "5"^^<http://www.w3.org/2001/XMLSchema#int>' in exported
    assert f"<urn:{shop.name}:it> <urn:{shop.name}:ordered>" not in exported
