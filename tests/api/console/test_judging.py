"""Judging and approving in Chromium, by people who click twice, go back and reload."""

import json

import pytest
from playwright.sync_api import expect

from tests.api.console.support import (
    PHONE,
    UNDELIVERED,
    click_again_and_again,
    halt_a_run,
    hold_for_approval,
    listed,
    needs_browser,
    second_tab,
    sign_in,
)
from tests.api.console.trial import large_transfer, newcomer, trial_server
from tests.features.beliefs.support import ok
from tests.features.calls.support import Teller

pytestmark = needs_browser

MARKUP = "<img id=planted src=x>"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with trial_server(tmp_path_factory.mktemp("packs")) as server:
        yield server


# Each click acts once


@pytest.mark.parametrize(("button", "status"), [("Decline", "declined"), ("Approve", "approved")])
def test_more_clicks_decide_nothing_more(admin, demo, ann, button, status):
    ids = [hold_for_approval(demo) for _ in range(3)]
    admin.goto("/console/admin")
    control = admin.locator(f"#approval-{ids[-1]}").get_by_role("button", name=button)
    admin.goto(click_again_and_again(admin, control))
    expect(admin.get_by_role("region", name="Decision")).to_contain_text(f"{status.title()} by Ann")
    expect(admin.get_by_role("alert")).to_have_count(0)
    found = [ok(ann.get(f"/approvals/{id}"))["status"] for id in ids]
    assert found == ["waiting", "waiting", status]

    assert admin.reload().status == 200
    admin.get_by_role("link", name="Back to what waits").click()
    expect(admin.locator(f"#approval-{ids[1]}")).to_be_visible()
    expect(admin.locator(f"#approval-{ids[-1]}")).to_have_count(0)


def test_the_second_half_of_a_double_click_presses_no_button(admin, demo):
    id = hold_for_approval(demo)
    admin.goto("/console/admin")
    admin.locator(f"#approval-{id}").get_by_role("button", name="Approve").hover()
    admin.mouse.down(click_count=2)
    admin.mouse.up(click_count=2)
    admin.locator(f"#approval-{id}").get_by_role("button", name="Decline").click()
    expect(admin.get_by_role("region", name="Decision")).to_contain_text("Declined")


@pytest.mark.parametrize(("button", "alerts"), [("Approve", 0), ("Decline", 1)])
def test_an_outdated_queue_shows_the_decision_that_stands(admin, demo, ann, button, alerts):
    id = hold_for_approval(demo)
    admin.goto("/console/admin")
    first = ok(ann.post(f"/approvals/{id}", json={"approve": True}))
    admin.locator(f"#approval-{id}").get_by_role("button", name=button).click()
    expect(admin.get_by_role("status")).to_contain_text("Committed")
    expect(admin.get_by_text("Your click changed nothing")).to_have_count(alerts)
    assert ok(ann.get("/verdicts"))[0]["id"] == first["id"]

    again = ann.post(f"/approvals/{id}", json={"approve": True}).json()["detail"]
    assert first["id"] in again
    assert "propose" not in again.lower()


def test_more_clicks_resume_and_dismiss_nothing_more(admin, demo, ann):
    earlier, later = halt_a_run(demo, "narwhal"), halt_a_run(demo, "orca")
    for text, button in (later[:8], "Resume"), ("orca", "Dismiss"):
        admin.goto("/console/admin")
        row = admin.locator("li", has_text=text)
        click_again_and_again(admin, row.get_by_role("button", name=button))
    runs = [ok(ann.get(f"/runs/{id}")) for id in (earlier, later)]
    assert [(run["halted"], run["ended"]) for run in runs] == [(True, None), (False, None)]
    assert {"narwhal", "orca"} & {it["term"] for it in ok(ann.get("/glossary/gaps"))} == {"narwhal"}


def test_an_outdated_queue_lifts_no_later_halt_and_dismisses_no_later_gap(admin, demo, ann):
    run = ok(demo.client("scout").post("/runs"))
    halt_a_run(demo, "beluga", run)
    admin.goto("/console/admin")
    with second_tab(admin, "/console/admin") as other:
        ok(ann.post(f"/runs/{run['id']}/resume"))
        (gap,) = (it for it in ok(ann.get("/glossary/gaps")) if it["term"] == "beluga")
        ok(ann.delete(f"/glossary/gaps/{gap['id']}"))
        halt_a_run(demo, "beluga", run)
        for tab, button in (admin, "Resume"), (other, "Dismiss"):
            tab.locator("li", has_text="beluga").get_by_role("button", name=button).click()
            expect(tab.get_by_role("alert")).to_contain_text("Your click changed nothing")
    assert ok(ann.get(f"/runs/{run['id']}"))["halted"]
    assert "beluga" in ann.get("/glossary/gaps").text


