"""Whichever held calls later work or fail, no rule ends up broken."""

from concurrent.futures import ThreadPoolExecutor

from doxa.packs.pack import read_pack
from tests.features.beliefs.support import ok
from tests.features.calls.support import BANK, Teller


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


def test_a_call_whose_effect_no_longer_fits_is_unknown_until_an_admin_closes_it(bot, root):
    call = bot.call("withdraw", account=(account := bot.open(100)), amount=60)
    bot.put(account, 50)
    assert bot.done(call)["status"] == "unknown"
    close = f"/calls/{call['call']}/done"
    assert bot.client.post(close, json={"effect": False}).status_code == 403
    closed = ok(root.client.post(close, json={"effect": False}))
    assert (closed["status"], closed["committed"]) == ("done", False)
    bot.call("withdraw", account=account, amount=50)


def test_a_held_credit_pays_for_no_debit_among_many_entries(bot):
    ledger = bot.open(0)
    for side, amount in ("credit", 100), ("debit", 60), ("debit", 1), ("debit", 1):
        bot.call("enter", ledger=ledger, side=side, amount=amount)
    bot.call("enter", 422, ledger=ledger, side="debit", amount=60)
    bot.call("enter", ledger=ledger, side="debit", amount=38)


def test_what_an_effect_says_of_the_result_counts_while_it_is_held(bot):
    first = bot.call("rent", wants="A1")
    bot.call("rent", 422, wants="A1")
    assert "held" not in bot.call("rent", wants="A2")["pins"]
    assert bot.done(first, {"code": "for A1"})["status"] == "done"
    bot.call("rent", 422, wants="A1")


def test_a_call_waits_for_a_result_that_its_rule_reads(bot):
    look, account = bot.call("get_account"), bot.open(5)
    first = bot.call("close", account=account)
    bot.call("close", 409, account=account)
    bot.done(first, {"balance": 5, "state": "closed"})
    bot.done(look, {"number": account, "balance": 5, "state": "open"})
    bot.call("close", 422, account=account)


def test_calls_that_write_other_text_are_unrelated(bank, bot):
    Teller(bank.client("ann")).call("bonus", account=bot.open(0), amount=1)
    for name in "rent money", "savings":
        assert "held" not in bot.call("name", account=bot.open(0), name=name)["pins"]
    bot.call("name", 422, account=bot.open(0), name="savings")


def test_a_hold_outlasts_a_new_name_for_its_tool(bot, root):
    call = bot.call("bill", account=(card := bot.open(0, paysFrom=bot.open(100))), amount=60)
    files = read_pack(BANK).files
    renamed = {name: text.replace('"bill"', '"charge"') for name, text in files.items()}
    ok(root.client.put("/ontologies/bank", json={"files": renamed}))
    try:
        bot.call("charge", 422, account=card, amount=60)
        assert bot.done(call)["status"] == "done"
    finally:
        ok(root.client.put("/ontologies/bank", json={"files": dict(files)}))
