"""The pages for looking after data: its quality, an entity's history, recall and erasure."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from doxa.api.console.reads.name_index import NameIndex
from tests.api.console.support import needs_browser, sign_in, update
from tests.api.console.zoo import assert_fits_a_phone, load, press, task, zoo
from tests.crashes import wait_until

pytestmark = needs_browser

MARKUP = "</textarea><img id=planted src=x>"
SHAPES = """
zoo:Named sh:targetClass zoo:Bird ;
    sh:property [ sh:path zoo:ring ; sh:minCount 1 ; sh:message "A bird wears a ring." ] .
zoo:Weighed sh:targetClass zoo:Ant ;
    sh:property [ sh:path zoo:weight ; sh:minCount 1 ; sh:severity sh:Warning ] .
"""
PENS = """
@prefix pen: <https://pens.example/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
pen:Pen a <http://www.w3.org/2002/07/owl#Class>, sh:NodeShape ; <urn:doxa:vocab:key> pen:tag ;
    sh:property [ sh:path pen:tag ; sh:maxCount 1 ], [ sh:path pen:near ; sh:class pen:Pen ] .
pen:Facts a sh:NodeShape ; sh:targetClass <urn:doxa:vocab:Run> ; sh:property [ sh:path pen:pen ] .
"""


@pytest.fixture(scope="module")
def demo():
    with zoo(console_page=4) as server:
        yield server


def erasures_of(demo, id):
    return [it for it in demo.client("ada").get("/admin/erasures").json() if it["id"] == id]


def test_a_report_counts_by_rule_and_leads_to_each_finding(page):
    page.goto("/console/browse")
    press(page, "Quality", "link")
    press(page, "Report")
    expect(page.get_by_role("status")).to_contain_text("The data conforms")

    page.get_by_text("Use shapes of your own").click()
    shapes = SHAPES + "# too long for an address " * 200
    page.get_by_label("Shapes in Turtle").fill(shapes)
    page.get_by_role("button", name="Report").dblclick()
    expect(page.get_by_role("status")).to_contain_text("2 violations, 1,200 warnings")
    page.reload()
    press(page, "Next", "link")
    expect(page.get_by_role("heading", name="5 to 8 of 1,202 findings")).to_be_visible()
    press(page, "zoo:Named: min count of zoo:ring", "link")
    findings = page.get_by_role("list", name="Findings")
    expect(findings.locator("p")).to_have_text(["A bird wears a ring."] * 2)
    press(page, "Zoë", "link")
    page.go_back()
    expect(page.get_by_label("Shapes in Turtle")).to_have_value(shapes)


def test_a_report_is_of_the_readers_own_view(demo):
    """Even straight after another's, which the reader process still holds."""
    for speaker, count in ("ada", 3), ("uma", 2):
        asked = {"shapes": SHAPES, "offset": 1, "format": "json"}
        report = demo.client(speaker).get("/console/quality", params=asked).json()
        assert report["violation_count"] == count


def test_a_fault_in_the_shapes_has_its_line(page):
    page.goto(f"/console/quality?shapes={quote('zoo:A a sh:NodeShape .' + chr(10) + MARKUP)}")
    expect(page.get_by_role("alert")).to_contain_text("line 2")
    expect(page.locator(".gutter mark")).to_have_text("2")
    expect(page.locator("#planted")).to_have_count(0)


def test_a_report_shows_contradictions(page, demo):
    load(demo, "zoo:Cat owl:disjointWith zoo:Dog . zoo:rex a zoo:Cat, zoo:Dog .", "urn:zoo:clash")
    page.goto("/console/quality?graph=")
    clashes = page.get_by_role("list", name="Contradictions")
    expect(clashes).to_contain_text("zoo:Cat shares no member with zoo:Dog")
    update(demo, "ada", "DROP GRAPH <urn:zoo:clash>")


def test_a_history_says_who_changed_what(page, demo):
    id = task(demo, "uma", "Feed the ants", assignee="uma")
    changes = {"title": MARKUP, "assignee": "ada"}
    demo.client("ada").patch(f"/entities/{id}", json={"properties": changes}).raise_for_status()
    sign_in(page, "ada")
    page.goto(f"/console/entities/{id}")
    press(page, "history", "link")
    latest = page.get_by_role("region").first
    expect(latest.get_by_role("heading")).to_contain_text("by Ada")
    expect(latest.locator("td")).to_have_text(["Uma → Ada", f"Feed the ants → {MARKUP}"])
    press(page, "Next", "link")
    page.get_by_role("link", name="As it was").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Feed the ants")

    assert_fits_a_phone(page, f"entities/{id}/history")
    demo.client("ada").delete(f"/entities/{id}").raise_for_status()
    page.reload()
    expect(page.locator(".lead")).to_contain_text("It has been deleted")


def test_a_history_is_for_the_owner_and_the_staff(demo):
    shared, hidden = (task(demo, "ada", "Audit", visibility=it) for it in ("public", "private"))
    uma = demo.client("uma")
    assert f"{shared}/history" not in uma.get(f"/console/entities/{shared}").text
    assert uma.get(f"/console/entities/{shared}/history").status_code == 403
    assert uma.get(f"/console/entities/{hidden}/history").status_code == 404


