"""Tokens that have only some of their Person's rights."""

import json
import re
from importlib import import_module
from pkgutil import iter_modules

import httpx
import pytest

from doxa import KnowledgeBase
from doxa.access.speakers import Grant
from doxa.api.console import pages
from doxa.features.credentials.grants import kept_in
from doxa.packs.pack import sample_files
from tests.agents import YES, Person, accepting, connect
from tests.features.glossary.support import PEOPLE, ok
from tests.servers import Server, doxa, select

API = "the gateway's secret"
SHOP = "https://shop.example.org/"
DELIVERED = f"<{SHOP}order8812> <{SHOP}status> <{SHOP}Delivered> ."
DELIVER = f"DELETE WHERE {{ shop:order8812 shop:status ?was }} ; INSERT DATA {{ {DELIVERED} }}"
REFUND = {"@type": "Refund", "forOrder": "shop:order3", "amount": 1}
AXIOM = {"update": "INSERT DATA { <urn:x:A> rdfs:subClassOf <urn:x:B> }"}
MISSING_SCOPE = (403, "missing-scope")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scopes")
    with KnowledgeBase(folder) as kb:
        kb.update(PEOPLE)
        for pack in "refunds", "invoices":
            kb.install(pack)
            kb.load(*sample_files(pack))
        kb.update("""INSERT DATA {
            e:diary a mem:Note ; mem:content "x" ; mem:owner e:ann ; mem:visibility "private" }""")
    with Server(folder, api_token=API) as server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"


def root(server):
    return server.client("root", API)


def issue(server, speaker, *allow, **more):
    request = {"speaker": speaker, "allow": allow, **more}
    return ok(root(server).post("/admin/tokens", json=request))["token"]


def holder(server, speaker, *allow, **more):
    return server.client(token=issue(server, speaker, *allow, **more))


def outcome(response):
    return response.status_code, None if response.is_success else response.json()["code"]


# Every way in


def state(server):
    """The data, by its latest commit, and what an admin keeps beside it."""
    lists = "/commits?limit=1", "/admin/tokens", "/snapshots", "/approvals"
    return [ok(root(server).get(path)) for path in lists]


SAMPLES = {
    "id": "diary",
    "type": "Note",
    "properties": {"content": "Delivered"},
    "speaker": "root",
    "update": DELIVER,
    "name": "refunds",
    "from_id": "ann",
    "to_id": "bot",
    "rel_type": "related_to",
    "term": "account",
    "tool": "refund",
}


def sample(schema, name=""):
    """A value for a parameter or a body, with each field that is required or has a sample."""
    if name in SAMPLES:
        return SAMPLES[name]
    if schema.get("type") == "array":
        return [sample(schema.get("items", {}))]
    if schema.get("type") == "object":
        wanted = {*schema.get("required", ()), "update", "properties", "tool"}
        return {k: sample(v, k) for k, v in schema.get("properties", {}).items() if k in wanted}
    return {"boolean": True, "integer": 1, "number": 1}.get(str(schema.get("type")), "x")


def requests_in(description):
    """One request for each route and each type of body that it takes."""

    def resolved(schema):
        if name := schema.get("$ref", "").rpartition("/")[2]:
            return description["components"]["schemas"][name]
        return schema | {"items": resolved(schema["items"])} if "items" in schema else schema

    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            given = [p for p in operation.get("parameters", ()) if p.get("required")]
            values = {p["name"]: sample(p["schema"], p["name"]) for p in given}
            params = {p["name"]: values[p["name"]] for p in given if p["in"] == "query"}
            request = {"method": method, "url": path.format(**values), "params": params}
            bodies = operation.get("requestBody", {}).get("content", {None: {}})
            for media_type, body in bodies.items():
                fields = sample(resolved(body.get("schema", {})))
                yield f"{method.upper()} {path}", request | with_body(media_type, fields)


def with_body(media_type, fields):
    if media_type is None:
        return {}
    if media_type == "multipart/form-data":
        return {"files": {"file": ("order.nt", DELIVERED)}}
    if media_type == "application/x-www-form-urlencoded":
        return {"data": fields}
    fields = {} if fields == "x" else fields
    text = DELIVER if "update" in media_type else DELIVERED
    content = json.dumps(fields) if "json" in media_type else text
    return {"content": content, "headers": {"Content-Type": media_type}}


