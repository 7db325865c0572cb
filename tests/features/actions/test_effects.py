"""Who may commit an action, what it then changes, and what its verdict may show."""

from datetime import datetime

import pytest

from tests.features.actions.support import (
    booking,
    committed,
    failed_shapes,
    fresh,
    head,
    load,
    order,
    refund,
    refused,
    room,
    send,
    validate,
    values,
)
from tests.features.beliefs.support import code, ok, update


def test_anyone_validates_and_the_proposer_tier_commits(server, admin, agent, user):
    hall = room(admin, "desk:capacity 5")
    resize = {"@type": "Resize", "room": hall, "seats": 1}
    speakers = [server.client(), user, agent, admin]
    for action, least in (booking(hall), 1), (refund(order(admin)), 2), (resize, 3):
        assert all(validate(client, action)["conforms"] for client in speakers)
        statuses = [send(client, action).status_code for client in speakers]
        assert statuses == [403] * least + [200] * (4 - least)


def test_an_effect_knows_the_action_the_speaker_and_the_clock(admin, user):
    hall, before = room(admin), head(admin)
    committed(user, booking(hall))
    verdict = committed(user, booking(hall))
    assert head(admin) == before + 2
    this, clock = f"<{verdict['action_id']}>", verdict["pins"]["clock"]
    assert values(user, f"{this} desk:by ?v") == ["urn:doxa:entity:ann"]
    assert values(user, f"{this} desk:on ?v") == [clock[:10]]
    [booked] = values(user, f"{hall} desk:lastBooked ?v")
    assert datetime.fromisoformat(booked) == datetime.fromisoformat(clock)


def test_a_stored_action_is_stamped(admin, agent):
    verdict = committed(agent, refund(order(admin)))
    [at] = values(agent, f"<{verdict['action_id']}> doxa:at ?v")
    assert datetime.fromisoformat(at) == datetime.fromisoformat(verdict["pins"]["clock"])


def test_a_shape_knows_the_speaker(server, admin, user):
    hall = room(admin, "desk:bans <urn:doxa:entity:ann>")
    assert failed_shapes(refused(user, booking(hall))) == ["desk:NotBanned"]
    committed(server.client("bob"), booking(hall))


def test_an_effect_that_breaks_a_data_shape_is_a_refusal_and_is_undone(admin):
    hall = room(admin, "desk:capacity 5")
    resize = {"@type": "Resize", "room": hall, "seats": -5}
    assert failed_shapes(validate(admin, resize)) == ["desk:CapacityShape"]
    assert "A room has a seat" in refused(admin, resize)["summary"]
    committed(admin, resize | {"seats": "-1"})
    assert values(admin, f"{hall} desk:capacity ?v") == ["4"]


@pytest.mark.parametrize(
    ("balance", "cost", "left"),
    [
        ("1.0", "0.0000000000000000001", "0.9999999999999999999"),
        ("1.0000000000000000001", "0.5", "0.5000000000000000001"),
    ],
)
def test_an_effect_computes_with_long_decimals(admin, agent, balance, cost, left):
    account = fresh("shop:account")
    load(admin, f"{account} a shop:Account ; shop:balance {balance} .")
    committed(agent, {"@type": "MeteredCall", "account": account, "cost": cost})
    assert values(agent, f"{account} shop:balance ?v") == [left]


def test_an_effect_may_change_an_entity(user, agent):
    task = ok(
        user.post(
            "/entities", json={"type": "Task", "properties": {"title": "Sweep", "status": "open"}}
        )
    )
    committed(agent, {"@type": "Finish", "task": f"e:{task['id']}"})
    properties = ok(user.get(f"/entities/{task['id']}"))["properties"]
    assert (properties["status"], properties["owner"]) == ("done", "ann")