def test_a_run_ends_only_once_that_is_confirmed(admin, demo, ann):
    id = halt_a_run(demo, "dugong")
    admin.goto("/console/admin")
    end = admin.locator("li", has_text=id[:8]).get_by_role("link", name="End…")
    admin.goto(click_again_and_again(admin, end))
    admin.get_by_role("button", name="End the run").click()
    admin.get_by_role("link", name="Keep it").click()
    expect(admin.get_by_role("heading", level=1)).to_contain_text("halted")

    admin.get_by_role("link", name="End this run…").click()
    admin.get_by_label("I mean to end it").check()
    admin.get_by_role("button", name="End the run").dblclick()
    expect(admin.get_by_role("heading", level=1)).to_contain_text("ended")
    assert ok(ann.get(f"/runs/{id}"))["ended"]
    admin.go_back()
    expect(admin.get_by_role("button", name="End the run")).to_have_count(0)


def test_a_call_is_settled_once_and_a_slip_keeps_the_result(admin, ann, scout):
    account = Teller(ann).open(100)
    call = scout.call("withdraw", account=account, amount=10)
    path = f"/console/calls/{call['call']}"
    admin.goto(path)
    with second_tab(admin, path) as other:
        admin.get_by_label("Result").fill('{"balance": oops}')
        admin.get_by_role("button", name="It worked").click()
        expect(admin.get_by_role("alert")).to_contain_text("line 1")
        assert admin.reload().status == 200
        expect(admin.get_by_label("Result")).to_have_value('{"balance": oops}')

        admin.get_by_label("Result").fill('{"balance": "plenty"}')
        admin.goto(click_again_and_again(admin, admin.get_by_role("button", name="It worked")))
        assert scout.get(call)["status"] == "unknown"
        admin.get_by_role("link", name="Settle it again").click()
        admin.get_by_label("Result").fill('{"balance": 90}')
        click_again_and_again(admin, admin.get_by_role("button", name="It worked"))

        other.get_by_role("button", name="It did nothing").click()
        expect(other.get_by_role("alert")).to_contain_text("settled already")
    assert [event["status"] for event in scout.get(call)["history"]] == ["held", "unknown", "done"]
    assert Teller(ann).balance(account) == 90


# The gate's page


@pytest.mark.parametrize("speaker", ["ben", ""])
def test_back_and_reload_show_each_action_with_its_verdict_and_store_none(page, ann, speaker):
    def judge(text):
        editor.fill(text)
        with page.expect_navigation():
            page.get_by_role("button", name="Judge").dblclick()

    editor, refused = page.get_by_label("Action as JSON-LD"), json.dumps(UNDELIVERED, indent=1)
    before = ok(ann.get("/verdicts/stats"))["total"]
    sign_in(page, speaker)
    page.goto("/console/gate")
    judge(refused)
    judge("{oops")
    expect(page.get_by_role("alert")).to_contain_text("line 1")
    judge(json.dumps(UNDELIVERED | {"forOrder": "shop:order1"}))
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("Conforms")

    assert page.go_back().status == 200
    expect(page.get_by_role("status")).to_have_count(0)
    expect(editor).not_to_be_empty()
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("Refused")
    expect(editor).to_have_value(refused)
    assert ok(ann.get("/verdicts/stats"))["total"] == before + 2

    address = page.url
    sign_in(page, "cleo")
    assert page.goto(address).status == 404


def test_a_form_that_is_sent_twice_stores_one_verdict(demo):
    client, form = demo.client(newcomer(demo)), {"action": json.dumps(UNDELIVERED), "once": "a"}
    sent = [form, form, form | {"once": "b"}, form | {"action": "{}"}]
    addresses = [client.post("/console/gate", data=it).headers["location"] for it in sent]
    assert addresses[0] == addresses[1]
    assert len(set(addresses)) == ok(client.get("/verdicts/stats"))["total"] == 3


def test_no_violation_is_listed_twice(admin, ann):
    twice = ann.post("/actions/validate", json={"@type": "Shout"}).json()
    assert [violation["message"] for violation in twice["violations"]] == ["Be quiet."]
    assert ok(ann.post(f"/verdicts/{twice['id']}/replay"))["same"]

    alike = ann.post("/actions/validate", json={"@type": "Tip", "coins": "x", "why": "y"}).json()
    messages = [violation["message"] for violation in alike["violations"]]
    assert len(messages) > len(set(messages))  # They fail different constraints.
    admin.goto(f"/console/verdicts/{alike['id']}")
    expect(admin.locator(".violations li > p")).to_have_text(list(dict.fromkeys(messages)))


# Looking back