@pytest.mark.parametrize("speaker", ["bot", "root"])
def test_no_route_lets_a_gated_agent_change_the_data(server, speaker):
    agent = holder(server, speaker, "read", "propose")
    before, refused = state(server), set()
    for route, request in requests_in(ok(agent.get("/openapi.json"))):
        response = agent.request(**request)
        assert response.status_code < 500, (route, response.text)
        if response.status_code == 403:
            refused.add(route)
    assert state(server) == before
    assert refused >= {
        *("POST /sparql", "POST /store", "PUT /store", "POST /loads", "POST /imports"),
        *("POST /records/{kind}", "POST /entities", "POST /entities/bulk", "PATCH /entities/{id}"),
        *("DELETE /entities/{id}", "POST /relations", "PUT /beliefs", "POST /snapshots"),
        *("DELETE /ontologies/{name}", "POST /approvals/{id}", "POST /admin/tokens"),
        *("GET /admin/tokens", "GET /backup", "POST /calls", "POST /calls/{id}/done"),
    }


def test_no_route_shows_data_to_a_token_that_cannot_read(server):
    writer = holder(server, "root", "write")
    answered = {
        route
        for route, request in requests_in(ok(writer.get("/openapi.json")))
        if route.startswith("GET") and writer.request(**request).is_success
    }
    assert answered == {"GET /health", "GET /metrics"}


@pytest.mark.anyio
async def test_no_tool_lets_a_gated_agent_change_the_data(server):
    token = issue(server, "root", "read", "propose")
    before = state(server)
    async with connect(server, token=API, speaker="root") as free:
        every = await free.tools()
    async with connect(server, token=token) as agent:
        offered, refused = await agent.tools(), set()
        for name, tool in every.items():
            result = await agent.client.call_tool(name, sample(tool.input_schema))
            if result.structured_content.get("code") == "missing-scope":
                refused.add(name)
    assert state(server) == before
    assert refused == every.keys() - offered.keys()
    assert refused >= {"sparql_update", "create_entity", "update_entity", "delete_entity"}
    assert offered.keys() >= {"sparql_query", "define_term", "confirm_send", "propose_refund"}


def test_no_console_form_lets_a_gated_agent_change_the_data(server):
    token = issue(server, "root", "read", "propose")
    before = state(server)
    fields = {"approve": "true", "query": DELIVER, "action": json.dumps(REFUND), "speaker": "bot"}
    names = {module.name for module in iter_modules(pages.__path__)} - {"sign_in"}
    routers = [import_module(f"{pages.__name__}.{name}").router for name in sorted(names)]
    with httpx.Client(base_url=server.url, timeout=120) as browser:
        assert browser.post("/console/sign-in", data={"token": token}).status_code == 303
        assert browser.get("/console/entities/diary").status_code == 200
        assert browser.get("/console/admin").status_code == 403
        forms = [r for router in routers for r in router.routes if "POST" in r.methods]
        answers = {r.path: browser.post(re.sub("{.*?}", "x", r.path), data=fields) for r in forms}
    assert state(server) == before
    for form in "approvals/{id}", "runs/{id}/resume", "gaps/{id}/dismiss", "view-as":
        assert answers[f"/console/admin/{form}"].status_code == 403


# Each scope


def test_each_scope_opens_its_own_work(server):
    note = {"type": "Note", "properties": {"content": "x"}}
    held = {"tool": "refund", "arguments": {"forOrder": "shop:order3", "amount": 1}}
    for scope in "read", "propose", "call", "write", "admin":
        client = holder(server, "root", scope)
        answers = {
            "read": client.get("/entities/diary"),
            "propose": client.post("/actions", json=REFUND),
            "call": client.post("/calls", json=held),
            "write": client.post("/entities", json=note),
            "admin": client.post("/admin/tokens", json={"speaker": "ann"}),
        }
        for needed, response in answers.items():
            expected = (200, None) if scope in (needed, "admin") else MISSING_SCOPE
            assert outcome(response) == expected, (scope, needed)


@pytest.mark.anyio
async def test_a_token_is_kept_to_its_action_classes_in_a_run_too(server):
    client = holder(server, "bot", "propose", "call", actions=["MeteredCall"])
    metered = {"account": "shop:account1", "cost": 0.01}
    refund = {"forOrder": "shop:order3", "amount": 1}
    assert ok(client.post("/actions", json={"@type": "MeteredCall", **metered}))["committed"]
    others = ok(
        server.client("bot", API).post("/calls", json={"tool": "refund", "arguments": refund})
    )
    for response in (
        client.post("/actions", json=REFUND),
        client.post("/calls", json={"tool": "refund", "arguments": refund}),
        client.post(f"/calls/{others['call']}/failed", json={}),
    ):
        assert outcome(response) == (403, "action-not-allowed")
        assert f"{SHOP}Refund" in response.json()["detail"]
    async with connect(server, token=ok(client.post("/runs"))["token"]) as agent:
        assert (await agent.propose_metered_call(**metered))["committed"]
        assert (await agent.refused("propose_refund", **refund))["code"] == "action-not-allowed"