def test_belief_scope_reads_and_writes_the_callers_beliefs(server, admin, user):
    imagined = fresh("desk:room")
    update(user, f"INSERT DATA {{ {imagined} a desk:Room }}")
    like = {"@type": "Like", "room": imagined}
    committed(user, like)
    assert refused(user, like)["summary"] == "You like it already."
    assert "is not known" in refused(server.client("bob"), like)["summary"]
    assert values(user, f"GRAPH ?v {{ ?b desk:likes {imagined} }}") == ["urn:doxa:beliefs:ann"]
    assert values(admin, f"?v desk:likes {imagined}") == []


def test_warnings_do_not_block(admin, user):
    assert committed(user, booking(room(admin), 9))["warnings"] == ["That is a crowd: seats is 9."]


def test_a_verdict_says_when_it_rests_on_stale_facts(admin, user):
    hall = room(admin, "desk:tidy true")
    [warning] = committed(user, booking(hall))["warnings"]
    assert f"stale facts: {hall} desk:tidy" in warning
    assert committed(user, booking(room(admin)))["warnings"] == []


def test_an_idempotency_key_commits_once_for_each_speaker(admin, agent):
    paid, key = order(admin), {"Idempotency-Key": "once"}
    first = committed(agent, refund(paid), headers=key)
    assert committed(agent, refund(paid), headers=key) == first
    assert code(send(agent, refund(paid, 2), headers=key)) == (422, "idempotency-key-reused")
    assert committed(admin, refund(paid), headers=key)["id"] != first["id"]
    assert values(agent, f"?r shop:forOrder {paid} ; shop:amount ?v") == ["1", "1"]


@pytest.mark.parametrize(
    "action",
    [
        lambda name: refund(name),
        lambda name: refund(name, 78),
        lambda name: refund({"@id": name, "total": 77.25}),
        lambda name: refund({"@id": name, "total": 1}),
    ],
)
def test_a_hidden_node_is_judged_as_an_absent_one(admin, agent, user, action):
    hidden, absent = order(admin, "77.25", visibility="private"), fresh("shop:order")
    assert validate(agent, refund(hidden))["conforms"]
    said = [
        str(
            [validate(user, action(name))[key] for key in ("violations", "summary", "warnings")]
        ).replace(name, "ORDER")
        for name in (hidden, absent)
    ]
    assert said[0] == said[1]
    assert "ORDER is not known" in said[0]


def test_a_refusal_that_rests_on_hidden_data_names_only_its_rule(admin, agent, user):
    hall = room(admin)
    load(admin, f"{hall} desk:capacity 4317 ; desk:tidy true .", "private")
    assert "4317" in refused(agent, booking(hall, 5000))["summary"]
    verdict = refused(user, booking(hall, 5000))
    assert failed_shapes(verdict) == ["desk:WithinCapacity"]
    for accept in "application/json", "application/ld+json", "text/turtle":
        stored = user.get(f"/verdicts/{verdict['id']}", headers={"Accept": accept})
        assert stored.is_success
        assert "seats 4317" not in stored.text
        assert "desk:tidy" not in stored.text


def test_hidden_refunds_count_against_a_limit_and_their_sum_is_not_shown(admin, agent, user):
    paid = order(admin)
    earlier = f"a shop:Refund ; shop:forOrder {paid} ; shop:amount 7.321 ."
    load(admin, " ".join(f"{fresh('shop:refund')} {earlier}" for _ in range(10)), "private")
    assert validate(user, refund(paid, 26))["conforms"]
    for amount, total in (27, "100.21"), (101, "174.21"):
        assert f"come to {total}" in validate(agent, refund(paid, amount))["summary"]
        [violation] = validate(user, refund(paid, amount))["violations"]
        assert violation == {
            "shape": "shop:RefundWithinTotal",
            "constraint": "sh:SPARQLConstraintComponent",
            "focus": "doxa:Hidden",
            "path": None,
            "value": None,
            "message": "This rule is broken, together with data that you cannot see.",
        }


def test_the_record_of_an_action_is_as_hidden_as_what_it_names(admin, agent, user):
    secret = order(admin, visibility="private")
    stored = committed(agent, refund(secret))["action_id"]
    assert values(agent, f"<{stored}> shop:amount ?v") == ["1"]
    assert values(user, f"<{stored}> ?p ?v") == []
