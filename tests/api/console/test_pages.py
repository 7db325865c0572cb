"""Each page of the console, in Chromium."""

import csv
import json
import re

from playwright.sync_api import expect

from tests.api.console.support import (
    PHONE,
    UNDELIVERED,
    create,
    halt_a_run,
    hold_for_approval,
    needs_browser,
    sign_in,
)

pytestmark = needs_browser


def run(page, query):
    page.get_by_label("SPARQL query").fill(query)
    with page.expect_navigation():
        page.get_by_role("button", name="Run", exact=True).click()


def download(page, name):
    with page.expect_download() as saved:
        page.get_by_role("button", name=name, exact=True).click()
    return saved.value.path().read_text(encoding="utf-8-sig")


def json_of(page):
    response = page.request.get(page.locator("footer a").get_attribute("href"))
    assert response.ok
    return response.json()


def test_the_root_leads_to_a_choice_of_speaker(page):
    page.goto("/")
    page.get_by_role("button", name="Ben").click()
    expect(page.get_by_role("banner")).to_contain_text("Ben user")
    expect(page.get_by_role("link", name="Buy a present for Cleo").first).to_be_visible()
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Who are you?")).to_be_visible()
    assert page.goto("/console/entities/buy-present").status == 404


def test_an_example_runs_and_its_results_link_to_resources(page):
    sign_in(page, "ben")
    page.get_by_role("link", name="Query").click()
    page.get_by_role("link", name="blocked-tasks").click()
    expect(page.get_by_role("status")).to_have_text(re.compile(r"2 rows\s+in [\d.,]+ ms"))

    page.get_by_label("Leave out inferences").check()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("0 rows")

    page.go_back()
    page.get_by_role("link", name="Book a van").click()
    expect(page).to_have_url("/console/entities/book-van")


def test_an_example_asks_for_its_parameters(page):
    page.goto("/console/query/project-summary")
    page.get_by_label("The project").fill("nothing")
    page.get_by_role("button", name="Fill in and run").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no entity 'nothing'")

    page.get_by_label("The project").fill("move")
    page.get_by_role("button", name="Fill in and run").click()
    expect(page.locator("tbody td")).to_have_text(["in_progress", "1", "open", "2"])
    assert "<urn:doxa:entity:move>" in page.get_by_label("SPARQL query").input_value()


def test_an_error_shows_its_line_and_keeps_the_query(page):
    query = "\nSELECT *\nWHERE { ?s nope:p ?o }"
    page.goto("/console/query")
    run(page, query)
    expect(page.get_by_role("alert")).to_contain_text("line 3, column 12")
    expect(page.locator(".faulty")).to_have_text("3WHERE { ?s nope:p ?o }")
    editor = page.get_by_label("SPARQL query")
    expect(editor).to_have_value(query)
    expect(editor).to_be_focused()
    assert editor.evaluate("it => it.selectionStart") == query.index("nope")


def test_a_download_has_every_row_and_no_formula(page):
    numbers = " ".join(map(str, range(2000)))  # Too long for an address, too.
    page.goto("/console/query")
    run(page, f'SELECT ?cell {{ VALUES ?cell {{ "=1+1" -5 "Zoë" {numbers} }} }}')
    expect(page.get_by_role("status")).to_contain_text("The first 300 rows")
    expect(page.get_by_text("DOXA_CONSOLE_ROWS=300")).to_be_visible()
    rows = list(csv.reader(download(page, "CSV").splitlines()))
    assert rows[:4] == [["cell"], ["'=1+1"], ["-5"], ["Zoë"]]
    assert len(rows) == 2004
    assert json.loads(download(page, "JSON"))["results"]["bindings"][0]["cell"]["value"] == "=1+1"

    run(page, "CONSTRUCT WHERE { e:move mem:name ?name }")
    assert '"Move house"' in download(page, "Turtle")


def test_a_search_leads_to_a_neighbourhood_and_its_proofs(page):
    page.goto("/console/browse")
    page.get_by_role("searchbox").fill("keys")
    page.get_by_role("button", name="Search").click()
    with page.expect_navigation():  # Until its styles have come, both forms of the drawing show.
        page.get_by_role("link", name="Return the keys").click()

    asserted = page.get_by_role("link", name="Load the van mem:blocks Return the keys, asserted")
    inferred = page.get_by_role("link", name="Move house mem:contains Return the keys, inferred")
    expect(asserted.locator(".line")).to_have_css("stroke-dasharray", "none")
    expect(inferred.locator(".line")).to_have_css("stroke-dasharray", "5px, 4px")

    inferred.locator("text").click()
    proof = page.get_by_role("dialog")
    expect(proof.locator(".tree > li > .step")).to_contain_text("prp-inv")
    leaf = proof.locator(".tree li li li .step.asserted", has_text="Stated")
    expect(leaf).to_contain_text("Return the keys mem:project Move house")
    leaf.get_by_role("link", name="Move house").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Move house")


