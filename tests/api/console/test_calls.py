"""Calls in the console, in Chromium."""

from playwright.sync_api import expect

from tests.api.console.support import hold_for_approval, needs_browser, sign_in
from tests.features.calls.support import Teller

pytestmark = needs_browser


def test_an_admin_settles_an_unknown_call(page, demo):
    scout = Teller(demo.client("scout"))
    call = scout.call("metered_call", account="shop:account1", cost=0.25)
    sign_in(page, "scout")
    page.goto("/console/calls?status=unknown")
    page.get_by_role("link", name="metered_call").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("unknown")
    expect(page.get_by_role("form", name="Settle")).to_have_count(0)

    sign_in(page, "ann")
    page.goto("/console/admin")
    page.get_by_role("region", name="Unknown calls").get_by_role("link", name="Settle").click()
    page.get_by_label("Result").fill('{"receipt": "<b>1</b>"}')
    page.get_by_role("button", name="It worked").click()
    history = page.get_by_role("list", name="History").get_by_role("listitem")
    expect(history).to_contain_text(["Held", "Unknown", "Done"])
    expect(page.get_by_text("<b>1</b>")).to_be_visible()
    assert scout.get(call)["history"][-1]["by"] == "ann"


def test_a_decline_gives_its_reason(page, demo):
    id = hold_for_approval(demo)
    sign_in(page, "ann")
    page.goto("/console/admin")
    form = page.locator(f"form[action$='{id}']")
    form.get_by_label("Reason").fill("Not this week.")
    with page.expect_navigation():
        form.get_by_role("button", name="Decline").click()
    assert demo.client("scout").get(f"/approvals/{id}").json()["reason"] == "Not this week."
