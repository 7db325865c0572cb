"""A successful call of every route, on the demo's store."""

import asyncio
import re

from tests.agents import connect

CLASHING = "<urn:x:a> <http://www.w3.org/2002/07/owl#differentFrom> <urn:x:a> ."
PACK = {"files": {"pets.ttl": "<urn:x:Cat> a <http://www.w3.org/2002/07/owl#Class> ."}}
REFUND = {"@type": "Refund", "forOrder": "shop:order1", "amount": 1}
FOLLOW_UP = {"@type": "bill:SendFollowUp", "invoice": "bill:invoice1001", "contact": "bill:anna"}


def tour(server, admin):
    """Each route as /openapi.json names it, with a response."""
    answers = []

    def call(route, name="", **options):
        method, path = route.split()
        response = admin.request(method, re.sub(r"{\w+}", name, path), **options)
        assert response.is_success, (route, response.text)
        answers.append((route, response))
        return response.json() if "json" in response.headers["Content-Type"] else None

    for visit in (_entities, _graphs, _beliefs, _actions, _calls, _records, _administration):
        visit(call)
    _runs(call, server)
    return answers


def _entities(call):
    task = {"type": "Task", "properties": {"title": "Prune the roses", "status_enum": "open"}}
    relation = {"from_id": "a", "rel_type": "blocks", "to_id": "b"}
    call("POST /entities", json=task | {"id": "a"})
    call("POST /entities/bulk", json=[task | {"id": "b"}])
    call("PATCH /entities/{id}", "a", json={"properties": {"project": "move"}})
    call("POST /relations", json=relation)
    call("PATCH /relations", params=relation, json={"properties": {"why": "Thorns"}})
    for path in ("/entities", "/relations", "/helpers"):
        call(f"GET {path}")
    call("POST /entities/query", json={"status": "open"})
    call("GET /entities/{id}", "a")
    call("GET /entities/{id}/related", "a")
    call("GET /entities/{id}/history", "a")
    call("GET /helpers/blocked-tasks")
    call("GET /helpers/workload")
    call("GET /helpers/project-summary/{id}", "move")
    call("GET /helpers/path", params={"from_id": "b", "to_id": "move"})
    call("GET /helpers/{name}", "active-customers")
    call("GET /search", params={"q": "roses"})
    call("GET /recall", params={"q": "Who prunes the roses?"})
    call("GET /explain", params={"s": "e:b", "p": "mem:waits_for", "o": "e:a"})
    call("DELETE /relations", params=relation)
    call("DELETE /entities/{id}", "a")


def _graphs(call):
    upload = {"params": {"graph": "urn:x:g", "format": "turtle"}, "content": CLASHING}
    for route in ("PUT /store", "PUT /store", "POST /store", "POST /loads"):
        call(route, **upload)
    call("GET /store", params={"graph": "urn:x:g"})
    call("GET /inconsistencies")
    call("POST /admin/validate")
    call("POST /reports")
    call("DELETE /store", params={"graph": "urn:x:g"})
    call("GET /sparql")
    for query in ("ASK {}", "SELECT * { ?s a mem:Task }", "DESCRIBE e:move"):
        call("GET /sparql", params={"query": query})
        call("POST /sparql", data={"query": query})


def _beliefs(call):
    for name in ("early", "spare"):
        call("POST /snapshots", json={"name": name})
    belief = "INSERT DATA { GRAPH <urn:doxa:beliefs:ann> { <urn:x:tom> a <urn:x:Cat> } }"
    call("POST /sparql", data={"update": belief})
    document = call("GET /beliefs")
    call("DELETE /beliefs")
    call("PUT /beliefs", json=document)
    call("GET /diff", params={"from": "early"})
    call("GET /changes", params={"after": 0, "limit": 5})
    for path in ("/beliefs/stale", "/snapshots", "/commits"):
        call(f"GET {path}")
    call("DELETE /snapshots/{name}", "spare")


def _actions(call):
    verdict = call("POST /actions", json=REFUND)["id"]
    for media_type in ("application/json", "application/ld+json", "text/turtle"):
        accept = {"Accept": media_type}
        call("POST /actions/validate", json=REFUND, headers=accept)
        call("POST /actions", json=FOLLOW_UP, headers=accept)
        call("GET /verdicts/{id}", verdict, headers=accept)
    call("POST /verdicts/{id}/replay", verdict)
    for approve in (False, True):
        approval = call("POST /actions", json=FOLLOW_UP)["approval"]
        call("GET /approvals")
        call("POST /approvals/{id}", approval, json={"approve": approve})
        call("GET /approvals/{id}", approval)
    call("GET /verdicts")
    call("GET /verdicts/stats")


def _calls(call):
    refund = {"tool": "refund", "arguments": {"forOrder": "shop:order1", "amount": 1}}
    call("POST /calls/{id}/done", call("POST /calls", json=refund)["call"], json={"result": 1.5})
    waiting = [call("POST /calls", json={"action": FOLLOW_UP})["call"] for _ in range(3)]
    call("DELETE /calls/{id}", waiting[0])
    call("POST /calls/{id}/confirm", waiting[1], json={"approve": False, "reason": "Paid."})
    call("POST /approvals/{id}", waiting[2], json={"approve": True})
    call("POST /calls/{id}/failed", waiting[2], json={"error": "Bounced."})
    call("GET /calls/{id}", waiting[2])
    call("GET /calls")
    call("GET /calls/tools")


def _records(call):
    shape = """@prefix : <urn:x:> . @prefix sh: <http://www.w3.org/ns/shacl#> .
        :Dog a <http://www.w3.org/2002/07/owl#Class>, sh:NodeShape ; <urn:doxa:vocab:key> :tag ;
            sh:property [ sh:path :tag ] ."""
    call("PUT /ontologies/{name}", "dogs", json={"files": {"dogs.ttl": shape}})
    call("POST /records/{kind}", "Dog", json=[{"tag": "Dog"}])
    call("GET /records/{kind}/{key}", "Dog")
    spool = '{"class": "Dog", "source": "dogs"}\n[1, {"tag": "Rex"}]\n'
    call("POST /imports", files={"file": ("dogs", spool)})


def _runs(call, server):
    call("GET /glossary")
    call("GET /glossary/{term}", "active customer")
    run = call("POST /runs")
    asyncio.run(_halt(server, run["token"]))
    call("GET /runs")
    for route in ("GET /runs/{id}", "POST /runs/{id}/resume", "DELETE /runs/{id}"):
        call(route, run["id"])
    [gap] = call("GET /glossary/gaps")
    call("DELETE /glossary/gaps/{id}", gap["id"])


async def _halt(server, token):
    async with connect(server, token=token) as agent:
        await agent.refused("define_term", term="synergy")


def _administration(call):
    call("POST /ontologies/{name}/check", "pets", json=PACK)
    call("PUT /ontologies/{name}", "pets", json=PACK)
    call("GET /schema", headers={"Accept": "text/markdown"})
    token = call("POST /admin/tokens", json={"speaker": "ben"})
    for path in ("/schema", "/admin/tokens", "/health", "/metrics", "/backup"):
        call(f"GET {path}")
    for dry_run in (True, False):
        call("POST /admin/erasures", json={"id": "a", "dry_run": dry_run})
    call("GET /admin/erasures")
    call("DELETE /ontologies/{name}", "pets")
    call("DELETE /admin/tokens/{id}", token["id"])