def test_recall_answers_a_question_within_the_readers_view(page, demo):
    task(demo, "uma", "Order herring for the penguins", assignee="uma", description=MARKUP)
    task(demo, "ada", "Hide the herring budget", visibility="private")
    sign_in(page, "uma")
    press(page, "Recall", "link")
    page.get_by_label("Question").fill("Who is ordering herring?")
    page.get_by_role("button", name="Ask").dblclick()
    hits = page.get_by_role("list", name="Recalled").locator("> li")
    expect(hits).to_have_count(1)
    expect(hits).to_contain_text("assignee → Uma")
    expect(hits).to_contain_text(MARKUP)

    page.get_by_text("Narrow it down").click()
    page.get_by_label("About").fill("e:uma")
    page.get_by_label("Since").fill("soon")
    press(page, "Ask")
    expect(page.get_by_role("alert")).to_contain_text("must be a date or a time")
    page.get_by_label("Since").fill("2020-01-01")
    press(page, "Ask")
    expect(hits).to_have_count(1)
    page.go_back()
    expect(page.get_by_label("Since")).to_have_value("soon")
    assert_fits_a_phone(page, "recall?q=herring&type=mem:Task")


def test_an_erasure_happens_once_through_double_clicks_back_and_reload(page, demo):
    id = task(demo, "ada", "Forget me")
    sign_in(page, "ada")
    page.goto(f"/console/entities/{id}")
    press(page, "erase…", "link")
    expect(page.get_by_role("region", name="Dry run")).to_contain_text("Forget me")
    page.reload()
    page.get_by_role("button", name="Erase for good").click()
    assert demo.client("ada").get(f"/entities/{id}").is_success

    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase for good").dblclick()
    expect(page.get_by_role("status")).to_contain_text(f"{id} is gone")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(f"{id} is gone")
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("It has been erased already")
    expect(page.get_by_role("button", name="Erase for good")).to_have_count(0)
    assert len(erasures_of(demo, id)) == 1
    assert_fits_a_phone(page, "erasure?id=zoo:pingu")


def test_a_record_folds_its_layout_and_an_erasure_by_its_bare_id_points_to_it(page, demo):
    ada = demo.client("ada")
    ada.put("/ontologies/pens", json={"files": {"pens.ttl": PENS}}).raise_for_status()
    pens = [{"tag": "pen7", "near": ["pen8"]}, {"tag": "pen8", "near": ["pen7"]}]
    ada.post("/records/Pen", json=pens).raise_for_status()
    ada.post("/runs", json={"facts": {"pen": "pen7"}}).raise_for_status()
    sign_in(page, "ada")
    page.goto("/console/browse?q=pen7")
    press(page, "pen7", "link")
    expect(page.get_by_role("row")).to_contain_text(["pen7", "pen8", "pen8"])
    expect(page.get_by_role("row")).to_have_count(3)
    page.get_by_text("How the record keeps its order").click()
    expect(page.get_by_role("link", name="doxa:item")).to_be_visible()

    page.goto("/console/erasure?id=pen7")
    expect(page.get_by_role("note")).to_contain_text("leaves other data")
    page.get_by_label("I understand").check()
    press(page, "Erase for good")
    page.get_by_role("note").get_by_role("link", name="Pen/pen7").click()
    expect(page.get_by_role("list", name="Goes with all its facts")).to_have_text("pen7")
    expect(page.get_by_role("note")).to_have_count(0)


def test_a_form_erases_what_its_dry_run_showed_or_nothing(page, demo):
    ada, iri = demo.client("ada"), "https://zoo.example/ns#mayfly"
    load(demo, "zoo:mayfly zoo:age 1 ; owl:sameAs zoo:dayfly .", "urn:zoo:pond")
    sign_in(page, "ada")
    page.goto("/console/erasure?id=mayfly")
    page.get_by_role("alert").get_by_role("link", name="zoo:mayfly").click()
    page.get_by_label("I understand").check()
    load(demo, "zoo:trout zoo:eats zoo:mayfly .", "urn:zoo:pond")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was erased")
    expect(page.get_by_role("list", name="Stays")).to_have_text("zoo:trout")
    assert not erasures_of(demo, iri)

    fields = "form => Object.fromEntries(new FormData(form))"
    form = page.get_by_role("region", name="Dry run").locator("form").evaluate(fields)
    assert demo.client("uma").post("/console/erasure", data=form).status_code == 403
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda _: ada.post("/console/erasure", data=form), range(2)))
    (receipt,) = {answer.headers["location"] for answer in answers}
    assert "dayfly was stated to be the same" in ada.get(receipt).text

    load(demo, "zoo:mayfly zoo:age 2 .", "urn:zoo:pond")
    assert ada.post("/console/erasure", data=form).headers["location"] == receipt
    assert ada.get("/console/resources?iri=zoo:mayfly").is_success
    assert len(erasures_of(demo, iri)) == 1
    for path in ("/console/erasure", receipt):
        assert demo.client("uma").get(path).status_code == 403


def test_any_erasure_drops_the_long_queries_that_were_kept(demo):
    ada, id = demo.client("ada"), task(demo, "ada", "Quoted")
    address = ada.post("/console/query", data={"query": "ASK {} # Quoted"}).headers["location"]
    assert "Quoted" in ada.get(address).text
    ada.post("/admin/erasures", json={"id": id}).raise_for_status()
    assert ada.get(address).status_code == 404


def test_no_search_pays_for_the_names_of_a_load():
    with zoo() as server:
        load(server, " ".join(f"zoo:ant{n} zoo:age {n} ." for n in range(6000)), "urn:zoo:hill")
        wait_until(lambda: "doxa_background_work 0" in server.client("ada").get("/metrics").text)
        with closing(sqlite3.connect(server.data / "side" / NameIndex.file)) as names:
            assert names.execute("SELECT 1 FROM names WHERE words = ' ant 5999'").fetchall()
