"""Slips in a pack's glossary, and the meaning of the invoices pack's terms."""

from datetime import UTC, datetime, timedelta

import pytest

from doxa.errors import Invalid
from doxa.features.ontologies.vetting import vet
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, Pack, read_pack
from doxa.settings import Settings
from tests.features.glossary.support import BILL, billing_store, ok
from tests.servers import Server, select

PREFIXES = """@prefix : <urn:x:> . @prefix doxa: <urn:doxa:vocab:> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."""
SOUND = """skos:prefLabel "churn" ; skos:definition "Left." ; doxa:sourceOfTruth "crm" ;
    doxa:query "churned" """


def vetted(turtle):
    files = {"terms.ttl": PREFIXES + turtle, "queries/churned.rq": "SELECT * { ?s a ?type }"}
    return vet(Pack("crm", files), Ontology(map(read_pack, (MEMORY, "invoices"))), Settings())


@pytest.mark.parametrize(
    ("turtle", "remedy"),
    [
        (SOUND.replace('"churned"', '"churn.rq"'), "The pack has 'churned'"),
        (SOUND.replace("skos:prefLabel", "skos:note"), "needs a skos:prefLabel"),
        (SOUND.replace("skos:definition", "skos:note"), "needs a skos:definition"),
        (SOUND.replace("doxa:sourceOfTruth", "skos:note"), "needs one doxa:sourceOfTruth"),
        (f'{SOUND}; skos:altLabel "Top  Client"', "also names the term 'top client' of invoices"),
        (f'{SOUND}. :b skos:prefLabel "loss" ; doxa:meaning :a, :typo', "two or more glossary"),
    ],
)
def test_a_slip_in_a_term_is_refused_with_its_file(turtle, remedy):
    with pytest.raises(Invalid, match=f"crm/terms.ttl.*{remedy}"):
        vetted(f":a {turtle} .")


def test_a_defined_concept_that_is_no_term_earns_a_warning():
    assert vetted(f":a a skos:Concept ; {SOUND} .") == []
    [warning] = vetted(':a a skos:Concept ; skos:prefLabel "churn" ; skos:definition "Left." .')
    assert "not in the glossary" in warning


def names(client, helper, column, **filters):
    return [row[column].removeprefix(BILL) for row in ok(client.get(helper, params=filters))]


def test_revenue_is_recognised_and_a_region_is_a_territory(server):
    bot = server.client("bot")

    def metric(term, **filters):
        helper = ok(bot.get(f"/glossary/{term}"))["helper"]
        rows = ok(bot.get(f"/helpers/{helper}", params=filters))
        return [(row["customer"].removeprefix(BILL), row.get("revenue")) for row in rows]

    year = [("alder", 148_800), ("birch", 97_806), ("elm", 25_200), ("cedar", 7_680)]
    assert (
        metric("revenue")
        == metric("revenue", until="2099-06-01", since=eleven_months_ago())
        == year
    )
    booked = "SELECT ?who { [] bill:customer ?who ; bill:bookedValue ?v } ORDER BY DESC(?v)"
    assert select(bot, booked)[0] == {"who": f"{BILL}larch"}
    assert metric("revenue", since="2023-02-28", until="2023-03-01") == [
        ("dogwood", 60_000),
        ("alder", 24_800),
        ("birch", 8_150.5),
    ]
    assert metric("revenue", until="2023-12-31", customer="bill:dogwood") == [("dogwood", 180_000)]

    assert metric("revenue", region="bill:americas") == [("birch", 97_806)]
    by_territory = {who for who, _ in metric("region", region="bill:americas")}
    by_address = select(
        bot, 'SELECT ?who { ?who bill:addressCountry ?c FILTER (?c IN ("US", "CA")) }'
    )
    assert by_territory == {"birch", "dogwood", "fir", "ivy"}
    assert by_territory ^ {row["who"].removeprefix(BILL) for row in by_address} == {"birch", "elm"}


def eleven_months_ago():
    today = datetime.now(UTC)
    year, month = divmod(today.year * 12 + today.month - 12, 12)
    return f"{year}-{month + 1:02}-01"


def test_the_terms_hold_at_their_boundaries(tmp_path):
    today = datetime.now(UTC).date()

    def ago(days):
        return f'"{today - timedelta(days)}"^^xsd:date'

    def months_ago(count):
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return f'"{year}-{month + 1:02}-01"^^xsd:date'

    with Server(billing_store(tmp_path)) as server:
        bot = server.client("bot")
        overdue = bot, "/helpers/overdue-invoices", "invoice"
        assert names(*overdue) == ["invoice1001", "invoice1002", "invoice1003"]
        assert names(bot, "/helpers/active-customers", "customer") == ["alder", "birch", "elm"]
        assert names(bot, "/helpers/top-clients", "customer") == ["alder", "birch"]

        facts = [
            *(
                f"bill:late{days} a bill:Invoice ; bill:account bill:birch-main ; "
                f"bill:amount 1.0 ; bill:dueOn {ago(days)}"
                for days in (5, 6)
            ),
            *(
                f"[] a bill:Order ; bill:customer bill:{who} ; bill:orderedOn {ago(days)}"
                for who, days in (("fir", 90), ("ivy", 91), ("hazel", -1))
            ),
            *(
                f"[] a bill:Contract ; bill:customer bill:{who} ; bill:monthlyRevenue 500000.0 ; "
                f"bill:startsOn {months_ago(20)} ; bill:endsOn {months_ago(ended)}"
                for who, ended in (("fir", 11), ("ivy", 12))
            ),
        ]
        ok(bot.post("/sparql", data={"update": f"INSERT DATA {{ {' . '.join(facts)} }}"}))
        assert names(*overdue, customer="bill:birch") == ["invoice1002", "late6"]
        assert names(*overdue, customer="bill:birch", grace_period_days=6) == ["invoice1002"]
        assert names(*overdue, min_amount="8150.51") == ["invoice1001"]
        assert names(bot, "/helpers/active-customers", "customer")[3:] == ["fir"]
        top = [(row["rank"], row["revenue"]) for row in ok(bot.get("/helpers/top-clients"))]
        assert top == [(1, 500_000), (2, 148_800)]

        def faults(invoice, contact):
            action = {"@type": "SendFollowUp", "invoice": invoice, "contact": contact}
            verdict = bot.post("/actions/validate", json=action).json()
            return sorted(
                violation["shape"].rpartition("Up")[2] for violation in verdict["violations"]
            )

        assert faults("bill:late6", "bill:bea") == []
        assert faults("bill:late5", "bill:bea") == ["Overdue"]
        assert faults("bill:late5", "bill:carl") == ["Finance", "Overdue", "OwnContact"]
