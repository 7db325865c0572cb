"""A call's life: held, waiting, done, failed and unknown."""

import pytest

from tests.features.beliefs.support import ok
from tests.features.calls.support import Teller
from tests.servers import select


def statuses(call):
    return [event["status"] for event in call["history"]]


def test_a_held_call_changes_nothing_until_it_is_done(bot):
    account = bot.open(100)
    commit = bot.client.get("/health").headers["Doxa-Commit"]
    call = bot.call("withdraw", account=account, amount=30.10)
    assert (call["status"], call["conforms"], call["committed"]) == ("held", True, False)
    assert bot.client.get("/health").headers["Doxa-Commit"] == commit
    assert bot.balance(account) == 100
    assert call["call"] in bot.listed(status="held")

    done = bot.done(call)
    assert (statuses(done), done["committed"]) == (["held", "done"], True)
    assert str(bot.balance(account)) == "69.9"
    assert call["call"] not in bot.listed(status="held")
    assert call["call"] == bot.listed(status="done")[0] == bot.listed()[0]


@pytest.mark.parametrize(
    ("way", "other", "left"), [("done", "failed", 70), ("failed", "done", 100)]
)
def test_a_call_is_settled_once(bot, way, other, left):
    account = bot.open(100)
    call = bot.call("withdraw", account=account, amount=30)
    first = ok(bot.client.post(f"/calls/{call['call']}/{way}"))
    assert ok(bot.client.post(f"/calls/{call['call']}/{way}")) == first
    refusal = bot.client.post(f"/calls/{call['call']}/{other}")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "already-settled")
    assert bot.balance(account) == left


def test_a_refused_call_is_kept_and_cannot_be_settled(bot):
    call = bot.call("withdraw", 422, account=bot.open(10), amount=30)
    assert "between 0 and 1000" in call["summary"]
    assert bot.get(call)["status"] == "refused"
    assert bot.client.post(f"/calls/{call['call']}/done").json()["code"] == "not-held"
    assert bot.replays(call)


def test_a_tool_that_no_pack_names_is_refused(bot):
    call = bot.call("withdrew", 422, account=bot.open(10), amount=1)
    assert "Did you mean withdraw?" in call["summary"]
    assert bot.call("rm -rf <all>", 422)["tool"] == "rm -rf <all>"
    assert bot.replays(call)


@pytest.mark.parametrize(
    "extra",
    [
        {"id": "x"},
        {"type": "Deposit"},
        {"@type": "Deposit"},
        {"actionStatus": "FailedActionStatus"},
    ],
)
def test_no_argument_passes_unseen_or_frees_a_call_of_its_effect(bot, extra):
    bot.call("withdraw", 422, account=bot.open(10), amount=1, **extra)


@pytest.mark.parametrize(
    "amount", [{"bank:amount": 1}, {"amount": [1]}, {"amount": {"@value": 1}}, {"amont": 1}]
)
def test_an_argument_is_judged_only_as_the_tool_would_find_it(bot, amount):
    call = bot.call("withdraw", 422, account=bot.open(10), **amount)
    assert "mean bank:" not in call["summary"]
    assert bot.replays(call)


def test_an_action_can_be_called_in_place_of_a_tool(bot):
    action = {"@type": "Withdraw", "account": bot.open(10), "amount": 1}
    assert ok(bot.client.post("/calls", json={"action": action}))["tool"] == "withdraw"
    for body in {}, {"action": action, "tool": "withdraw"}:
        assert bot.client.post("/calls", json=body).status_code == 422


def test_a_repeat_is_told_how_the_call_stands_now(bot):
    body = {"tool": "deposit", "arguments": {"account": (account := bot.open(10)), "amount": 1}}
    headers = {"Idempotency-Key": account}
    first = ok(bot.client.post("/calls", json=body, headers=headers))
    assert ok(bot.client.post("/calls", json=body, headers=headers)) == first
    bot.done(first)
    again = ok(bot.client.post("/calls", json=body, headers=headers))
    assert (again["call"], again["status"]) == (first["call"], "done")