def test_a_refusal_names_the_scope(server):
    response = holder(server, "bot", "read", "propose").post("/sparql", data={"update": DELIVER})
    assert outcome(response) == MISSING_SCOPE
    assert "scope write, and this one allows only read, propose" in response.json()["detail"]
    status = select(root(server), "SELECT ?status { shop:order8812 shop:status ?status }")
    assert status == [{"status": f"{SHOP}Shipped"}]


def test_without_the_admin_scope_an_admin_is_an_agent(server):
    client = holder(server, "root", "read", "propose", "call", "write")
    assert client.get("/entities/diary", params={"at": 2}).status_code == 404
    assert client.get("/entities/diary").status_code == 200
    for response in (
        client.post("/sparql", data=AXIOM),
        client.patch("/entities/ann", json={"properties": {"role_enum": "admin"}}),
        client.delete("/ontologies/invoices"),
        client.post("/approvals/x", json={"approve": True}),
        client.post("/admin/tokens", json={"speaker": "root"}),
        client.get("/backup"),
    ):
        assert response.status_code == 403
        assert "scope admin" in response.json()["detail"]


def test_a_scope_adds_nothing_to_a_tier(server):
    client = holder(server, "bot", "admin")
    assert outcome(client.post("/admin/tokens", json={"speaker": "bot"})) == (403, "forbidden")
    assert outcome(client.post("/sparql", data=AXIOM)) == (403, "forbidden")


def test_a_reader_may_upload_shapes_for_a_report(server):
    shapes = {"shapes": ("shapes.ttl", "<urn:x:S> a <http://www.w3.org/ns/shacl#NodeShape> .")}
    assert ok(holder(server, "bot", "read").post("/reports", files=shapes))["conforms"]


@pytest.mark.anyio
async def test_a_run_has_the_limits_of_the_token_that_started_it(server):
    run = ok(holder(server, "bot", "read").post("/runs"))
    person = Person(accepting(meaning="account"), YES)
    async with connect(server, token=run["token"], person=person) as agent:
        assert not [name for name in await agent.tools() if name.startswith("propose_")]
        refusal = await agent.refused("propose_refund", forOrder="shop:order3", amount=1)
        assert refusal["code"] == "missing-scope"
        assert (await agent.define_term(term="client"))["term"] == "account"
        assert (await agent.confirm_send(recipient_count=1))["confirmed"]
        assert (await agent.refused("define_term", term="churn"))["halted"]
    kept = ok(root(server).get(f"/runs/{run['id']}"))
    assert (kept["halted"], kept["meanings"]) == (True, {"client": "account"})


# Making and listing


@pytest.mark.parametrize(
    ("limits", "advice"),
    [
        ({"allow": []}, "at least one of read"),
        ({"allow": ["raed"]}, "Did you mean read?"),
        ({"actions": ["Refund"]}, "Allow one of those"),
        ({"allow": ["read"], "actions": ["Refund"]}, "Allow one of those"),
        ({"allow": ["call", "admin"], "actions": ["Refund"]}, "not admin"),
        ({"allow": ["call"], "actions": []}, "at least one action class"),
        ({"allow": ["call"], "actions": ["shop:Refnud"]}, "Did you mean shop:Refund?"),
    ],
)
def test_limits_that_make_no_sense_are_refused(server, limits, advice):
    response = root(server).post("/admin/tokens", json={"speaker": "bot", **limits})
    assert response.status_code == 422
    assert advice in response.json()["detail"]


def test_limits_are_given_and_shown_in_each_way(server):
    target = "--url", server.url, "--token", API, "--as", "root"
    limits = "--allow", "call, read", "--actions", f"Refund,shop:Refund,{SHOP}MeteredCall"
    made = doxa("token", "create", *target, "--speaker", "bot", "--label", "till", *limits)
    assert outcome(server.client(token=made.stdout.strip()).delete("/beliefs")) == MISSING_SCOPE

    classes = [f"{SHOP}MeteredCall", f"{SHOP}Refund"]
    latest = ok(root(server).get("/admin/tokens"))[0]
    assert (latest["allow"], latest["actions"]) == (["read", "call"], classes)
    line = doxa("token", "list", *target).stdout.splitlines()[0]
    assert line.split("\t")[3:] == ["till", "read,call", ",".join(classes)]
    row = root(server).get("/console/admin").text.partition(latest["id"])[2].partition("</li>")[0]
    assert re.findall(r'(?:<code>|class="tag">)(.*?)<', row) == [*classes, "read", "call"]


def test_a_token_from_before_scopes_has_no_limit():
    assert kept_in({"sha256": "0", "person_created": "", "label": ""}) == Grant()
