"""The refunds pack, rule by rule."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from doxa import KnowledgeBase
from tests.features.actions.support import (
    PREFIXES,
    committed,
    failed_shapes,
    fresh,
    head,
    load,
    order,
    refund,
    refund_text,
    refused,
    send,
    validate,
    values,
)
from tests.features.beliefs.support import code, ok, update
from tests.outside_data import ROOT

EXAMPLES = ROOT / "ontology/refunds/examples"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*/*.jsonld")), ids=lambda p: p.stem)
def test_an_example_gets_the_verdict_of_its_folder(server, example):
    before = head(server.client())
    verdict = validate(server.client(), example.read_text())
    assert verdict["conforms"] == (example.parent.name == "conforming")
    assert verdict["pins"]["commit"] == before == head(server.client())


@pytest.mark.parametrize(
    ("action", "shape", "actual"),
    [
        (refund("shop:order8812"), "RefundOrder", "order8812 has status Shipped"),
        (refund("shop:nothing"), "RefundOrder", "shop:nothing is not known"),
        (refund(["shop:order1", "shop:order2"]), "RefundOrder", "shop:order1, shop:order2"),
        (refund("shop:order1", 0), "RefundAmount", "amount is 0"),
        (refund("shop:order1", "ten"), "RefundAmount", "amount is 'ten'"),
        (refund("shop:order1", True), "RefundAmount", "amount is true"),
        (refund("shop:order1", [1, 2]), "RefundAmount", "2 values, 1, 2"),
        (refund("shop:order1", 100.01), "RefundWithinTotal", "come to 100.01"),
        (refund("shop:order3", 300.01), "RefundLimit", "this is 300.01"),
        (
            {"@type": "MeteredCall", "account": "shop:account1", "cost": 11},
            "MeteredCallWithinBalance",
            "shop:account1 is 10.00",
        ),
        (
            {"@type": "ApproveExpense", "approver": "shop:omar", "expense": "shop:expense1"},
            "ApprovalByOwnManager",
            "does not report to shop:omar",
        ),
    ],
)
def test_each_rule_refuses_alone_and_gives_the_actual_value(agent, action, shape, actual):
    verdict = refused(agent, action)
    assert set(failed_shapes(verdict)) == {f"shop:{shape}"}
    assert actual in verdict["summary"]
    assert "\n" not in verdict["summary"]


def test_a_verdict_has_these_fields(agent):
    verdict = refused(agent, refund("shop:order8812"))
    message = "Refunds need one order, already delivered: order8812 has status Shipped."
    assert verdict == {
        "id": verdict["id"],
        "conforms": False,
        "committed": False,
        "violations": [
            {
                "shape": "shop:RefundOrder",
                "constraint": "sh:ClassConstraintComponent",
                "focus": "_:action",
                "path": "shop:forOrder",
                "value": "shop:order8812",
                "message": message,
            }
        ],
        "summary": message,
        "warnings": [],
        "pins": verdict["pins"] | {"commit": head(agent)},
    }
    assert verdict["pins"]["shapes"].startswith("sha256:")
    assert verdict["pins"]["clock"].endswith("Z")


@pytest.mark.parametrize("amount", ["19.99", "20", '"19.99"', "1.10", "0.1234567890123456789012"])
def test_an_amount_is_stored_as_the_decimal_that_was_written(admin, agent, amount):
    stored = committed(agent, refund_text(order(admin), amount))["action_id"]
    graph = agent.get(
        "/store?graph=urn:doxa:graph:bot:public", headers={"Accept": "application/n-triples"}
    )
    digits = amount.strip('"')
    decimal = f'"{digits}"^^<http://www.w3.org/2001/XMLSchema#decimal>'
    assert f"<{stored}> <https://shop.example.org/amount> {decimal} ." in graph.text


def test_no_digit_is_rounded_away(agent):
    assert validate(agent, refund_text("shop:order2", "100.4999999999999999999"))["conforms"]
    verdict = refused(agent, refund_text("shop:order2", "100.5000000000000000001"))
    assert failed_shapes(verdict) == ["shop:RefundWithinTotal"]


def test_of_twenty_racing_refunds_one_commits(admin, agent):
    paid = order(admin)
    with ThreadPoolExecutor(20) as threads:
        responses = list(threads.map(lambda _: send(agent, refund(paid, 60)), range(20)))
    assert sorted(response.status_code for response in responses) == [200] + [422] * 19
    assert values(agent, f"?r shop:forOrder {paid} ; shop:amount ?v") == ["60"]


def test_racing_calls_cannot_overdraw_a_balance(admin, agent):
    account = fresh("shop:account")
    load(admin, f"{account} a shop:Account ; shop:balance 1.00 .")
    call = {"@type": "MeteredCall", "account": account, "cost": 0.3}
    with ThreadPoolExecutor(10) as threads:
        responses = list(threads.map(lambda _: send(agent, call), range(10)))
    assert sum(response.json()["committed"] for response in responses) == 3
    assert values(agent, f"{account} shop:balance ?v") == ["0.1"]


def test_a_refund_stays_valid_after_its_order_is_archived(admin, agent):
    paid = order(admin)
    committed(agent, refund(paid))
    update(agent, f"DELETE WHERE {{ GRAPH ?g {{ {paid} ?p ?o }} }}")
    assert values(agent, f"?r shop:forOrder {paid} ; shop:amount ?v") == ["1"]
    assert failed_shapes(refused(agent, refund(paid))) == ["shop:RefundOrder"]


def test_a_belief_does_not_deliver_an_order(admin, agent, user):
    shipped = order(admin, status="Shipped")
    unknown = fresh("shop:order")
    believed = "a shop:Order ; shop:customer shop:ada ; shop:total 9.0 ; shop:status shop:Delivered"
    update(user, f"INSERT DATA {{ {unknown} {believed} }}")
    update(agent, f"INSERT DATA {{ GRAPH <urn:doxa:beliefs:bot> {{ {unknown} {believed} }} }}")
    user.post("/sparql", data={"update": f"INSERT DATA {{ {shipped} shop:status shop:Delivered }}"})
    assert values(user, f"{unknown} a shop:DeliveredOrder ; shop:total ?v") == ["9"]
    for name in shipped, unknown:
        assert failed_shapes(refused(agent, refund(name))) == ["shop:RefundOrder"]
        assert failed_shapes(validate(user, refund(name))) == ["shop:RefundOrder"]


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("INSERT DATA { shop:r a shop:Refund ; shop:amount -9.0 }", "action-record"),
        ("INSERT { ?r shop:amount -9.0 } WHERE { ?r a shop:Refund }", "action-record"),
        ("INSERT { shop:r owl:sameAs ?r } WHERE { ?r a shop:Refund }", "forbidden"),
        ("DELETE WHERE { GRAPH ?g { ?r doxa:day ?day } }", "action-record"),
        ("DROP GRAPH <urn:doxa:graph:bot:public>", "action-record"),
        ("INSERT DATA { shop:account1 shop:balance 99.0 }", "controllable-fact"),
        ("DELETE WHERE { GRAPH ?g { shop:account1 shop:balance ?b } }", "controllable-fact"),
        ("INSERT DATA { shop:Shipped owl:sameAs shop:Delivered }", "forbidden"),
    ],
)
def test_an_agent_has_no_way_round_an_action(admin, agent, text, refusal):
    committed(agent, refund(order(admin), 0.01))
    before = head(agent)
    assert code(agent.post("/sparql", data={"update": text})) == (403, refusal)
    assert head(agent) == before


@pytest.mark.parametrize(
    ("turtle", "words"),
    [
        ("shop:r a shop:Refund ; shop:amount -9.0 .", "the record of an action"),
        ("shop:account9 shop:balance 99.0 .", "would change shop:account9 shop:balance"),
        ("shop:order8812 a shop:DeliveredOrder .", "is Derived"),
    ],
)
def test_an_upload_is_no_way_round_either(agent, turtle, words):
    before = head(agent)
    response = agent.post("/store?graph=urn:x:forged&format=turtle", content=PREFIXES + turtle)
    assert words in response.json()["detail"]
    assert head(agent) == before


def test_refunds_outlive_their_proposer(admin, agent, new_agent):
    paid = order(admin, "1.0")
    committed(new_agent, refund(paid))
    ok(new_agent.delete(f"/entities/{new_agent.name}"))
    assert failed_shapes(refused(agent, refund(paid))) == ["shop:RefundWithinTotal"]


def test_the_daily_limit_counts_today_alone_and_holds_after_a_restart(tmp_path):
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    earlier = tmp_path / "earlier.ttl"
    earlier.write_text(
        f"""{PREFIXES} PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
        shop:r a shop:Refund ; shop:forOrder shop:order3 ; shop:amount 300.0 ;
            <urn:doxa:vocab:day> "{yesterday}"^^xsd:date ."""
    )
    with KnowledgeBase(tmp_path / "store") as kb:
        kb.install("refunds")
        kb.load(EXAMPLES / "shop.ttl", earlier)
        assert kb.propose(refund("shop:order3", 300))["committed"]
        assert kb.propose(refund("shop:order3", "199.90"))["committed"]
    with KnowledgeBase(tmp_path / "store") as kb:
        verdict = kb.propose(refund("shop:order1", 0.11))
        assert failed_shapes(verdict) == ["shop:RefundDailyLimit"]
        assert "today's come to 500.01" in verdict["summary"]
        assert kb.propose(refund("shop:order1", 0.1))["committed"]
        assert [kb.replay(past["id"])["same"] for past in kb.verdicts()] == [True] * 4