def test_only_its_caller_or_an_admin_settles_a_call(bank, bot, root):
    call = bot.call("withdraw", account=(account := bot.open(10)), amount=1)
    for name, status in ("other", 403), ("ann", 404), (None, 404):
        assert bank.client(name).post(f"/calls/{call['call']}/failed").status_code == status
    assert call["call"] not in Teller(bank.client("ann")).listed() + Teller(bank.client()).listed()
    assert root.done(call)["history"][-1]["by"] == "root"
    assert bot.balance(account) == 9
    assert ok(root.client.get("/commits"))[0]["speaker"] == "bot"


# Results


def test_a_lookup_stores_what_it_returns(bot):
    call = bot.call("get_account", whatever="it takes")
    assert call["lookup"]
    bot.done(call, '{"number": "fed", "balance": 12.50, "holder": "Ann"}')
    assert bot.account("fed") == {"number": "fed", "balance": 12.5, "holder": "Ann"}
    bot.put("fed", 20)
    bot.done(bot.call("get_account"), [{"number": "fed", "balance": 30}])
    assert bot.account("fed") == {"number": "fed", "balance": 30}
    assert bot.client.post("/actions", json={"@type": "GetAccount"}).status_code == 403


@pytest.mark.parametrize(
    "result", [{"balance": "lots"}, {"balance": -1, "number": "new"}, {"colour": "red"}, "Sorry"]
)
def test_a_result_that_cannot_be_stored_is_kept_and_its_call_still_counts(bot, root, result):
    call = bot.call("withdraw", account=(account := bot.open(100)), amount=60)
    result = {"number": account, "balance": 40} | result if isinstance(result, dict) else result
    lost = bot.done(call, result)
    assert (lost["status"], lost["result"]) == ("unknown", result)
    assert "could not be stored" in lost["error"]
    assert call["call"] in bot.listed(status="unknown")
    assert bot.balance(account) == 100
    bot.call("withdraw", 422, account=account, amount=60)

    assert statuses(root.done(call)) == ["held", "unknown", "done"]
    assert bot.balance(account) == 40


def test_a_result_without_its_key_is_of_the_record_that_was_asked_for(bot):
    call = bot.call("withdraw", account=(account := bot.open(10)), amount=1)
    bot.done(call, {"balance": 9, "holder": "Cy"})
    assert bot.account(account) == {"number": account, "balance": 9, "holder": "Cy"}


def test_a_tool_that_acts_has_the_last_word_on_the_fields_that_it_gives(bot):
    call = bot.call("withdraw", account=(account := bot.open(100, holder="Di")), amount=30)
    bot.done(call, {"balance": 5})
    assert bot.account(account) == {"number": account, "balance": 5, "holder": "Di"}


def test_a_result_cannot_touch_a_record_that_its_caller_does_not_see(bank, root):
    record = {"number": "secret", "balance": 7}
    ok(root.client.post("/records/bank:Account?visibility=private", json=[record]))
    ann = Teller(bank.client("ann"))
    assert ann.done(ann.call("peek", number="secret"), {"balance": 6})["status"] == "unknown"
    assert root.account("secret") == record
    ann.done(ann.call("peek", number="hers"), {"balance": 6})
    assert ann.account("hers") == {"number": "hers", "balance": 6}


def test_results_that_arrive_out_of_order_lose_no_effect(bot):
    account = bot.open(100)
    early_look, late_look = bot.call("get_account"), bot.call("get_account")
    first, second = (bot.call("withdraw", account=account, amount=30) for _ in range(2))
    bot.done(late_look, {"number": account, "balance": 40, "holder": "Bo"})
    assert bot.account(account) == {"number": account, "balance": 100, "holder": "Bo"}
    assert "another balance" in bot.done(second, {"number": account, "balance": 40})["warnings"][0]
    bot.done(first, {"number": account, "balance": 70})
    bot.done(early_look, {"number": account, "balance": 100})
    assert bot.balance(account) == 40
    bot.done(bot.call("get_account"), {"number": account, "balance": 35})
    assert bot.balance(account) == 35


