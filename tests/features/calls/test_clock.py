"""One store, opened again at a later time and with other settings."""

import pytest

from tests.features.beliefs.support import ok
from tests.features.calls.support import BANK, Teller, staff
from tests.servers import Server, doxa, select

NOON, LATER = "2024-05-15T12:00:00", "2024-05-15T14:00:00"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """At noon, in shadow, a rate is sensed and calls are held. The store is served at two."""
    data = tmp_path_factory.mktemp("clock")
    settings = {"readers": 1, "conflict_wait": 0.01}
    with Server(data, "--ontology", BANK, clock=NOON, shadow="memory, bank", **settings) as server:
        staff(server)
        bot = Teller(server.client("bot"))
        bot.done(bot.call("get_rates"), [[{"currency": "EUR", "price": 1.1}]])
        account = bot.open(900)
        calls = {
            "fresh": bot.call("exchange", into="EUR"),
            "within": bot.call("bonus", account=account, amount=70),
            "beyond": bot.call("bonus", account=account, amount=70),
            "malformed": bot.call("bonus", account=account, colour="red"),
            "large": bot.call("transfer", account=account, to=bot.open(0), amount=600),
            "withdrawal": bot.call("withdraw", account=account, amount=1),
            "in the way": bot.call("freeze", account=account),
            "no tool": bot.call("launch", 422),
        }
        calls["committed"] = bot.client.post("/actions", json=calls["beyond"]["action"])
    with Server(data, clock=LATER, max_call_trials=50, **settings) as server:
        yield Teller(server.client("bot")), calls


def test_calls_in_shadow_go_ahead_with_their_true_verdict(story):
    bot, calls = story
    conforming = ["within", "large", "in the way"]
    for name in *conforming, "beyond", "malformed":
        call = calls[name]
        assert (call["status"], call["shadow"]) == ("held", True)
        assert call["conforms"] == (name in conforming)
        assert bot.replays(call)
    assert calls["large"]["approval_for"]
    assert "would have had to wait" in calls["in the way"]["warnings"][0]
    assert calls["committed"].status_code == 422


def test_a_hold_outlasts_a_restart_and_counts_after_it_expires(story):
    bot, calls = story
    within, beyond = calls["within"], calls["beyond"]
    assert bot.get(within)["status"] == "unknown"
    assert within["call"] in bot.listed(status="unknown")
    assert within["call"] not in bot.listed(status="held")
    for name in "malformed", "large", "withdrawal", "in the way":
        bot.failed(calls[name])
    bot.call("bonus", 422, account=within["action"]["account"], amount=1)

    assert bot.done(within)["status"] == "done"
    done = bot.done(beyond)
    assert (done["status"], done["conforms"]) == ("done", False)
    at = select(bot.client, f"SELECT ?at {{ <{done['action_id']}> doxa:at ?at }}")
    assert at == [{"at": f"{NOON}Z"}]


def test_the_clock_stands_still(story):
    bot, _ = story
    call = bot.call("get_rates")
    assert call["pins"]["clock"] == f"{LATER}.000000Z"
    assert select(bot.client, "SELECT (NOW() AS ?now) {}") == [{"now": f"{LATER}Z"}]


def test_stale_evidence_refuses_and_names_its_lookup(story):
    bot, calls = story
    assert calls["fresh"]["conforms"]
    refused = bot.call("exchange", 422, into="EUR")
    assert (
        refused["summary"] == "What is known of EUR is stale. Call get_rates, and then try again."
    )
    bot.done(bot.call("get_rates"), {"EUR": {"price": 1.1}})
    bot.call("exchange", into="EUR")
    assert bot.replays(refused)


def test_a_call_waits_where_too_many_others_bear_on_it(story):
    bot, _ = story
    account = bot.open(100)
    calls = [bot.call("freeze", account=account) for _ in range(4)]
    assert "DOXA_MAX_CALL_TRIALS=50" in bot.call("freeze", 409, account=account)["detail"]
    bot.failed(calls[0])
    assert ok(bot.client.post("/calls", json={"tool": "freeze", "arguments": {"account": account}}))


def test_a_clock_that_is_no_time_is_refused(tmp_path):
    assert "DOXA_CLOCK is 'noon'" in doxa("serve", "--data", tmp_path, clock="noon").stderr