def test_a_verdict_reads_as_what_became_of_its_action(admin, demo, ann, scout):
    declined, approved = hold_for_approval(demo), hold_for_approval(demo)
    withdrawn, transfer = large_transfer(scout, ann), large_transfer(scout, ann)
    waiting = hold_for_approval(demo)
    ok(ann.post(f"/approvals/{declined}", json={"approve": False, "reason": MARKUP}))
    ok(scout.client.delete(f"/calls/{withdrawn['call']}"))
    committed = ok(ann.post(f"/approvals/{approved}", json={"approve": True}))["id"]
    done = ok(ann.post(f"/approvals/{transfer['call']}", json={"approve": True}))["id"]
    scout.done(transfer)

    for outcome, id in {
        "declined": declined,
        "approved": transfer["id"],
        "withdrawn": withdrawn["id"],
        "waiting": waiting,
        "committed": committed,
        "done": done,
    }.items():
        admin.goto(f"/console/verdicts?outcome={outcome}")
        rows = listed(admin, "Verdicts")
        assert set(rows.locator(".tag").all_inner_texts()) == {outcome}
        rows.locator(f"[href$='{id}']").click()
        expect(admin.get_by_role("heading", level=1)).to_contain_text(outcome)
        assert ("Waits for" in admin.locator("main").inner_text()) == (outcome == "waiting")
        assert admin.locator("#planted").count() == 0


def test_verdicts_are_filtered_by_speaker_action_outcome_and_time(admin, demo, ann):
    def choose(label, value):
        field = admin.get_by_role("form", name="Filters").get_by_label(label)
        field.fill(value) if "UTC" in label else field.select_option(value)
        with admin.expect_navigation():
            admin.get_by_role("button", name="Filter").click()

    who, tip = newcomer(demo), {"@type": "Tip", "coins": 1}
    for action in (*[UNDELIVERED] * 11, tip, tip | {"why": "Kind"}):
        demo.client(who).post("/actions/validate", json=action)
    times = [it["time"] for it in ok(ann.get("/verdicts", params={"speaker": who}))]
    rows = listed(admin, "Verdicts")

    admin.goto("/console/verdicts")
    choose("Speaker", who)
    admin.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(3)
    choose("Action", "try:Tip")
    expect(rows).to_contain_text(["conforms", "refused"])
    expect(listed(admin, "Refusals by rule")).to_have_text(["try:Reasoned 1"])
    choose("Outcome", "refused")
    expect(rows).to_contain_text(["Say why"])
    admin.go_back()
    expect(admin.get_by_label("Outcome")).to_have_value("")

    choose("From (UTC)", times[-1][:16])
    choose("Until (UTC)", times[0][:16])
    expect(rows).to_have_count(2)
    choose("Until (UTC)", "2020-01-01T00:00")
    expect(rows).to_have_text(["There are none."])
    assert admin.goto("/console/verdicts?since=yesterday").status == 422


@pytest.mark.parametrize("page_name", ["verdicts?outcome=waiting&", "verdicts?", "shadow?"])
def test_a_filter_shows_a_user_nobody_else(demo, scout, page_name):
    def seen(speaker, asked):
        data = ok(demo.client(speaker).get(f"/console/{page_name}format=json&speaker={asked}"))
        return data.get("verdicts") or data.get("calls")

    hold_for_approval(demo)
    scout.done(scout.call("tip", coins=99, why="Rich"))
    user = newcomer(demo)
    assert seen("ann", "scout")
    assert not any([seen(user, "scout"), seen(user, ""), seen(None, "")])


def test_an_admins_reset_and_restore_are_among_the_speakers_steps(admin, demo, ann):
    who = newcomer(demo)
    sensing = {"update": "INSERT DATA { dev:commit dev:notifies dev:lint }"}
    ok(demo.client(who).post("/sparql", data=sensing))
    document = ok(ann.get("/beliefs", params={"speaker": who}))
    ok(ann.delete("/beliefs", params={"speaker": who}))
    step = admin.get_by_role("region", name="This step")
    admin.goto(f"/console/beliefs?speaker={who}")
    expect(step).to_contain_text("A reset")

    ok(ann.put("/beliefs", params={"speaker": who}, json=document))
    admin.reload()
    expect(admin.get_by_role("heading", name="Step 3 of 3")).to_be_visible()
    expect(step).to_contain_text("by Ann")
    expect(step.locator(".added")).to_contain_text(["dev:notifies"])
    admin.get_by_role("link", name="Previous").click()
    expect(step).to_contain_text("A reset")
    admin.get_by_role("link", name="Previous").click()
    expect(step).not_to_contain_text("by Ann")