def test_an_effect_reads_the_result_and_counts_before_there_is_one(bot):
    call = bot.call("wire", account=(account := bot.open(100)), amount=60)
    bot.call("withdraw", 422, account=account, amount=60)
    done = bot.done(call, {"code": account, "fee": 2})
    query = f"SELECT * {{ <{done['action_id']}> bank:paid ?fee ; bank:receipt/bank:code ?code }}"
    assert select(bot.client, query) == [{"fee": "2", "code": account}]
    assert bot.balance(account) == 40


# Approval


@pytest.fixture
def large(bot):
    source, target = bot.open(900), bot.open(0)
    return bot.call("transfer", 202, account=source, to=target, amount=600)


def test_only_a_call_that_fails_an_approval_shape_waits(bot, large):
    assert (large["status"], large["conforms"], large["violations"]) == ("waiting", True, [])
    assert "A transfer is at most 500: amount is 600." in large["summary"]
    assert bot.client.post(f"/calls/{large['call']}/done").status_code == 409
    source, target = large["action"]["account"], large["action"]["to"]
    bot.call("transfer", 422, account=source, to=target, amount=901)
    bot.call("transfer", account=source, to=target, amount=500)


def test_an_approved_call_is_held(bot, root, large):
    assert large["call"] in [asked["id"] for asked in ok(root.client.get("/approvals"))]
    assert bot.client.post(f"/approvals/{large['call']}", json={"approve": True}).status_code == 403
    ok(root.client.post(f"/approvals/{large['call']}", json={"approve": True}))
    held = bot.get(large)
    assert (statuses(held), held["approved_by"]) == (["waiting", "held"], "root")
    assert bot.balance(large["action"]["to"]) == 0
    bot.done(large)
    assert bot.balance(large["action"]["to"]) == 600


def test_an_approved_call_is_judged_again(bot, large):
    bot.call("withdraw", account=large["action"]["account"], amount=400)
    answer = bot.client.post(f"/calls/{large['call']}/confirm", json={"approve": True})
    assert (answer.status_code, statuses(answer.json())) == (422, ["waiting", "refused"])


def test_an_approval_covers_only_the_reasons_that_were_shown(bot, root, large):
    bot.put(large["arguments"]["account"], 900, state="frozen")
    answer = root.client.post(f"/approvals/{large['call']}", json={"approve": True})
    assert (answer.status_code, answer.json()["code"]) == (409, "approval-outdated")


def test_a_decline_gives_its_reason(bot, root, large):
    ok(
        root.client.post(
            f"/approvals/{large['call']}", json={"approve": False, "reason": "Ask Bo."}
        )
    )
    declined = bot.get(large)
    assert (declined["status"], declined["reason"]) == ("declined", "Ask Bo.")
    assert "Ask Bo." in declined["summary"]


def test_a_call_that_waits_can_be_withdrawn(bot, root, large):
    for _ in range(2):
        assert ok(bot.client.delete(f"/calls/{large['call']}"))["status"] == "withdrawn"
    assert large["call"] not in [asked["id"] for asked in ok(root.client.get("/approvals"))]
    assert (
        root.client.post(f"/approvals/{large['call']}", json={"approve": True}).status_code == 409
    )
    held = bot.call("deposit", account=bot.open(1), amount=1)
    assert bot.client.delete(f"/calls/{held['call']}").json()["code"] == "not-waiting"


def test_an_action_waits_by_the_same_condition(bot, root):
    action = {"@type": "Transfer", "account": bot.open(900), "to": bot.open(0), "amount": 600}
    assert ok(bot.client.post("/actions/validate", json=action))["approval_for"]
    asked = bot.client.post("/actions", json=action)
    assert asked.status_code == 202
    ok(root.client.post(f"/approvals/{asked.json()['approval']}", json={"approve": True}))
    assert bot.balance(action["to"]) == 600


def test_tools_are_listed_with_their_rules(bot):
    tools = {tool["tool"]: tool for tool in ok(bot.client.get("/calls/tools"))}
    assert "A frozen account pays nothing out." in tools["withdraw"]["rules"]
    assert "Or else a person must approve: A transfer is at most 500." in tools["transfer"]["rules"]
    assert "Nobody moves more than a billion." in tools["transfer"]["rules"]  # Of the same shape.
    assert tools["get_account"]["lookup"]
