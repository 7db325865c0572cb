"""Doxa under /doxa/, behind a proxy that serves nothing else."""

import html
import http.client
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import anyio
import httpx
import pytest

from tests.agents import connect
from tests.features.beliefs.support import ok
from tests.servers import Server, doxa, select

TURTLE = {"content": "<urn:x:a> <urn:x:p> 1 .", "headers": {"Content-Type": "text/turtle"}}


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        if not f"{self.path}/".startswith("/doxa/"):
            return self.send_error(418)
        path = (self.path.removeprefix("/doxa") or "/") if self.server.strips else self.path
        upstream = http.client.HTTPConnection(self.server.upstream)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream.request(self.command, path, body, dict(self.headers))
        answer = upstream.getresponse()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        while piece := answer.read1():
            self.wfile.write(piece)
        return upstream.close()

    do_POST = do_PUT = do_DELETE = do_GET


@pytest.fixture(scope="module")
def server():
    with Server(None, "--demo", "--root-path", "/doxa/") as running:
        yield running


@pytest.fixture(scope="module", params=["takes the root off", "leaves the root on"])
def url(server, request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.upstream, proxy.strips = urlsplit(server.url).netloc, "off" in request.param
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{proxy.server_port}/doxa"
        proxy.shutdown()


@pytest.fixture
def admin(url):
    with httpx.Client(base_url=url, headers={"X-Speaker-Id": "ann"}, timeout=60) as client:
        yield client


def test_the_addresses_in_answers_lead_back_through_the_proxy(url, admin):
    made = admin.post("/store", **TURTLE).headers["Location"]
    assert made.startswith(f"{url}/store/")
    assert "urn:x:a" in admin.get(made).text
    ok(admin.put("/store/my%20graph", **TURTLE))
    assert select(admin, "SELECT * { GRAPH <store/my%20graph> { ?s ?p 1 } }")
    assert f"<{url}/sparql>" in admin.get("/sparql", headers={"Accept": "text/turtle"}).text

    for _ in range(2):
        admin.post("/actions/validate", json={"@type": "Refund"})
    following = admin.get("/verdicts", params={"limit": 1}).links["next"]["url"]
    assert following.startswith(f"{url}/verdicts?")
    assert len(ok(admin.get(following))) == 1
    assert admin.get("/verdicts/").headers["Location"] == f"{url}/verdicts"
    assert admin.put("/verdicts").headers["Allow"] == "GET"
    assert "/doxa/openapi.json" in admin.get("/nothing").json()["detail"]


def test_openapi_names_the_root(url):
    document = ok(httpx.get(f"{url}/openapi.json"))
    assert document["servers"] == [{"url": "/doxa"}]
    assert "/health" in document["paths"]


def test_a_browser_signs_in_and_follows_each_link(url):
    with httpx.Client(
        follow_redirects=True, headers={"Accept": "text/html"}, timeout=60
    ) as browser:
        form = browser.get(url)
        assert form.url == f"{url}/console"
        assert 'action="/doxa/console/sign-in"' in form.text
        fields = {"speaker": "ann", "next": "/doxa/console/verdicts?conforms=false"}
        page = browser.post(f"{url}/console/sign-in", data=fields)
        assert page.url == f"{url}/console/verdicts?conforms=false"
        assert [cookie.path for cookie in browser.cookies.jar] == ["/doxa/console"]

        pending, kinds = [page], set()
        while pending:
            page = pending.pop()
            assert page.status_code == 200, page.url
            for how, target in re.findall(r'(href|src|action)="([^"#][^"]*)"', page.text):
                address = urljoin(str(page.url), html.unescape(target))
                assert address.startswith(f"{url}/console"), page.url
                kind = tuple(urlsplit(address).path.split("/")[:4])
                if how != "action" and kind not in kinds:
                    kinds.add(kind)
                    pending.append(browser.get(address))
        assert len(kinds) > 10

        assert browser.post(f"{url}/console/sign-out").url == f"{url}/console/sign-in"
        assert not browser.cookies


def test_mcp_and_the_command_work(url):
    async def tools():
        async with connect(SimpleNamespace(url=url), speaker="ann") as agent:
            return await agent.sparql_query(query="SELECT * { BIND (1 AS ?n) }")

    assert anyio.run(tools)
    assert doxa("query", "ASK {}", "--url", url).stdout.strip() == "true"


def test_the_setting_serves_too_and_credentials_guard_the_same_routes(tmp_path):
    with Server(tmp_path, root_path="/a/b", api_token="secret") as server:
        for root in "", "/a/b":
            paths = "/health", "/openapi.json", "/console/sign-in", "/schema", "/mcp"
            statuses = [server.client().get(root + path).status_code for path in paths]
            assert statuses == [200, 200, 200, 401, 401]
        wanted = server.client().get("/console/verdicts").text
        assert 'value="/a/b/console/verdicts"' in wanted


@pytest.mark.parametrize("root", ["doxa", "//example.org", "/a b", "/..", "/a?b"])
def test_a_root_that_is_no_plain_path_is_refused(tmp_path, root):
    ended = doxa("serve", "--data", tmp_path, "--port", 0, "--root-path", root)
    assert ended.returncode and "DOXA_ROOT_PATH" in ended.stderr
