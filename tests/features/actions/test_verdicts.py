"""Stored verdicts, their replay, and approvals."""

import shutil

import pyoxigraph as ox
import pytest

from tests.features.actions.support import (
    committed,
    failed_shapes,
    head,
    order,
    refund,
    refund_text,
    refused,
    room,
    send,
    validate,
    values,
)
from tests.features.beliefs.support import code, ok, update
from tests.outside_data import ROOT

SH = "http://www.w3.org/ns/shacl#"


def replay(client, verdict, **parameters):
    return ok(client.post(f"/verdicts/{verdict['id']}/replay", params=parameters))


def settle(client, id, approve=True):
    return client.post(f"/approvals/{id}", json={"approve": approve})


def ask_to_close(client, hall, **options):
    response = send(client, {"@type": "Close", "room": hall}, **options)
    assert (response.status_code, response.json()["committed"]) == (202, False)
    return response.json()["approval"]


def test_every_verdict_is_kept_listed_and_counted(admin, new_agent):
    good = committed(new_agent, refund(order(admin)))
    tried = validate(new_agent, refund("shop:order4", -1))
    precise = refused(new_agent, refund_text("shop:order1", "100.0000000000000000001"))
    mine = {"speaker": new_agent.name}

    listed = ok(admin.get("/verdicts", params=mine))
    assert [entry["id"] for entry in listed] == [precise["id"], tried["id"], good["id"]]
    assert listed[0]["action"]["amount"] == "100.0000000000000000001"
    assert (
        listed[1]
        == ok(admin.get(f"/verdicts/{tried['id']}"))
        == tried
        | mine
        | {
            "type": "shop:Refund",
            "time": tried["pins"]["clock"],
            "action": refund("shop:order4", -1),
        }
    )
    first = admin.get("/verdicts", params=mine | {"limit": 2})
    assert ok(first) + ok(admin.get(first.links["next"]["url"])) == listed
    assert ok(admin.get("/verdicts", params=mine | {"conforms": True})) == listed[2:]
    assert ok(admin.get("/verdicts", params=mine | {"at": good["pins"]["commit"]})) == listed[2:]

    assert ok(admin.get("/verdicts/stats", params=mine)) == {
        **{"total": 3, "conforming": 1, "refused": 2, "committed": 1},
        "by_type": {"shop:Refund": 3},
        "by_shape": {"shop:RefundAmount": 1, "shop:RefundOrder": 1, "shop:RefundWithinTotal": 1},
        "by_field": {"shop:amount": 2, "shop:forOrder": 1},
    }
    period = dict.fromkeys(("since", "until"), tried["pins"]["clock"])
    assert ok(admin.get("/verdicts/stats", params=mine | period))["total"] == 1
    ever = {"since": "0001-01-01T00:00:00+10:00", "until": "9999-12-31T23:59:59-10:00"}
    for kind in "Refund", "shop:Refund", "https://shop.example.org/Refund":
        assert ok(admin.get("/verdicts", params=mine | ever | {"type": kind})) == listed
    assert ok(admin.get("/verdicts", params=mine | {"type": "MeteredCall"})) == []


def test_a_user_reads_only_their_own_verdicts(server, agent, user):
    own, other = validate(user, refund("shop:order1")), validate(agent, refund("shop:order1"))
    validate(server.client(), refund("shop:order1"))
    assert {entry["speaker"] for entry in ok(user.get("/verdicts"))} == {"ann"}
    assert ok(user.get("/verdicts?speaker=bot")) == ok(server.client().get("/verdicts")) == []
    assert ok(server.client().get("/verdicts/stats"))["total"] == 0
    assert code(user.get(f"/verdicts/{other['id']}")) == (404, "unknown-verdict")
    assert code(user.post(f"/verdicts/{other['id']}/replay")) == (404, "unknown-verdict")
    assert replay(user, own) == {"same": True}


def test_turtle_is_the_full_report(server, agent):
    turtle = {"Accept": "text/turtle"}
    action = refund("shop:order4", -1, note='""" . <script>')
    response = send(server.client(), action, "/actions/validate", headers=turtle)
    assert response.status_code == 422
    stored = agent.get(f"/verdicts/{response.headers['Doxa-Verdict']}", headers=turtle)
    for text in response.text, stored.text:
        report = [(q.predicate.value, q.object.value) for q in ox.parse(text, ox.RdfFormat.TURTLE)]
        assert (f"{SH}conforms", "false") in report
        assert {o for p, o in report if p == f"{SH}sourceConstraintComponent"} == {
            f"{SH}ClassConstraintComponent",
            f"{SH}MinExclusiveConstraintComponent",
            "urn:doxa:vocab:UnknownField",
        }


def test_a_verdict_reads_as_a_schema_org_action(admin, agent):
    def audited(verdict):
        return ok(
            agent.get(f"/verdicts/{verdict['id']}", headers={"Accept": "application/ld+json"})
        )

    done = audited(verdict := committed(agent, refund(order(admin))))
    assert (done["@type"], done["actionStatus"]) == ("Action", "CompletedActionStatus")
    assert done["agent"] == {"@id": "urn:doxa:entity:bot"}
    assert done["result"]["@id"] == verdict["action_id"]
    failed = audited(refused(agent, refund("shop:order4")))
    assert failed["actionStatus"] == "FailedActionStatus"
    assert [error["name"] for error in failed["error"]] == ["shop:RefundOrder"]
    assert (
        audited(validate(agent, refund("shop:order1")))["actionStatus"] == "PotentialActionStatus"
    )


