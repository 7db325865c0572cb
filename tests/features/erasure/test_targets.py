"""Erasures of records, loaded nodes and actions, and ids that cannot be erased."""

import threading

import pytest

from tests.features.actions.support import load, refund, room, send, validate
from tests.features.beliefs.support import code, ok
from tests.features.calls.support import Teller
from tests.features.entities.support import ask, create
from tests.features.erasure.support import GATEWAY, erase, found_in
from tests.features.records.support import post, record


@pytest.mark.parametrize(
    ("id", "refusal"),
    [
        ("nobody", (404, "nothing-to-erase")),
        ("urn:x:nothing", (404, "nothing-to-erase")),
        ("no such id", (400, "bad-iri")),
        ("root", (409, "last-admin")),
        ("shop:Order", (422, "not-erasable")),
        ("rdfs:isDefinedBy", (422, "not-erasable")),
        ("urn:doxa:default", (422, "not-erasable")),
    ],
)
def test_what_cannot_be_erased_is_refused(root, id, refusal):
    assert code(erase(root, id)) == code(erase(root, id, dry_run=True)) == refusal


def test_a_number_is_not_taken_for_an_entitys_id(root, bot, bob):
    teller, id = Teller(bot), create(bob, "Note", "777", content="Numbered")
    validate(bot, refund("shop:order1", 777, unknown=777))
    held = teller.call("deposit", account=teller.open(0), amount=777)
    waiting = teller.call("transfer", 202, account=teller.open(900), to=teller.open(0), amount=777)
    naming = [validate(bot, refund(name))["id"] for name in (id, f"e:{id}")]
    listed = ok(erase(root, id, dry_run=True))
    teller.failed(held)
    ok(bot.delete(f"/calls/{waiting['call']}"))
    assert (listed["verdicts"], listed.get("warnings")) == (naming, None)


@pytest.mark.parametrize("handle", ["gone", "chat:4711", "gone@example.org"])
def test_the_speaker_id_of_a_deleted_person_leads_to_their_id(server, root, handle):
    id = create(server.client(handle, GATEWAY), "Person", name="Gone")
    ok(root.delete(f"/entities/{id}"))
    refusal = erase(root, handle)
    assert code(refusal) == (404, "former-speaker")
    assert id in refusal.json()["detail"]
    assert ok(erase(root, id, dry_run=True))["nodes"] == [id]


def test_only_an_admin_erases(bot):
    asked = erase(bot, "bob"), erase(bot, "bob", dry_run=True), bot.get("/admin/erasures")
    assert list(map(code, asked)) == [(403, "forbidden")] * 3


def test_a_record_goes_with_its_parts_and_the_verdicts_that_give_its_id(root, bot):
    parcels = [{"code": n, "client": 7, "items": [{"sku": f"zqsku{n}"}]} for n in ("1", "2")]
    ok(post(root, "Client", [{"number": 1}, {"number": 7}]))
    ok(post(root, "Parcel", parcels))
    about = validate(bot, {"@type": "Send", "parcel": "1"})
    validate(bot, {"@type": "Send", "parcel": "2", "Client no.": 1, "payments": [1]})
    erased = ok(erase(root, "urn:doxa:record:https://example.org/depot#Parcel/1"))
    assert erased["verdicts"] == [about["id"]]
    assert [record(root, "Parcel", n) for n in "12"] == [None, parcels[1]]
    assert not ask(root, '?part ?p "zqsku1"')


