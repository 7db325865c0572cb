"""A query stays with its result, and an error is shown in its place."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.api.console.support import create, needs_browser, sign_in
from tests.api.console.zoo import press, task

pytestmark = needs_browser


@pytest.fixture(scope="module")
def demo(shared_zoo):
    return shared_zoo


def asking(word, padding=0):
    query = f'SELECT ?word {{ BIND ("{word}" AS ?word) }}'
    return f"{query}\n#{' ünïcode' * padding}" if padding else query


def run(page, query):
    page.get_by_label("SPARQL query").fill(query)
    press(page, "Run")


def assert_shows(page, query, word):
    expect(page.locator("tbody td")).to_have_text([word])
    expect(page.get_by_label("SPARQL query")).to_have_value(query)


def test_back_forward_and_reload_keep_each_query_with_its_result(page):
    queries = {"one": 0, "long": 1000, "two": 0}
    queries = {word: asking(word, padding) for word, padding in queries.items()}
    page.goto("/console/query")
    for query in queries.values():
        run(page, query)
    page.get_by_label("SPARQL query").fill("a draft")
    for word in reversed(queries):
        page.reload()
        assert_shows(page, queries[word], word)
        page.get_by_label("Leave out inferences").check()
        page.go_back()
    for word in queries:
        page.go_forward()
        assert_shows(page, queries[word], word)
        expect(page.get_by_label("Leave out inferences")).not_to_be_checked()


def test_a_double_click_runs_a_long_query_at_one_address(page):
    page.goto("/console/query")
    run(page, asking("first"))
    page.get_by_label("SPARQL query").fill(asking("long", 1000))
    page.get_by_label("Leave out inferences").check()
    page.get_by_role("button", name="Run", exact=True).dblclick()
    assert_shows(page, asking("long", 1000), "long")
    expect(page.get_by_label("Leave out inferences")).to_be_checked()
    page.go_back()
    assert_shows(page, asking("first"), "first")


def test_a_long_query_is_kept_for_its_speaker_while_there_is_room(demo):
    def send(text):
        return demo.client("uma").post("/console/query", data={"query": text})

    address = send(asking("mine", 7000)).headers["location"]
    assert "mine" in demo.client("uma").get(address).text
    assert demo.client("ada").get(address).status_code == 404
    send(asking("newer", 7000))
    for refusal, status in (demo.client("uma").get(address), 404), (send("#" * 100_001), 413):
        assert refusal.status_code == status
        assert "DOXA_CONSOLE_KEPT=100000" in refusal.text


def test_a_loaded_files_prefix_is_declared_for_the_query(page, demo):
    page.goto("/console/query")
    run(page, "SELECT ?who { ?who zoo:keeps ?it } # covert:x")
    expect(page.locator("tbody td")).to_have_text(["keeperSam"])
    query = page.get_by_label("SPARQL query").input_value()
    assert query.startswith("PREFIX zoo: <https://zoo.example/ns#>\nSELECT")
    assert httpx.post(f"{demo.url}/sparql", data={"query": query}).is_success
    press(page, "Run")
    expect(page.get_by_label("SPARQL query")).to_have_value(query)


@pytest.mark.parametrize(("selected", "order"), [("*", [0, 1]), ("?animal ?who", [1, 0])])
def test_columns_come_in_the_order_written(page, selected, order):
    page.goto("/console/query")
    run(page, f"SELECT {selected} {{ ?who zoo:keeps $animal FILTER (!BOUND(?other)) }}")
    expect(page.locator("thead th")).to_have_text([("who", "animal")[n] for n in order])
    expect(page.locator("tbody td")).to_have_text([("keeperSam", "zoo:pingu")[n] for n in order])


def test_an_error_is_selected_in_the_editor_after_back_too(page):
    query = 'SELECT *\nWHERE {\n  ?s ?p "🐧" FILTR (?s)\n}'
    selected = "it => it.value.slice(it.selectionStart, it.selectionEnd)"
    page.goto("/console/query")
    run(page, query)
    for _ in range(2):
        expect(page.get_by_role("alert")).to_contain_text("“FILTR”. Did you mean FILTER?")
        expect(page.locator(".faulty mark")).to_have_text("FILTR")
        expect(page.locator(".gutter mark")).to_have_text("3")
        assert page.get_by_label("SPARQL query").evaluate(selected) == "FILTR"
        run(page, asking("mended"))
        page.go_back()


@pytest.mark.parametrize("form", ["{}", "e:{}", "urn:doxa:entity:{}", "<urn:doxa:entity:{}>"])
def test_a_helper_takes_an_entity_as_a_query_names_it(page, demo, form):
    project = create(demo, "ada", "Project", name="Move", status_enum="active")
    task(demo, "ada", "Pack", project=project)
    sign_in(page, "ada")
    page.goto("/console/query/project-summary")
    page.get_by_label("The project").fill(form.format(project))
    press(page, "Fill in and run")
    expect(page.locator("tbody td")).to_have_text(["open", "1"])
