"""Names, classes, members, search and proofs, on loaded data."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from doxa.api.console.sentences import REASONS
from doxa.api.console.wording import languages_in, plain_name
from doxa.reasoner import owl
from tests.api.console.support import PHONE, needs_browser, sign_in
from tests.api.console.zoo import assert_fits_a_phone, press, staffed, zoo
from tests.outside_data import DATA, needs
from tests.servers import doxa, select

pytestmark = needs_browser


@pytest.fixture(scope="module")
def demo(shared_zoo):
    return shared_zoo


def rows_of(tree):
    """Each class as its path from the top, with its count."""
    return tree.locator(".class").evaluate_all("""rows => rows.map(row => {
        const path = [];
        for (let item = row.closest("li"); item; item = item.parentElement.closest("li"))
            path.unshift(item.querySelector(".class > span").textContent.trim());
        return `${path.join(" > ")}: ${row.querySelector(".count").textContent}`
            .replace(/\\s+/g, " ");
    })""")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("locale", "bird", "animal", "pingu"),
    [
        ("en-GB", "Bird", "Animal", "zoo:pingu"),
        ("de-CH", "Vogel", "Tier", "Pinguin"),
        ("fr", "Oiseau", "Animal", "zoo:pingu"),
    ],
)
def test_names_are_in_the_readers_language(browser, demo, locale, bird, animal, pingu):
    with browser.new_context(base_url=demo.url, locale=locale) as context:
        page = context.new_page()
        page.goto("/console/members?of=zoo:Bird")
        expect(page.get_by_role("heading", level=1)).to_have_text(bird)
        expect(page.locator(".lead")).to_contain_text(f"A kind of {animal}")
        page.get_by_role("link", name=pingu, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(pingu)
        page.goto(f"/console/query?query={quote('SELECT ?c { zoo:Bird rdfs:subClassOf ?c }')}")
        expect(page.get_by_role("link", name=animal, exact=True)).to_be_visible()


def test_languages_go_by_their_weight():
    assert languages_in("en;q=0.5, DE-ch, fr;q=0, *;q=0.1, <b>, it;q=x") == ("de-ch", "en")


@pytest.mark.parametrize(
    ("iri", "name"),
    [
        ("https://a.example/ns#ahu_A1", "ahu_A1"),
        ("https://a.example/orders/17/", "orders/17"),
        ("https://a.example/wiki/Category:Zo%C3%AB", "Category:Zoë"),
        ("urn:isbn:0451450523", "isbn:0451450523"),
        ("mailto:ann@a.example", "mailto:ann@a.example"),
        ("urn:doxa:run:096c5179b9204374b2abc9e7a02ccaa1", "run 096c5179"),
        ("urn:doxa:record:https://a.example/Order/8812;items;2", "8812.items[2]"),
    ],
)
def test_an_iri_without_a_prefix_has_a_local_name(iri, name):
    assert plain_name(f"<{iri}>") == name


def test_the_tree_has_every_class_with_its_count(page):
    page.set_viewport_size(PHONE)
    page.goto("/console/browse")
    tree = page.get_by_role("list", name="Classes", exact=True)
    assert [row for row in rows_of(tree) if "mem:" not in row] == [
        "Animal: 2",
        "Animal > Bird = zoo:Fowl: 2",
        "Animal > Bird = zoo:Fowl > zoo:Penguin: 2",
        "zoo:Swimmer: 2",
        "zoo:Swimmer > zoo:Penguin: 2",
        "Keeper: 1",
        "zoo:Ant: 1,200",
    ]
    expect(tree.get_by_role("link", name="zoo:Penguin")).to_have_count(1)
    page.get_by_role("button", name="Open all").click()
    expect(tree.get_by_role("link", name="zoo:Penguin")).to_have_count(2)
    heights = {count.bounding_box()["height"] for count in tree.locator(".count").all()}
    assert len(heights) == 1


def test_a_tree_that_stops_says_so_and_leads_on(page):
    with zoo(console_rows=2) as server:
        page.goto(f"{server.url}/console/browse")
        expect(page.get_by_text("DOXA_CONSOLE_ROWS=2").first).to_be_visible()
        press(page, "Next", "link")
        press(page, "zoo:Swimmer", "link")
        assert rows_of(page.get_by_role("list", name="Subclasses")) == ["zoo:Penguin: 2"]


def test_members_page_and_filter_through_back_and_reload(page):
    page.goto("/console/browse")
    press(page, "zoo:Ant", "link")
    members = page.get_by_role("list", name="Members").get_by_role("link")
    expect(page.get_by_role("status")).to_have_text("1 to 20 of 1,200 members")
    expect(members).to_have_text([f"zoo:ant{number}" for number in range(1, 21)])

    search(page, "ANT 119")
    expect(page.get_by_role("status")).to_have_text("12 members")
    search(page, "ant11")
    press(page, "Next", "link")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("21 to 40 of 111 members")
    page.go_back()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("ANT 119")
    expect(members).to_have_count(12)

    page.goto("/console/members?of=zoo:Animal&q=zoe")
    expect(members).to_have_text(["Zoë"])


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("order8812", "order8812"),
        ("8812", "order8812"),
        ("penguin_A1", "Zoë"),
        ("PENGUINa1", "Zoë"),
        ("keeper sam", "keeperSam"),
        ("zoo:ant7", "zoo:ant7"),
        ("ant7", "zoo:ant7"),
        ("boughtIn", "zoo:boughtIn"),
        ("https://staff.example/lots/17", "lots/17"),
    ],
)
def test_a_resource_is_found_by_its_name(page, words, first):
    page.goto("/console/browse")
    search(page, words)
    page.get_by_role("list", name="By name").get_by_role("link").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(first)


@pytest.mark.parametrize(
    ("path", "secrets"),
    [
        ("browse", ["Dragon", "1,203"]),
        ("members?of=zoo:Bird", ["smaug", "Waddle", "3 members"]),
        ("members?of=zoo:Ant", ["A kind of"]),
        ("members?of=zoo:Bird&q=agent", ["pingu"]),
        ("browse?q=smau", ["smaug"]),
        ("browse?q=agent", ["pingu"]),
        ("resources?iri=zoo:pingu", ["covert:", "Waddle"]),
        ("resources?iri=zoo:Animal", ["Dragon", "1,203"]),
        (f"query?query={quote('ASK { covert:keeperSam ?p ?o }')}", ["staff.example"]),
        ("quality", ["urn:zoo:plans"]),
    ],
)
def test_what_is_hidden_shows_in_no_name_count_or_prefix(demo, path, secrets):
    ada, uma = (demo.client(speaker).get(f"/console/{path}").text for speaker in ("ada", "uma"))
    assert [secret for secret in secrets if secret in ada] == secrets
    assert [secret for secret in secrets if secret in uma] == []


def test_a_hidden_class_reads_as_absent(demo):
    hidden, absent = (
        demo.client("uma").get(f"/console/members?of=zoo:{c}") for c in ("Dragon", "X")
    )
    assert (hidden.status_code, hidden.text.replace("Dragon", "X")) == (404, absent.text)


def test_each_step_of_a_proof_is_a_sentence_beside_its_rule(page):
    page.goto("/console/resources?iri=zoo:pingu")
    page.get_by_role("row", name="zoo:eats").get_by_role("link", name="inferred").dblclick(
        delay=150
    )
    steps = page.get_by_role("dialog").locator(".step.inferred > small")
    expect(steps).to_have_text(
        [
            "zoo:pingu is a thing with eats fish, and every one of those has this value. cls-hv1",
            "zoo:pingu is a zoo:Penguin, and every zoo:Penguin is a thing with eats fish. cax-sco",
        ]
    )
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.get_by_role("dialog")).not_to_contain_text("_:")

    page.goto("/console/proof?s=zoo:pingu&p=zoo:keptBy&o=https://staff.example/people/keeperSam")
    expect(page.locator(".reason")).to_have_text(
        "keeperSam is linked to zoo:pingu by keeps, and zoo:keptBy is that link read backwards."
    )


def test_a_proof_brackets_a_nested_class_and_folds_its_definition(page):
    page.goto("/console/proof?s=zoo:pingu&p=zoo:livesBy&o=zoo:pool")
    proof = page.locator("#proof")
    expect(proof).to_contain_text("is a Swimmer and (Bird or Seal), and every one of those is")
    cells = proof.get_by_role("link", name="rdf:first")
    expect(cells).to_have_count(0)
    for fold in proof.get_by_text("The definition, in").all():
        fold.click()
    expect(cells.first).to_be_visible()


def test_a_property_with_many_values_folds_most_of_them(page):
    page.goto("/console/resources?iri=zoo:hill")
    rows = page.get_by_role("region", name="Points at").get_by_role("row")
    expect(rows).to_have_count(5)
    page.get_by_text("25 more by zoo:houses").click()
    expect(rows).to_have_count(30)


def test_every_rule_that_concludes_something_has_a_sentence():
    concluding = {rule.name for rule in owl.TEMPLATES if rule.heads != (None,)}
    concluding |= {
        template.name
        for template in owl.LISTS
        if any(any(rule.heads) for rule in template.expand(["<a:a>", "<a:b>"]))
    }
    assert concluding <= REASONS.keys()
    for pattern, sentence in REASONS.values():
        assert set(re.findall(r"(\w)\}", sentence)) <= {*"spo", *re.findall(r"\?(\w)", pattern)}


def test_these_pages_fit_a_phone(page):
    sign_in(page, "ada")
    for path in ("browse", "browse?q=ant", "members?of=zoo:Animal", "resources?iri=zoo:Penguin"):
        assert_fits_a_phone(page, path)


@needs("brick")
def test_brick_with_soda_hall(page):
    with staffed() as server:
        files = (DATA / "brick" / name for name in ("Brick.nt", "soda_hall.nt"))
        assert doxa("load", *files, "--url", server.url, "--speaker", "ada").returncode == 0
        page.goto(f"{server.url}/console/browse")
        listed = page.locator(".classes a").evaluate_all("all => all.map(it => it.title)")
        used = select(server.client(), "SELECT DISTINCT ?c { ?x a ?c FILTER isIRI(?c) }")
        assert set(listed) == {f"<{row['c']}>" for row in used}
        assert "://" not in page.locator("main").text_content()

        search(page, "ahu_A1")
        press(page, "ahu_A1", "link")
        page.get_by_role("link", name="HVAC", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text(
            "ahu_A1 is an AHU, and every AHU is an HVAC."
        )