def test_a_loaded_node_goes_while_others_read_and_propose(server, root, bot):
    place = room(
        root,
        'desk:at [ desk:street "zqownstreet" ], _:hall . '
        '<urn:x:inn> desk:at _:hall . _:hall desk:street "zqsharedstreet"',
    )
    load(
        root,
        f"shop:order9 a shop:Order ; shop:customer {place} ; "
        "shop:total 5.0 ; shop:status shop:Delivered .",
    )
    waiting = ok(send(bot, {"@type": "desk:Close", "room": place}))
    done, statuses = threading.Event(), set()

    def keep_asking(request):
        while not done.is_set():
            statuses.add(request().status_code)

    requests = [
        lambda: send(bot, refund("shop:order1"), "/actions/validate"),
        lambda: bot.get("/sparql", params={"query": "SELECT * { ?s ?p ?o }"}),
    ]
    threads = [threading.Thread(target=keep_asking, args=[request]) for request in requests]
    for thread in threads:
        thread.start()
    try:
        erased = ok(erase(root, place))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert statuses == {200}
    assert found_in(server.data, "zqownstreet", "zqsharedstreet").keys() == {"zqsharedstreet"}
    assert ok(root.get(f"/approvals/{waiting['id']}"))["status"] == "declined"
    [broken] = erased["warnings"]
    assert broken.startswith("shop:order9 is left breaking shop:OrderShape")
    ok(erase(root, "shop:order9"))
    load(root, "<urn:x:inn> <http://www.w3.org/2002/07/owl#sameAs> <urn:x:alias> .")
    [alias] = ok(erase(root, "urn:x:inn", dry_run=True))["warnings"]
    assert alias.startswith("urn:x:alias was stated to be the same")


def test_open_calls_are_settled_first_and_then_lose_what_they_held(server, root, bot):
    teller, holder = Teller(bot), "zqholder"
    number, other = teller.open(900, holder=holder), teller.open(10)
    iri = f"urn:doxa:record:https://bank.example.org/Account/{number}"
    run = ok(bot.post("/runs", json={"facts": {"customer": holder}}))["id"]
    found = teller.call("get_account", name=holder, hint="zqhint")
    teller.done(found, {"number": number, "holder": holder, "balance": 900})
    teller.failed(teller.call("withdraw", account=number, amount=1), "zqerror")
    teller.done(teller.call("deposit", account=number, amount=1), "zqresult")
    waiting = teller.call("transfer", 202, account=number, to=other, amount=600)
    held = [teller.call("bonus", account=number, amount=1)]
    held += [teller.call("bonus", run=run, account=other, amount=1)]
    apart = teller.call("deposit", account=teller.open(0), amount=5)
    marks = holder, "zqhint", "zqerror", "zqresult"
    assert found_in(server.data, *marks).keys() == set(marks)

    refusal = erase(root, iri)
    assert code(refusal) == (409, "call-open")
    assert refusal.json()["calls"] == [call["call"] for call in held]
    assert ok(erase(root, iri, dry_run=True))["warnings"] == [refusal.json()["detail"]]
    for call in held:
        teller.done(call)
    ok(erase(root, iri))
    assert found_in(server.data, *marks) == {}
    assert [teller.get(call)["status"] for call in (found, waiting)] == ["done", "declined"]
    assert teller.listed(status="waiting") == []
    assert ok(bot.get(f"/runs/{run}"))["ended"]
    assert ask(
        root, "?bonus a bank:Bonus ; bank:amount ?n FILTER NOT EXISTS { ?bonus bank:account ?a }"
    )
    assert teller.done(apart)["status"] == "done"


def test_a_verdict_that_rested_on_erased_data_says_so_in_a_replay(root, bot):
    paid = ok(send(bot, refund("shop:order2", 100)))
    over = validate(bot, refund("shop:order2", 1))
    assert ok(erase(root, paid["action_id"]))["verdicts"] == [paid["id"]]
    replayed = ok(root.post(f"/verdicts/{over['id']}/replay"))
    assert not replayed["same"]
    assert "may have needed was erased" in replayed["erased"]


def test_a_plain_id_leads_to_the_record_that_it_leaves(root, bob):
    ok(post(root, "Client", [{"number": 4711}]))
    iri = "urn:doxa:record:https://example.org/depot#Client/4711"
    refusal = erase(root, "4711")
    assert code(refusal) == (404, "nothing-to-erase")
    assert iri in refusal.json()["detail"]
    [warning] = ok(erase(root, create(bob, "Note", "4711", content="A"), dry_run=True))["warnings"]
    assert iri in warning
