"""Whichever held calls later work or fail, no rule ends up broken."""

from concurrent.futures import ThreadPoolExecutor


def test_held_calls_count_against_one_limit_until_they_fail(bot):
    account = bot.open(0)
    first = bot.call("bonus", account=account, amount=60)
    refused = bot.call("bonus", 422, account=account, amount=60)
    assert "these to 120" in refused["summary"]
    assert "still under way" in refused["summary"]
    for path in "/actions", "/actions/validate":
        action = {"@type": "Bonus", "account": account, "amount": 60}
        assert bot.client.post(path, json=action).status_code == 422
    bot.failed(first)
    bot.call("bonus", account=account, amount=60)
    assert bot.replays(refused)


def test_a_held_deposit_pays_for_no_withdrawal(bot):
    account = bot.open(100)
    deposit = bot.call("deposit", account=account, amount=100)
    bot.call("withdraw", 422, account=account, amount=150)
    bot.call("withdraw", account=account, amount=100)
    # It would pass if both of those worked, and if neither did.
    bot.call("withdraw", 422, account=account, amount=100)
    bot.done(deposit)
    bot.call("withdraw", account=account, amount=100)


def test_many_calls_on_one_amount_are_held_up_to_either_bound(bot):
    account = bot.open(450)
    for _ in range(3):
        bot.call("withdraw", account=account, amount=150)
        bot.call("deposit", account=account, amount=183.2)
    for tool in "withdraw", "deposit":
        assert bot.replays(bot.call(tool, 422, account=account, amount=1))


def test_calls_that_race_share_one_limit(bank, bot):
    account = bot.open(0)
    body = {"tool": "bonus", "arguments": {"account": account, "amount": 15}}
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(lambda _: bot.client.post("/calls", json=body).status_code, range(12))
    assert sorted(answers) == [200] * 6 + [422] * 6


def test_what_would_break_a_held_call_waits_for_it(bot):
    account = bot.open(100)
    withdrawal = bot.call("withdraw", account=account, amount=10)
    assert "bank:NotFrozen" in bot.call("freeze", 409, account=account)["detail"]
    answer = bot.client.post("/actions", json={"@type": "Freeze", "account": account})
    assert (answer.status_code, answer.json()["code"]) == (409, "call-conflict")
    bot.done(withdrawal)
    bot.call("freeze", account=account)
    bot.call("withdraw", 422, account=account, amount=10)


def test_calls_on_other_accounts_are_not_looked_at(bot):
    for tool in "withdraw", "deposit", "bonus", "wire":
        calls = [bot.call(tool, account=bot.open(100), amount=1) for _ in range(2)]
        assert ["held" in call["pins"] for call in calls] == [False, False]


def test_a_held_call_follows_the_data_that_it_reads(bot):
    old, new = bot.open(100), bot.open(100)
    bot.call("bill", account=(card := bot.open(0, paysFrom=old)), amount=60)
    bot.put(card, 0, paysFrom=new)
    bot.call("withdraw", 422, account=new, amount=60)
    bot.call("withdraw", account=old, amount=60)


def test_a_call_whose_effect_no_longer_fits_is_unknown(bot):
    call = bot.call("withdraw", account=(account := bot.open(100)), amount=60)
    bot.put(account, 50)
    assert bot.done(call)["status"] == "unknown"
    assert bot.balance(account) == 50
