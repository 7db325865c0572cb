"""Stored markup, other origins, tokens, and what each speaker may see."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from tests.api.console.support import (
    UNDELIVERED,
    create,
    halt_a_run,
    hold_for_approval,
    needs_browser,
    sign_in,
    update,
)
from tests.servers import Server

API_TOKEN = "a-gateway-secret"
MARKUP = "\"'></title></textarea></svg><img id=planted src=x onerror=alert(1)>{{7*7}}"


@pytest.fixture(scope="module")
def guarded():
    """Any origin may call this server's API, which must not extend to its console."""
    with Server(None, "--demo", api_token=API_TOKEN, cors_origins="*", readers=1) as server:
        yield server


@contextmanager
def other_origin(folder):
    """On another port of the same host, where a cookie's SameSite is no defence."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def sign_in_with(page, token, speaker=""):
    page.locator("[name=token]").fill(token)
    page.locator("[name=speaker]").fill(speaker)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()


@needs_browser
def test_stored_markup_stays_text(page, demo):
    person = create(demo, "mallory", "Person", name=MARKUP, speaker_id="mallory")
    task = create(demo, "mallory", "Task", title=MARKUP, status_enum="done", assignee=person)
    text = json.dumps(MARKUP)
    update(demo, "mallory", f"INSERT DATA {{ <javascript:x> rdfs:label {text} ; <urn:p> e:ann }}")
    action = UNDELIVERED | {"amount": MARKUP}
    verdict = demo.client("mallory").post("/actions/validate", json=action).json()["id"]
    halt_a_run(demo, MARKUP)

    sign_in(page, "ann")
    for path in (
        "sign-in",
        "browse?q=planted",
        f"browse?q={quote(MARKUP)}",
        f"entities/{task}",
        f"resources?iri=<javascript:x>&speaker={person}",
        f"proof?s=e:{task}&p=mem:title&o={quote(text)}",
        f"query?query={quote(f'SELECT ?x (<javascript:x> AS ?y) {{ BIND ({text} AS ?x) }}')}",
        f"query?query={quote(MARKUP)}",
        f"beliefs?speaker={person}",
        "verdicts",
        f"verdicts/{verdict}",
        "admin",
        f"nowhere/{quote(MARKUP)}",
    ):
        page.goto(f"/console/{path}")
        typed = page.locator("input").evaluate_all("all => all.map(it => it.value).join()")
        shown = page.locator("main").inner_text() + typed
        assert "<img id=planted src=x onerror=alert(1)>{{7*7}}" in shown, path
        assert page.locator("#planted, [onerror], a:not([href^='/console'], .skip)").count() == 0

    page.goto(f"/console/entities/{task}")
    page.locator("a.edge.inferred text").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0

    sign_in(page, person)  # A link leads to an IRI's page, whatever its scheme.
    page.goto(f"/console/query?query={quote('SELECT ?s { ?s <urn:p> e:ann }')}")
    page.locator("tbody").get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)


@needs_browser
def test_the_policy_would_stop_markup_that_got_through(browser, demo):
    with browser.new_context() as context:
        page = context.new_page()
        policy = page.goto(f"{demo.url}/console/browse").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        blocked = page.evaluate("""() => new Promise(resolve => {
            document.onsecuritypolicyviolation = event => resolve(event.effectiveDirective);
            document.body.insertAdjacentHTML("beforeend", "<b id=b onclick='window.ran = 1'></b>");
            document.querySelector("#b").click();
        })""")
        assert (blocked, page.evaluate("window.ran")) == ("script-src-attr", None)


@needs_browser
def test_another_origin_cannot_forge_a_request(page, browser, demo, guarded, tmp_path):
    sign_in(page, "ann")
    page.goto(f"{guarded.url}/console")
    sign_in_with(page, API_TOKEN, "ann")
    with other_origin(tmp_path) as origin, page.context.new_page() as forger:
        for number, (server, token) in enumerate([(demo, None), (guarded, API_TOKEN)]):
            approval, console = hold_for_approval(server, token), f"{server.url}/console"
            paths = f"admin/approvals/{approval}", "admin/view-as", "sign-in", "sign-out"
            buttons = "".join(
                f"<button formaction='{console}/{path}'>Win</button>" for path in paths
            )
            (tmp_path / f"{number}.html").write_text(
                f"<form method=post><input name=approve value=true><input name=speaker value=ben>"
                f"<input name=token value={token}>{buttons}</form><iframe src={console}/admin>"
            )
            for place in range(len(paths)):
                forger.goto(f"{origin}/{number}.html")
                assert forger.frames[1].get_by_text("Approvals").count() == 0
                with forger.expect_navigation() as navigation:
                    forger.get_by_role("button").nth(place).click()
                assert navigation.value.status == 403

            forger.goto(origin)
            read = "url => fetch(url, {credentials: 'include'}).then(r => r.text(), () => null)"
            assert forger.evaluate(read, f"{console}/admin?format=json") is None

            state = server.client("ann", token).get(f"/approvals/{approval}").json()
            assert state["status"] == "waiting"
            assert page.goto(f"{console}/admin").status == 200


def test_origin_alone_gives_a_forgery_away(guarded):
    """Over plain HTTP to another machine, a browser sends no Sec-Fetch-Site."""
    for origin, status in ((guarded.url, 303), ("http://127.0.0.1", 403), ("null", 403)):
        response = httpx.post(f"{guarded.url}/console/sign-out", headers={"Origin": origin})
        assert response.status_code == status


@needs_browser
def test_a_token_signs_in_until_it_is_revoked(page, guarded):
    ann = guarded.client("ann", API_TOKEN)
    made = ann.post("/admin/tokens", json={"speaker": "ben"}).json()
    page.goto(guarded.url)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "Cleo" not in page.content()

    assert page.goto(f"{guarded.url}/console/entities/buy-present").status == 401
    sign_in_with(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    sign_in_with(page, made["token"], "ann")
    expect(page.get_by_role("alert")).to_contain_text("speaks only as ben")
    sign_in_with(page, f" {made['token']} ")
    expect(page.get_by_role("heading", level=1)).to_have_text("Buy a present for Cleo")

    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"]
    assert made["token"] not in cookie["value"]
    ann.delete(f"/admin/tokens/{made['id']}")
    assert page.reload().status == 401


def test_signing_out_ends_the_sign_in_on_the_server(guarded):
    with httpx.Client(base_url=f"{guarded.url}/console") as client:
        form = {"token": API_TOKEN, "speaker": "ann", "next": "//127.0.0.1/elsewhere"}
        assert client.post("/sign-in", data=form).headers["location"] == "/console"
        kept = httpx.Cookies(dict(client.cookies))
        assert httpx.get(f"{guarded.url}/console/admin", cookies=kept).status_code == 200
        assert httpx.get(f"{guarded.url}/entities", cookies=kept).status_code == 401
        client.post("/sign-out")
        assert httpx.get(f"{guarded.url}/console/admin", cookies=kept).status_code == 401


def test_a_run_token_opens_no_page(guarded):
    token = guarded.client("scout", API_TOKEN).post("/runs").json()["token"]
    assert guarded.client(token=token).get("/console/query?query=ASK{}").status_code == 403
    assert guarded.client().post("/console/sign-in", data={"token": token}).status_code == 403


@pytest.mark.parametrize(
    "path",
    [
        "entities/{}",
        "resources?iri=urn:doxa:entity:{}",
        "proof?s=e:{}&p=rdf:type&o=mem:Task",
        "browse?q=e:{}",
        "query/project-summary?$id={}",
    ],
)
def test_what_is_hidden_reads_as_absent(demo, path):
    def seen(speaker, id):
        response = demo.client(speaker).get(f"/console/{path.format(id)}")
        return response.status_code, response.text.replace(id, "ID")

    assert seen("cleo", "buy-present") == seen("cleo", "never-made")
    assert seen("ben", "buy-present") != seen("ben", "never-made")


@pytest.mark.parametrize(
    "path",
    [
        "admin",
        "beliefs?speaker=scout",
        "beliefs?at=2",
        "entities/ann?at=2",
        "entities/buy-present?speaker=ben",
        "resources?iri=dev:lint&speaker=scout",
        "proof?s=dev:commit&p=dev:notifies&o=dev:lint&speaker=scout",
    ],
)
def test_a_user_is_refused_other_views_and_the_past(demo, path):
    assert demo.client("cleo").get(f"/console/{path}").status_code == 403
    assert demo.client("ann").get(f"/console/{path}").status_code in (200, 404)


@pytest.mark.parametrize(("path", "is_past"), [("rules", True), ("admin", False), ("gate", False)])
def test_only_a_page_about_the_past_says_so(demo, path, is_past):
    page = demo.client("ann").get(f"/console/{path}?at=2")
    assert (page.status_code, "as it was at" in page.text) == (200, is_past)


def test_only_an_admin_views_as_another(demo):
    with httpx.Client(base_url=f"{demo.url}/console") as client:
        client.post("/sign-in", data={"speaker": "scout"})
        assert client.post("/admin/view-as", data={"speaker": "ann"}).status_code == 403
