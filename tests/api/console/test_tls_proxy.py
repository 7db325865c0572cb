"""Signing in through nginx, over TLS and under /doxa, with the configuration from the docs."""

import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.api.console.support import UNDELIVERED, hold_for_approval, needs_browser
from tests.features.beliefs.support import ok
from tests.servers import Server

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
API_TOKEN = "a-gateway-secret"

pytestmark = [
    needs_browser,
    pytest.mark.skipif(
        not (NGINX and shutil.which("openssl")), reason="It needs nginx and openssl."
    ),
]

_DEPLOYMENT = Path(__file__).parents[3] / "docs" / "deployment.md"
_FRAME = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    {advice}
}}
"""


@pytest.fixture(scope="module")
def server():
    with Server(None, "--demo", "--root-path", "/doxa", api_token=API_TOKEN, readers=1) as running:
        yield running


@pytest.fixture(scope="module", params=["http://doxa", "http://doxa/"], ids=["path-on", "path-off"])
def site(request, server, tmp_path_factory):
    """Where a browser finds Doxa. Only addresses and paths differ from the docs."""
    folder, port = tmp_path_factory.mktemp("nginx"), _free_port()
    certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-keyout doxa.key -out doxa.pem"
    command = ["openssl", *certify.split(), *files.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    advice = re.search(r"```nginx\n(.*?)```", _DEPLOYMENT.read_text(), re.DOTALL)[1]
    for theirs, ours in {
        "127.0.0.1:8100": server.url.removeprefix("http://").removesuffix("/doxa"),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl": str(folder),
        "location / ": "location /doxa/ ",
        "proxy_pass http://doxa": f"proxy_pass {request.param}",
    }.items():
        assert theirs in advice
        advice = advice.replace(theirs, ours)
    (folder / "nginx.conf").write_text(_FRAME.format(advice=advice))

    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (folder / "nginx.pid").exists():  # It listens before it writes this.
                assert nginx.poll() is None
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}/doxa"
        finally:
            nginx.terminate()


@pytest.fixture
def page(browser, site):
    """A tab. To ask for anything outside Doxa's path fails the test."""
    asked = []
    with browser.new_context(ignore_https_errors=True) as context:
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
    assert [url for url in asked if not url.startswith(site)] == []


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def sign_in(page, token):
    page.get_by_label("Token").first.fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_an_admin_signs_in_decides_and_signs_out(page, site, server):
    ann = server.client("ann", API_TOKEN)
    token = ok(ann.post("/admin/tokens", json={"speaker": "ann"}))["token"]
    approval = hold_for_approval(server, API_TOKEN)

    assert page.goto(f"{site}/console/admin").status == 401
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    sign_in(page, token)
    expect(page).to_have_url(f"{site}/console/admin")
    expect(page.get_by_role("banner")).to_have_css("display", "flex")
    (cookie,) = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/doxa/console")

    assert page.go_back().status == 200  # To the refused guess, which is not sent again.
    page.go_forward()
    page.locator(f"#approval-{approval}").get_by_role("button", name="Approve").dblclick()
    expect(page.get_by_role("region", name="Decision")).to_contain_text("Approved by Ann")

    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(f"{site}/console/sign-in")
    assert not page.context.cookies()
    assert page.go_back().status == 401


def test_filters_and_the_gate_keep_to_the_path_until_the_token_is_revoked(page, site, server):
    ann = server.client("ann", API_TOKEN)
    made = ok(ann.post("/admin/tokens", json={"speaker": "scout"}))
    server.client("scout", API_TOKEN).post("/actions/validate", json=UNDELIVERED)

    page.goto(site)
    sign_in(page, made["token"])
    page.get_by_role("link", name="Gate").click()
    page.get_by_role("link", name="Refund", exact=True).click()
    page.get_by_role("button", name="Judge").click()
    expect(page.get_by_role("status")).to_contain_text("Conforms")

    page.get_by_role("link", name="Verdicts").click()
    page.get_by_label("Outcome").select_option("refused")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("heading", name="Refused, among")).to_be_visible()
    with page.expect_navigation() as navigation:
        page.get_by_role("link", name="This page as JSON").click()
    assert {it["outcome"] for it in navigation.value.json()["verdicts"]} == {"refused"}

    ok(ann.delete(f"/admin/tokens/{made['id']}"))
    assert page.go_back().status == 401
    expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended")
