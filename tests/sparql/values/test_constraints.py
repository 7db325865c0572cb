"""SHACL's components, groups and totals on ordinary values, through a running server."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.sparql.values.packs import action_class, constraint, table

MORE = [
    ("sh:equals v:other", "19.9", "19.90", "pass"),
    ("sh:equals v:other", "19.9", "19.91", "refuse"),
    ("sh:disjoint v:other", "400", "400.0", "refuse"),
    ("sh:lessThanOrEquals v:other", '"P1Y"^^xsd:duration', '"P30D"^^xsd:duration', "refuse"),
    ("sh:lessThanOrEquals v:other", '"P1M"^^xsd:duration', '"P30D"^^xsd:duration', "refuse"),
    ("sh:in (1.5 100.0)", "100.00", "", "pass"),
    ("sh:not [ sh:hasValue 0.0 ]", "0", "", "refuse"),
    ('sh:pattern "^[^a-z-[0-9]]+$"', '"5"', "", "refuse"),
    ('sh:pattern "^EUR{e}$"', '"EUxxxx"', "", "refuse"),
    ('sh:pattern "^/u/{id}[+--]$"', '"/u/{id},"', "", "pass"),
    ("sh:maxExclusive 1", "0.9999999999999999999999", "", "pass"),
    ("sh:maxInclusive 500", '"300"^^xsd:byte', "", "refuse"),
    ('sh:minExclusive "09:00:00Z"^^xsd:time', '"09:30:00+01:00"^^xsd:time', "", "refuse"),
    ("sh:datatype xsd:integer", '"12\\n"^^xsd:integer', "", "refuse"),
    ("sh:datatype xsd:integer", '"١٢"^^xsd:integer', "", "refuse"),
    ("sh:datatype xsd:boolean", '"yes"^^xsd:boolean', "", "refuse"),
    ("sh:datatype xsd:double", '"infinity"^^xsd:double', "", "refuse"),
    ("sh:datatype xsd:duration", '"P1W"^^xsd:duration', "", "refuse"),
    ("sh:datatype xsd:dayTimeDuration", '"P1M"^^xsd:dayTimeDuration', "", "refuse"),
    ("sh:datatype xsd:dateTimeStamp", '"2026-03-01T10:00:00"^^xsd:dateTimeStamp', "", "refuse"),
    ("sh:datatype xsd:date", '"12026-03-01"^^xsd:date', "", "pass"),
    ('sh:pattern "^a.b$"', '"a\\rb"', "", "refuse"),
    ('sh:pattern "^[a-z-[aeiou]]+$"', '"bad"', "", "refuse"),
    (r'sh:pattern "^\\p{IsBasicLatin}+$"', '"Zoë"', "", "refuse"),
    (r'sh:pattern "^(?!test)\\w+$"', '"order_1"', "", "pass"),
    (r'sh:pattern "^[0-9]+\\.[0-9]{2}$"', "19.90", "", "pass"),
]


def test_each_value_passes_or_is_refused(shop):
    rows = [
        (r["constraint"], r["value"], r["other"], r["verdict"]) for r in table("constraints.tsv")
    ]
    rows += MORE
    shape = "v:S{0} sh:targetSubjectsOf v:p{0} ; sh:property [ sh:path v:p{0} ; {1} ] ."
    shop.install("\n".join(shape.format(n, row[0]) for n, row in enumerate(rows)))
    for n, (_, value, other, verdict) in enumerate(rows):
        beside = other and f"; v:other {other}"
        response = shop.try_update(f"INSERT DATA {{ v:node{n} v:p{n} {value} {beside} }}")
        assert response.status_code == {"pass": 200, "refuse": 422}[verdict], rows[n]
        assert "could not be evaluated" not in response.text


def test_a_time_without_a_zone_is_compared_with_now(shop):
    late = """SELECT $this { $this v:bought ?bought
        FILTER ($now - ?bought > "P30D"^^xsd:dayTimeDuration) }"""
    shop.install(action_class(bought="sh:datatype xsd:dateTime") + constraint(late))
    for days, conforms in (40, False), (2, True):
        bought = f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%S}"
        assert (
            shop.validate(bought=bought)["summary"] == ["Broken.", "The action conforms."][conforms]
        )


SPENDING = action_class(by="sh:nodeKind sh:IRI", amount="sh:datatype xsd:decimal")


def test_one_person_s_exemption_lifts_no_other_s_cap(shop):
    cap = """SELECT $this { $this v:by ?who .
        { SELECT $this ?who (SUM(?amount) AS ?sum) {
            ?e v:by ?who ; v:amount ?amount FILTER NOT EXISTS { ?who v:exempt true }
          } GROUP BY $this ?who }
        FILTER (?sum > 1000) }"""
    shop.install(SPENDING + constraint(cap))
    shop.update("INSERT DATA { v:bob v:exempt true }")
    assert shop.validate(by="v:ann", amount=5000)["summary"] == "Broken."
    assert shop.validate(by="v:bob", amount=5000)["conforms"]


@pytest.mark.parametrize("total", ["SUM(?amount)", "SUM(?amount + 0)"])
def test_a_value_that_two_graphs_spell_differently_counts_once(shop, total):
    query = (
        f"SELECT $this ({total} AS ?value) {{ ?e v:by v:ann ; v:amount ?amount }} GROUP BY $this"
    )
    shop.install(SPENDING + constraint(query, message="{?value}"))
    shop.update("INSERT DATA { GRAPH v:one { v:e v:by v:ann ; v:amount 10.0 } }")
    assert shop.validate()["summary"] == "10"
    shop.update("INSERT DATA { GRAPH v:two { v:e v:amount 10.00 } }")
    assert shop.validate()["summary"] == "10"
    assert shop.values("{ SELECT (SUM(?amount) AS ?v) { ?e v:amount ?amount } }") == ["10"]


def test_an_action_s_value_joins_the_stored_one_however_it_is_spelt(shop):
    query = "SELECT $this { v:limit v:amount ?a . $this v:amount ?a }"
    shop.install(SPENDING + constraint(query))
    shop.update("INSERT DATA { v:limit v:amount 19.9 }")
    assert shop.validate(amount="19.900")["summary"] == "Broken."


def test_groups_are_by_value(shop):
    booked = "?b v:room ?room ; v:start ?start"
    query = f"""SELECT $this {{ $this v:room ?room . {booked} }}
        GROUP BY $this ?start HAVING (COUNT(?b) > 1)"""
    fields = action_class(room="sh:nodeKind sh:IRI", start="sh:datatype xsd:dateTime")
    shop.install(fields + constraint(query))
    assert shop.act(room="v:hall", start="2026-03-01T10:00:00Z")["committed"]
    for start in "10:00:00+00:00", "11:00:00+01:00", "10:00:00":
        assert shop.act(room="v:hall", start=f"2026-03-01T{start}")["summary"] == "Broken."
    assert shop.act(room="v:hall", start="2026-03-01T11:00:00Z")["committed"]

    shop.update(
        'INSERT DATA { v:b v:room v:hall ; v:start "2026-03-01T12:00:00+01:00"^^xsd:dateTime }'
    )
    assert shop.values(f"{{ SELECT (COUNT(*) AS ?v) {{ {booked} }} GROUP BY ?start }}") == [
        "1",
        "2",
    ]


def test_a_limit_does_not_pass_over_an_amount_that_is_text(shop):
    query = "SELECT $this { ?e v:amount ?a } GROUP BY $this HAVING (MIN(?a) < 0)"
    shop.install(SPENDING + constraint(query))
    shop.update('INSERT DATA { v:e v:amount "-5" }')
    assert "cannot be compared" in shop.validate(amount=5)["summary"]


@pytest.mark.parametrize(
    ("shape", "named"),
    [
        (constraint("SELECT $this { $this v:amuont ?a }"), ":amuont is not declared; the nearest"),
        (constraint("SELECT $this { $this v:by/v:frozen true }"), ":frozen is not declared"),
        (constraint("SELECT $this { $this v:by ?w FILTER (?w = v:Banned) }"), ":Banned is not"),
        (constraint("PREFIX x: <urn:x:> SELECT $this { $this x:y 1 }"), "urn:x:y is not declared"),
        (constraint("SELECT $this { $this rdfs:lable 1 }"), "rdfs:lable is not declared"),
        (
            "v:Act sh:property [ sh:path v:amount ; sh:lessThan v:limit ] .",
            ":limit is not declared",
        ),
        (
            "v:cost a rdf:Property . v:Act sh:property [ sh:path v:costs ; sh:maxInclusive 9 ] .",
            ":costs is not declared; the nearest",
        ),
    ],
)
def test_an_undeclared_name_is_named_at_install(shop, shape, named):
    [warning] = shop.install(SPENDING + shape)["warnings"]
    assert named in warning


def test_a_name_that_a_rule_or_an_effect_writes_needs_no_declaration(shop):
    query = "SELECT $this { $this v:by ?who . ?who a v:Big ; v:frozen true ; rdfs:label ?name }"
    assert not shop.install(
        SPENDING + constraint(query),
        rules_big="CONSTRUCT { ?who a v:Big } { ?e v:by ?who }",
        effects_Act="INSERT { ?who v:frozen true } WHERE { $this v:by ?who }",
    )["warnings"]