def test_a_resource_is_found_by_name_and_has_its_json(page):
    page.goto("/console/browse?q=shop:order1")
    page.get_by_role("link", name="shop:order1", exact=True).click()
    page.get_by_role("link", name="shop:DeliveredOrder").click()
    expect(page.get_by_role("dialog")).to_contain_text("shop:order1 shop:status shop:Delivered")
    page.get_by_role("button", name="Close").click()

    facts = json_of(page)["outgoing"]
    assert any(fact["o"].endswith("DeliveredOrder>") and fact["inferred"] for fact in facts)


def test_beliefs_are_coloured_and_can_be_stepped_through(page):
    def node(name):
        return page.locator("a.node", has_text=f"dev:{name}")

    def colour(name):
        return node(name).locator("rect").evaluate("it => getComputedStyle(it).stroke")

    sign_in(page, "ann")
    page.goto("/console/beliefs?speaker=scout")
    expect(page.locator("a.node .status")).to_have_text([re.compile("^cleared")] * 6)
    place, cleared = node("commit").get_attribute("transform"), colour("commit")

    page.get_by_role("link", name="First").click()
    expect(page.get_by_role("region", name="This step")).to_contain_text("dev:Sense")
    expect(page.locator("a.node .status")).to_have_text(["visited · current", "known", "known"])
    assert node("commit").get_attribute("transform") == place
    visited, known = colour("commit"), colour("lint")

    for step in range(2, 8):
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("heading", name=f"Step {step} of")).to_be_visible()
    expect(node("merge-gate")).to_contain_text("blocked · current · stale")
    assert len({known, visited, cleared, colour("merge-gate")}) == 4
    expect(page.locator("a.edge.stale title")).to_contain_text(["dev:requires"] * 2)

    with page.expect_navigation():
        node("merge-gate").click()  # As Scout saw it then, though Ann believes none of it.
    page.get_by_role("link", name="dev:blocked dev:merge-gate, inferred").locator("text").click()
    expect(page.get_by_role("dialog").locator(".absent")).to_contain_text("dev:integration-tests")


def test_an_action_is_judged_counted_and_replayed(page):
    sign_in(page, "cleo")
    page.get_by_role("link", name="Gate").click()
    page.get_by_role("link", name="Refund", exact=True).click()
    page.get_by_role("button", name="Judge").click()
    expect(page.get_by_role("status")).to_contain_text("Conforms")
    assert json_of(page)["verdict"]["conforms"]

    page.get_by_label("Action as JSON-LD").fill('{"@type": "Refund",\n oops}')
    page.get_by_role("button", name="Judge").click()
    expect(page.get_by_role("alert")).to_contain_text("line 2")

    for amount in (19.99, -1):
        page.get_by_label("Action as JSON-LD").fill(json.dumps(UNDELIVERED | {"amount": amount}))
        with page.expect_navigation():
            page.get_by_role("button", name="Judge").click()
        expect(page.get_by_role("status")).to_contain_text("order8812 has status Shipped")

    page.get_by_role("link", name="Verdicts").click()
    expect(page.get_by_role("heading", name="3 verdicts")).to_be_visible()
    bars = page.get_by_role("list", name="Refusals by rule").get_by_role("listitem")
    expect(bars).to_have_text(["shop:RefundOrder 2", "shop:RefundAmount 1"])
    long, short = (bar.bounding_box()["width"] for bar in bars.locator("rect").all())
    assert round(long / short) == 2

    page.get_by_role("link", name="shop:Refund").first.click()
    page.get_by_role("link", name="With today's rules").click()
    expect(page.get_by_role("region", name="Replay")).to_contain_text("the verdict is the same")


def test_rules_are_in_plain_words(page):
    page.goto("/console/rules")
    page.get_by_role("link", name="refunds").click()
    refund = page.locator("section", has=page.get_by_role("heading", name="Refund", exact=True))
    expect(refund).to_contain_text("Refunds need one order, already delivered.")
    expect(refund).to_contain_text("One refund may be at most 300")
    expect(page.get_by_text("An order has exactly one customer.")).to_be_visible()


