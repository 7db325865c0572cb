"""A run's facts, and its calls in order."""

import pytest

from tests.features.beliefs.support import ok
from tests.features.calls.support import Teller


def start(teller, **facts):
    return ok(teller.client.post("/runs", json={"facts": facts}))


def test_a_rule_reads_the_facts_of_the_run(bank, bot):
    own, others = bot.open(10, holder="Ann"), bot.open(10, holder="Bo")
    run = start(bot, customer="Ann")
    assert ok(bot.client.get(f"/runs/{run['id']}"))["facts"] == {"customer": "Ann"}
    agent = Teller(bank.client(token=run["token"]))
    assert agent.done(agent.call("withdraw", account=own, amount=1))["run"] == run["id"]
    refused = agent.call("withdraw", 422, account=others, amount=1)
    assert "This run is Ann's" in refused["summary"]
    assert bot.replays(refused)
    bot.call("withdraw", 422, run=run["id"], account=others, amount=1)
    outside = bot.call("withdraw", account=others, amount=1)
    assert agent.client.post(f"/calls/{outside['call']}/done").status_code == 404
    assert agent.listed() == bot.listed(run=run["id"])
    assert len(agent.listed(status="refused")) == 2


def test_no_write_adds_to_the_facts_of_a_run(bot):
    run, account = start(bot), bot.open(10, holder="Bo")
    forged = f'INSERT DATA {{ <urn:doxa:run:{run["id"]}> bank:customer "Eve" }}'
    ok(bot.client.post("/sparql", data={"update": forged}))
    bot.call("withdraw", run=run["id"], account=account, amount=1)


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"costumer": "Ann"}, "Did you mean customer?"),
        ({"customer": ["Ann", "Bo"]}, "at most 1"),
        ({"bank:balance": "lots"}, "balance is"),
    ],
)
def test_bad_facts_start_no_run(bot, facts, said):
    answer = bot.client.post("/runs", json={"facts": facts})
    assert (answer.status_code, answer.json()["code"]) == (422, "bad-facts")
    assert said in answer.json()["detail"]


def test_rules_count_and_order_the_calls_of_a_run(bot):
    run, account = start(bot)["id"], bot.open(10)
    bot.done(bot.call("deposit", run=run, account=account, amount=1))
    second = bot.call("deposit", run=run, account=bot.open(10), amount=1)
    bot.call("deposit", 422, run=run, account=account, amount=1)
    bot.failed(second)

    look = bot.call("get_account", run=run)
    assert "get_account first" in bot.call("freeze", 422, run=run, account=account)["summary"]
    bot.done(look)
    bot.call("freeze", run=run, account=account)
    bot.call("freeze", 422, run=start(bot)["id"], account=account)


def test_a_run_that_has_ended_settles_its_calls_and_makes_no_more(bank, bot):
    run, account = start(bot), bot.open(10)
    agent = Teller(bank.client(token=run["token"]))
    call = agent.call("deposit", account=account, amount=1)
    ok(bot.client.delete(f"/runs/{run['id']}"))
    assert agent.call("deposit", 403, account=account, amount=1)["code"] == "run-ended"
    assert agent.done(call)["status"] == "done"
    Teller(bank.client("other")).call("deposit", 404, run=run["id"], account=account, amount=1)


def test_the_token_of_a_run_settles_no_call_of_its_gateway(bank, bot):
    run, account = start(bot), bot.open(10)
    call = bot.call("deposit", run=run["id"], account=account, amount=1)
    assert bank.client(token=run["token"]).post(f"/calls/{call['call']}/failed").status_code == 403
    narrow = ok(bot.client.post("/runs", json={"facts": {"customer": "Ann"}, "allow": ["read"]}))
    Teller(bank.client(token=narrow["token"])).call("deposit", 403, account=account, amount=1)
