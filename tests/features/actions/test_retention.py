"""`DOXA_KEEP_VERDICTS`."""

from datetime import timedelta

import pytest

from doxa import DoxaError
from doxa.settings import Settings
from tests.crashes import wait_until
from tests.features.actions.support import load, refund, room, send, validate
from tests.features.actions.test_counts import PACKS, counted, listed
from tests.features.beliefs.support import ok, register
from tests.features.calls.support import BANK, Teller
from tests.servers import Server


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("P90D", 90 * 86400), ("PT1H30M", 5400), ("P1M", 31 * 86400), ("2d12h", 216000), ("1.5", 1.5)],
)
def test_a_duration_is_read(text, seconds):
    assert Settings(keep_verdicts=text).verdict_lifetime == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["soon", "P", "0", "-1d", "1..2", "P9999Y", "9" * 400])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(DoxaError, match=r"DOXA_KEEP_VERDICTS .* must be a duration"):
        Settings(keep_verdicts=text)


def test_old_verdicts_and_keys_go_but_for_those_that_an_approval_or_a_call_needs(tmp_path):
    def close(key):
        return send(
            agent, {"@type": "desk:Close", "room": rooms[key]}, headers={"Idempotency-Key": key}
        )

    def check_counts():
        for client in admin, agent:
            assert listed(client, "/verdicts/stats") == counted(listed(client))

    note = {"json": {"type": "Note", "properties": {"content": "c"}}}
    note["headers"] = {"Idempotency-Key": "note"}
    with Server(tmp_path, *PACKS, "--ontology", BANK, readers=1) as server:
        admin = register(server, "root", role_enum="admin")
        agent = register(server, "bot", type_enum="Agent")
        load(admin, "shop:ada a shop:Customer .")
        rooms, waiting = {"first": room(admin), "second": room(admin)}, []
        for key in rooms:
            validate(agent, refund("shop:absent"))
            waiting.append(close(key).json()["id"])
            validate(server.client(), refund("shop:absent"))
        first_note = ok(agent.post("/entities", **note))
        teller, run = Teller(agent), ok(agent.post("/runs"))["id"]
        number = teller.open(10)
        teller.done(teller.call("deposit", run=run, account=number, amount=1))
        held = teller.call("withdraw", account=number, amount=1)
        overtaking = teller.done(teller.call("deposit", account=number, amount=1))
        calls = [overtaking["id"], held["id"]]
        check_counts()

    with Server(tmp_path, keep_verdicts="PT0.5S", readers=1) as server:
        admin, agent = server.client("root"), server.client("bot")
        validate(agent, refund("shop:absent"))
        wait_until(lambda: [v["id"] for v in listed(admin)] == calls + waiting[::-1])
        teller = Teller(agent)
        assert (teller.listed(), teller.listed(run=run)) == (calls, [])
        assert teller.listed(status="done") == calls[:1]
        check_counts()
        assert ok(agent.post("/entities", **note))["id"] != first_note["id"]
        assert close("first").json()["id"] == waiting[0]
        assert ok(admin.post(f"/approvals/{waiting[0]}", json={"approve": True}))["committed"]
        assert teller.done(held)["status"] == "done"
        wait_until(lambda: [v["id"] for v in listed(admin)] == waiting[1:])
        check_counts()

    with Server(tmp_path, readers=1) as server:
        admin, agent = server.client("root"), server.client("bot")
        validate(agent, refund("shop:absent"))
        assert listed(admin, "/verdicts/stats")["total"] == 2
        check_counts()