def test_a_call_is_shown_within_its_run(admin, demo, scout):
    run = ok(scout.client.post("/runs"))["id"]
    calls = [scout.call("tip", run=run, coins=n, why=MARKUP) for n in range(12)]
    scout.done(calls[4])
    scout.failed(calls[6], "The jar is full.")
    spans = listed(admin, "Timeline")

    admin.goto(f"/console/calls/{calls[5]['call']}")
    expect(spans.locator(".number")).to_have_text([str(n) for n in range(2, 11)])
    expect(spans.and_(admin.locator("[aria-current]"))).to_contain_text(f"coins: 5, why: {MARKUP}")
    expect(spans.nth(3)).to_contain_text("took")
    expect(spans.nth(4)).to_contain_text("still open")
    expect(spans.nth(5)).to_contain_text("The jar is full.")
    starts = [bar.bounding_box()["x"] for bar in spans.locator("rect").all()]
    assert starts == sorted(starts) != starts[::-1]

    admin.get_by_role("link", name="All 12 calls").click()
    admin.get_by_role("link", name="Next").click()
    expect(spans).to_contain_text(["coins: 10", "coins: 11"])
    admin.get_by_role("link", name="runs", exact=True).click()
    expect(listed(admin, "Runs").first).to_contain_text(run[:8])
    for speaker in "ben", None:
        assert demo.client(speaker).get(f"/console/runs/{run}").status_code == 404


def test_shadow_mode_is_reported_by_rule(admin, demo, scout):
    who = newcomer(demo)
    user = Teller(demo.client(who))
    user.done(user.call("tip", coins=5, why="Fine"))
    user.done(user.call("tip", coins=20, why="Generous"))
    user.done(user.call("tip", coins=60, why="Lavish"))
    user.failed(user.call("tip", coins=70))
    user.call("no_such_tool", 422)  # Refused in earnest.

    admin.goto(f"/console/shadow?speaker={who}")
    said = (
        "Of 4 calls in shadow mode, the gate would have refused 2, and asked a person to approve 1."
    )
    expect(admin.get_by_role("status")).to_have_text(said)
    rules = listed(admin, "By rule")
    expect(rules.get_by_role("link")).to_have_text(["try:Small", "try:Reasoned", "try:Usual"])
    expect(rules.first).to_contain_text("On tip. The tool carried out 1 of 2.")
    admin.get_by_role("link", name="try:Reasoned").click()
    expect(listed(admin, "Calls")).to_have_count(1)
    listed(admin, "Calls").get_by_role("link", name="tip").click()
    expect(admin.get_by_role("status")).to_contain_text("Would be refused")

    for _ in range(10):
        scout.failed(scout.call("wave"))
    admin.goto("/console/shadow")
    expect(admin.get_by_role("status")).to_contain_text("DOXA_CONSOLE_CALLS=10")
    expect(rules).to_contain_text(["Each call waits"])


def test_the_pages_outlast_an_erasure_and_show_nothing_of_it(demo, ann):
    who = newcomer(demo)
    user, secret = Teller(demo.client(who)), f"Secret of {who}"
    run = ok(user.client.post("/runs"))["id"]
    call = user.done(user.call("tip", run=run, coins=99, why=secret))["call"]
    pages = "verdicts", "shadow", "calls", f"verdicts/{call}", f"calls/{call}", f"runs/{run}"
    assert secret in ann.get(f"/console/runs/{run}").text
    ok(ann.post("/admin/erasures", json={"id": who}))
    for path in (*pages, "runs", "beliefs"):
        page = ann.get(f"/console/{path}")
        assert (page.status_code, secret in page.text) == (200, False), path


def test_these_pages_fit_a_phone(admin, demo, scout):
    run = ok(scout.client.post("/runs"))["id"]
    call = scout.call("tip", run=run, coins=99, why="W" * 300)
    admin.set_viewport_size(PHONE)
    pages = "verdicts", "calls", "runs", "shadow", f"calls/{call['call']}", f"runs/{run}"
    for path in (*pages, f"admin/runs/{run}/end", "admin/gaps/none"):
        assert admin.goto(f"/console/{path}").status == 200
        assert admin.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        clipped = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
        assert admin.locator(".card").evaluate_all(clipped) == 0, path


# Signing out. Tokens make the server ask for one, so this comes last and leaves none.


def test_revoking_a_token_signs_its_browser_out_and_so_does_the_last(page, demo, ann):
    last = ok(ann.post("/admin/tokens", json={"speaker": "ann"}))
    owner = demo.client(token=last["token"])
    first = ok(owner.post("/admin/tokens", json={"speaker": "ann"}))
    for made, heading in (first, "Sign in"), (last, "Who are you?"):
        page.goto("/console/admin")
        page.locator("[name=token]").fill(made["token"])
        page.locator("[name=speaker]").fill("ann")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Approvals")).to_be_visible()

        ok(owner.delete(f"/admin/tokens/{made['id']}"))
        assert page.reload().status == 401
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        expect(page.get_by_role("alert")).to_contain_text("its token is no longer valid")
    assert page.reload().status == 403
    form = {"token": last["token"], "speaker": "ann"}
    assert demo.client().post("/console/sign-in", data=form).status_code == 401