def test_a_replay_sees_the_store_as_it_was_and_changes_nothing(admin, agent):
    paid, late = order(admin, "1.0"), order(admin, status="Shipped")
    verdicts = [committed(agent, refund(paid)), refused(agent, refund(late))]
    update(
        agent,
        f"DELETE {{ GRAPH ?g {{ {late} shop:status ?s }} }} "
        f"INSERT {{ {late} shop:status shop:Delivered }}"
        f"WHERE {{ GRAPH ?g {{ {late} shop:status ?s }} }}",
    )
    verdicts.append(validate(agent, refund(late)))
    for verdict in verdicts:
        verdict.pop("action_id", None)
        assert replay(agent, verdict) == {"same": True, "verdict": verdict | {"committed": False}}
    assert values(agent, f"?v shop:forOrder {late}") == []
    assert head(agent) == verdicts[-1]["pins"]["commit"]


def test_a_replay_may_try_todays_shapes(kb, tmp_path):
    pack = shutil.copytree(ROOT / "ontology/refunds", tmp_path / "refunds")
    kb.install(pack)
    kb.load(pack / "examples/shop.ttl")
    verdict = kb.propose(refund("shop:order3", 250))
    rules = pack / "actions.ttl"
    rules.write_text(rules.read_text().replace("?value > 300", "?value > 200"))
    kb.install(pack)

    today = kb.replay(verdict["id"], current_shapes=True)
    assert not today["same"]
    assert failed_shapes(today["verdict"]) == ["shop:RefundLimit"]
    assert today["verdict"]["pins"]["shapes"] != verdict["pins"]["shapes"]
    assert kb.replay(verdict["id"])["same"]


def test_an_approved_action_commits_as_its_proposers(admin, agent, user):
    hall = room(admin)
    assert "approval" not in validate(agent, {"@type": "Close", "room": hall})
    id = ask_to_close(agent, hall)
    assert id in [entry["approval"] for entry in ok(admin.get("/approvals"))]
    assert ok(agent.get(f"/approvals/{id}"))["status"] == "waiting"
    assert [r.status_code for r in (settle(agent, id), agent.get("/approvals"))] == [403, 403]
    assert code(user.get(f"/approvals/{id}")) == (404, "unknown-approval")
    assert settle(admin, id, "yes").status_code == 422
    assert values(agent, f"{hall} desk:closed ?v") == []

    verdict = ok(settle(admin, id))
    assert verdict["committed"]
    assert values(agent, f"GRAPH ?v {{ {hall} desk:closed true }}") == ["urn:doxa:graph:bot:public"]
    stored = ok(agent.get(f"/verdicts/{verdict['id']}"))
    assert (stored["speaker"], stored["approved_by"]) == ("bot", "root")
    assert ok(agent.get(f"/approvals/{id}"))["status"] == "approved"
    assert id not in [entry["approval"] for entry in ok(admin.get("/approvals"))]
    assert code(settle(admin, id)) == (409, "already-decided")
    assert replay(admin, verdict)["same"]


def test_an_approved_action_is_judged_again(admin, agent, new_agent):
    hall = room(admin)
    assert ok(settle(admin, ask_to_close(agent, hall), False))["status"] == "declined"
    first, second = ask_to_close(agent, hall), ask_to_close(new_agent, hall)
    assert values(agent, f"{hall} desk:closed ?v") == []
    assert ok(settle(admin, first))["committed"]
    late = settle(admin, second)
    assert (late.status_code, late.json()["summary"]) == (422, "It is closed already.")


def test_the_same_proposal_waits_once(admin, new_agent):
    hall = room(admin)
    id = ask_to_close(new_agent, hall)
    assert ask_to_close(new_agent, hall, headers={"Idempotency-Key": "again"}) == id
    assert send(new_agent, f'{{"room":"{hall}",\n"@type":"Close"}}').json()["approval"] == id
    other = ask_to_close(new_agent, room(admin))
    waiting = [v["id"] for v in ok(admin.get("/approvals")) if v["speaker"] == new_agent.name]
    assert waiting == [other, id]


@pytest.mark.parametrize("fate", ["approved", "overtaken", "declined"])
def test_a_retry_is_told_what_became_of_its_approval(admin, agent, new_agent, fate):
    hall, key = room(admin), {"Idempotency-Key": "close"}
    id = ask_to_close(new_agent, hall, headers=key)
    assert ask_to_close(new_agent, hall, headers=key) == id
    if fate == "overtaken":
        ok(settle(admin, ask_to_close(agent, hall)))
    decided, commit = settle(admin, id, fate != "declined"), head(admin)
    retried = send(new_agent, {"@type": "Close", "room": hall}, headers=key)
    if fate == "declined":
        assert code(retried) == (409, "approval-declined")
    else:
        assert retried.status_code == (200 if fate == "approved" else 422)
        assert retried.json() == decided.json()
    assert head(admin) == commit


@pytest.mark.parametrize("change", ["demote", "delete"])
def test_an_approval_does_not_outlast_its_proposers_rights(admin, new_agent, change):
    id, person = ask_to_close(new_agent, room(admin)), f"/entities/{new_agent.name}"
    if change == "demote":
        ok(admin.patch(person, json={"properties": {"type_enum": "Human"}}))
    else:
        ok(admin.delete(person))
    assert code(settle(admin, id)) == (409, "proposer-gone")
    assert ok(settle(admin, id, False))["status"] == "declined"