def test_an_admin_works_through_the_queues(page, demo):
    ann = demo.client("ann")
    approved, declined = hold_for_approval(demo), hold_for_approval(demo)
    halted, ended = halt_a_run(demo, "whale"), halt_a_run(demo, "whale")
    sign_in(page, "ann")
    page.get_by_role("link", name="Admin").click()

    def press(name, beside):
        page.goto("/console/admin")
        with page.expect_navigation():
            page.locator("li", has=beside).get_by_text(name, exact=True).click()

    press("Resume", page.get_by_text(halted[:8]))
    assert not ann.get(f"/runs/{halted}").json()["halted"]
    press("End…", page.get_by_text(ended[:8]))
    page.get_by_label("I mean to end it").check()
    page.get_by_role("button", name="End the run").click()
    page.get_by_role("link", name="Back to what waits").click()
    assert ann.get(f"/runs/{ended}").json()["ended"]
    expect(page.get_by_text("Asked 2 times, last by Scout")).to_be_visible()
    press("Dismiss", page.get_by_text("whale"))
    expect(page.get_by_text("whale")).to_have_count(0)
    press("Decline", page.locator(f"[href$='{declined}']"))
    assert ann.get(f"/approvals/{declined}").json()["status"] == "declined"
    press("Approve", page.locator(f"[href$='{approved}']"))
    expect(page.get_by_role("status")).to_contain_text("Committed")
    assert ann.get(f"/approvals/{approved}").json()["committed"]


def test_an_admin_views_as_another_speaker_and_cannot_act_as_them(page):
    sign_in(page, "ann")
    page.goto("/console/admin")
    page.get_by_label("Speaker").select_option("cleo")
    page.get_by_role("button", name="View as them").click()
    expect(page.get_by_text("You see what Cleo sees")).to_be_visible()
    assert page.goto("/console/entities/buy-present").status == 404

    page.goto("/console/gate?example=refunds/conforming/refund")
    page.get_by_role("button", name="Judge").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing can be done in Cleo's name")

    page.get_by_role("button", name="Stop viewing as them").click()
    expect(page.get_by_role("heading", name="Approvals")).to_be_visible()
    assert page.goto("/console/entities/buy-present").status == 200


def test_the_keyboard_is_enough(page):
    def reach(name):
        """Tab to a control."""
        describe = "() => document.activeElement.ariaLabel ?? document.activeElement.textContent"
        for _ in range(60):
            page.keyboard.press("Tab")
            if name in page.evaluate(describe):
                return
        raise AssertionError(f"Tab does not reach {name!r}.")

    def press(keys):
        with page.expect_navigation():
            page.keyboard.press(keys)

    def follow(name):
        reach(name)
        expect(page.locator(":focus")).to_have_css("outline-style", "solid")
        press("Enter")

    page.goto("/console")
    follow("Scout")
    follow("Load the van")
    reach("mem:waits_for Book a van, inferred")
    expect(page.locator(":focus .line")).to_have_css("stroke-width", "3px")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("a.edge:focus")).to_be_visible()

    page.reload()
    follow("Query")
    reach("SPARQL query")
    page.keyboard.press("Control+A")
    page.keyboard.insert_text("ASK { e:ann a mem:Person }")
    press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Yes")

    follow("Beliefs")
    follow("First")
    press("ArrowRight")
    press("Enter")
    expect(page.get_by_role("heading", name="Step 3 of")).to_be_visible()

    page.goto("/console/gate")
    reach("Action as JSON-LD")
    page.keyboard.insert_text(json.dumps(UNDELIVERED))
    follow("Judge")
    expect(page.get_by_role("status")).to_contain_text("Refused")


def test_every_page_fits_a_phone_and_has_its_json(page, demo):
    long = create(demo, "ann", "Task", title="W" * 200, project="move", status_enum="done")
    create(demo, "wordy", "Person", name="W" * 200)
    verdict = demo.client("ann").post("/actions/validate", json=UNDELIVERED).json()["id"]
    hold_for_approval(demo)
    page.set_viewport_size(PHONE)
    sign_in(page, "ann")
    for path in (
        "sign-in",
        "browse",
        "browse?q=van",
        f"entities/{long}",
        "entities/move",
        "proof?s=e:move&p=mem:contains&o=e:load-van",
        "query?query=SELECT * { ?s ?p ?o } LIMIT 20",
        "query/project-summary",
        "beliefs?speaker=scout",
        "gate",
        "verdicts",
        f"verdicts/{verdict}?replay=pinned",
        "rules?pack=memory",
        "admin",
    ):
        assert page.goto(f"/console/{path}").status == 200
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        clipped = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
        assert page.locator(".card").evaluate_all(clipped) == 0, path
        assert path == "sign-in" or json_of(page), path

    page.goto("/console/entities/load-van")
    assert page.locator(".canvas").evaluate("it => it.scrollWidth == it.clientWidth")
    page.get_by_role("link", name="waits_for Book a van, inferred").locator("text").click()
    expect(page.get_by_role("dialog")).to_contain_text("Why this holds")
