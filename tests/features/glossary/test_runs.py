"""Governed runs, through the SDK's own client."""

import re

import pytest

from doxa.packs.pack import read_pack
from tests.agents import CANCEL, DECLINE, NO, PROTOCOLS, YES, Person, accepting, connect
from tests.clusters import Cluster, needs_postgres
from tests.features.glossary.support import BILL, billing_store, ok, start_run
from tests.servers import Server, select

pytestmark = pytest.mark.anyio
both_protocols = pytest.mark.parametrize("mode", PROTOCOLS)

FOLLOW_UP = {"invoice": "bill:invoice1003", "contact": "bill:chen"}
CALLS = {
    "define_term": {"term": "past-due invoice"},
    "query_metric": {"term": "overdue invoice"},
    "confirm_send": {"recipient_count": 1},
    "propose_send_follow_up": FOLLOW_UP,
}


def follow_ups(server):
    query = "SELECT * { ?action a bill:SendFollowUp ; bill:invoice ?invoice ; bill:contact ?to }"
    return {
        row["action"]: (row["invoice"], row["to"]) for row in select(server.client("root"), query)
    }


async def assert_closed(agent, code="run-halted"):
    assert (await agent.tools()).keys() == CALLS.keys()
    for name, arguments in CALLS.items():
        assert (await agent.refused(name, **arguments))["code"] == code


@both_protocols
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_an_agent_follows_up_the_overdue_invoices_of_top_clients(server, transport, mode):
    run, before = start_run(server), follow_ups(server)
    person = Person(accepting(meaning="company"), YES, YES, YES)
    refusals, sent = [], {}
    async with connect(server, transport, mode, token=run["token"], person=person) as agent:
        assert (await agent.tools()).keys() == CALLS.keys()
        assert (await agent.define_term(term="Client"))["term"] == "company"
        assert (await agent.query_metric(term="clients"))["total"] == 11

        overdue = []
        for top in (await agent.query_metric(term="top client"))["items"]:
            own = {"customer": top["customer"]}
            overdue += (await agent.query_metric(term="overdue invoice", filters=own))["items"]
        assert (await agent.confirm_send(recipient_count=len(overdue)))["confirmed"]

        for invoice in overdue:
            own = {"customer": invoice["customer"]}
            contacts = (await agent.query_metric(term="contact", filters=own))["items"]
            action = {"invoice": invoice["invoice"], "contact": contacts[0]["contact"]}
            if contacts[0]["role"] != f"{BILL}Finance":
                summary = (await agent.refused("propose_send_follow_up", **action))["summary"]
                refusals.append(summary)
                role = BILL + re.search(r"with the role (\w+)", summary)[1]
                action["contact"] = next(c["contact"] for c in contacts if c["role"] == role)
            verdict = await agent.propose_send_follow_up(**action)
            assert verdict["committed"]
            sent[verdict["action_id"]] = tuple(action.values())

    [refusal] = refusals
    assert "bill:amir is bill:Engineering" in refusal
    assert follow_ups(server) == before | sent
    assert list(sent.values()) == [
        (f"{BILL}invoice1001", f"{BILL}anna"),
        (f"{BILL}invoice1002", f"{BILL}bea"),
    ]
    which, how_many, first, _ = person.asked
    assert which.requested_schema["properties"]["meaning"]["enum"] == ["account", "company"]
    assert "2 recipients" in how_many.message
    assert "invoice1001" in first.message
    assert "anna" in first.message


@both_protocols
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_anything_but_a_yes_is_a_no(server, transport, mode):
    run, before = start_run(server), follow_ups(server)
    waiting = ok(server.client("root").get("/approvals"))
    noes = [DECLINE, CANCEL, NO, accepting(), accepting(confirm="no")]
    person = Person(*noes, *noes)
    async with connect(server, transport, mode, token=run["token"], person=person) as agent:
        for _ in noes:
            assert (await agent.refused("confirm_send", recipient_count=3))["confirmed"] is False
        for _ in noes:
            refusal = await agent.refused("propose_send_follow_up", **FOLLOW_UP)
            assert (refusal["code"], refusal["committed"]) == ("not-approved", False)
    assert not person.answers
    assert follow_ups(server) == before
    assert ok(server.client("root").get("/approvals")) == waiting


@both_protocols
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_an_unattended_run_leaves_its_action_to_an_admin(server, transport, mode):
    root, before = server.client("root"), follow_ups(server)
    async with connect(server, transport, mode, token=start_run(server)["token"]) as agent:
        assert (await agent.refused("confirm_send", recipient_count=1))["confirmed"] is False
        assert (await agent.refused("define_term", term="client"))["code"] == "ambiguous-term"
        verdict = await agent.propose_send_follow_up(**FOLLOW_UP)
    assert (verdict["committed"], follow_ups(server)) == (False, before)
    assert verdict["approval"] in root.get("/approvals").text
    assert ok(root.post(f"/approvals/{verdict['approval']}", json={"approve": True}))["committed"]
    assert len(follow_ups(server)) == len(before) + 1


@both_protocols
async def test_only_an_approved_meaning_is_taken_and_only_for_that_run(server, mode):
    first, second = start_run(server), start_run(server)
    answers = DECLINE, CANCEL, accepting(meaning="anyone who pays"), accepting(meaning="contact")
    person = Person(*answers, accepting(meaning="account"), accepting(meaning="company"))
    async with connect(server, mode=mode, token=first["token"], person=person) as agent:
        codes = [(await agent.refused("define_term", term="client"))["code"] for _ in answers]
        assert codes == ["ambiguous-term"] * 2 + ["unapproved-meaning"] * 2
        assert (await agent.query_metric(term="client"))["total"] == 5
    for run, meaning in (first, "account"), (second, "company"):
        async with connect(server, mode=mode, token=run["token"], person=person) as agent:
            assert (await agent.define_term(term="client"))["term"] == meaning
        assert ok(server.client("bot").get(f"/runs/{run['id']}"))["meanings"] == {"client": meaning}


async def test_nobody_is_asked_to_approve_what_the_speaker_may_not_commit(server):
    person = Person(YES)
    async with connect(server, token=start_run(server, "ann")["token"], person=person) as agent:
        assert (await agent.refused("propose_send_follow_up", **FOLLOW_UP))["code"] == "forbidden"
    assert not person.asked


@both_protocols
async def test_a_yes_commits_nothing_once_the_run_has_ended(server, mode):
    run, before = start_run(server), follow_ups(server)
    person = Person(lambda: ok(server.client("root").delete(f"/runs/{run['id']}")) and YES)
    async with connect(server, mode=mode, token=run["token"], person=person) as agent:
        assert (await agent.refused("propose_send_follow_up", **FOLLOW_UP))["code"] == "run-ended"
        await assert_closed(agent, "run-ended")
    assert follow_ups(server) == before


async def test_filters_are_typed_and_no_raw_tool_runs_unlisted(server):
    async with connect(server, token=start_run(server)["token"]) as agent:
        for filters in (
            {"customer": "bill:alder> } UNION { ?invoice ?p ?o } #"},
            {"min_amount": "lots"},
            {"grace_period_days": 0},
            {"colour": "red"},
        ):
            refusal = await agent.refused("query_metric", term="overdue invoice", filters=filters)
            assert refusal["code"] == "bad-parameter"
            assert next(iter(filters)) in refusal["detail"]
        large = await agent.query_metric(term="overdue invoice", filters={"min_amount": 8150.5})
        assert [row["amount"] for row in large["items"]] == [12400, 8150.5]
        for name, arguments in ("sparql_query", {"query": "ASK {}"}), ("list_entities", {}):
            assert (await agent.refused(name, **arguments))["code"] == "unknown-tool"
        retyped = await agent.refused("propose_send_follow_up", **FOLLOW_UP, **{"@type": "Other"})
        assert retyped["code"] == "bad-arguments"


async def test_a_metric_counts_only_what_the_speaker_may_read(server):
    root = server.client("root")
    secret = f"<{BILL}secret> a <{BILL}Contact> ; <{BILL}worksFor> <{BILL}larch> ."
    ok(root.put("/store?graph=urn:x:secret&visibility=private&format=turtle", content=secret))
    for speaker, count in ("ann", 0), ("bot", 1):
        async with connect(server, token=start_run(server, speaker)["token"]) as agent:
            found = await agent.query_metric(term="contact", filters={"customer": "bill:larch"})
            assert found["total"] == count


async def test_an_undefined_term_closes_every_way_to_that_run_alone(tmp_path):
    with Server(billing_store(tmp_path)) as server:
        halted, other = start_run(server), start_run(server)
        async with connect(server, "stdio", "legacy", token=halted["token"]) as agent:
            refusal = await agent.refused("define_term", term="Churned  customer")
            assert (refusal["code"], refusal["halted"]) == ("undefined-term", True)
            await assert_closed(agent)
            assert (await agent.refused("define_term", term="lost customer"))["halted"]
            for mode in PROTOCOLS:
                async with connect(server, mode=mode, token=halted["token"]) as again:
                    await assert_closed(again)

            server.stop()
            assert (await agent.refused("define_term", term="account"))["code"] == "unreachable"
            with Server(tmp_path, "--port", server.url.rpartition(":")[2]) as server:
                await assert_closed(agent)
                assert_no_route_answers(server, halted)
                async with connect(server, token=other["token"]) as going:
                    assert (await going.query_metric(term="top client"))["total"] == 2

                root = server.client("root")
                [listed] = ok(root.get("/runs?halted=true"))
                assert (listed["id"], listed["halted"]) == (halted["id"], True)
                assert "Churned customer" in listed["reason"]
                [gap] = ok(root.get("/glossary/gaps"))
                assert (gap["term"], gap["run"]) == ("Churned customer", halted["id"])

                assert not ok(root.post(f"/runs/{halted['id']}/resume"))["halted"]
                assert (await agent.query_metric(term="top client"))["total"] == 2
                assert (await agent.refused("query_metric", term="churned customer"))["halted"]
                assert [gap["count"] for gap in ok(root.get("/glossary/gaps"))] == [2]

                install_with_synonym(root, "churned customer")
                assert ok(root.get("/glossary/gaps")) == []
                await assert_closed(agent)


def assert_no_route_answers(server, run):
    client = server.client("root", run["token"])
    paths = ok(client.get("/openapi.json"))["paths"]
    routes = [(method, path.replace("{id}", run["id"])) for path in paths for method in paths[path]]
    routes += [("get", path) for path in ("/", "/console", "/console/query", "/of-a-later-release")]
    assert len(routes) > 50
    for method, path in routes:
        if path != "/health" and not path.startswith("/calls"):
            for auth in None, ("root", run["token"]):
                response = client.request(method, path, params={"query": "ASK {}"}, auth=auth)
                assert (response.status_code, path) == (403, path)
                assert method == "head" or response.json()["code"] == "run-token"


def install_with_synonym(admin, synonym):
    files = dict(read_pack("invoices").files)
    files["glossary.ttl"] += f'bill:companyTerm skos:altLabel "{synonym}" .'
    ok(admin.put("/ontologies/invoices", json={"files": files}))


async def test_other_callers_leave_a_gap_and_go_on(server):
    root, term = server.client("root"), "<b>whale</b>\0"
    async with connect(server, speaker="bot") as agent:
        assert (await agent.refused("define_term", term=term))["code"] == "undefined-term"
        assert (await agent.define_term(term="top client"))["term"] == "top client"
    [gap] = [gap for gap in ok(root.get("/glossary/gaps")) if gap["term"] == term]
    assert (gap["speaker"], gap["run"]) == ("bot", None)
    ok(root.delete(f"/glossary/gaps/{gap['id']}"))
    assert gap not in ok(root.get("/glossary/gaps"))


@needs_postgres
async def test_a_run_halted_on_one_node_is_halted_on_all(tmp_path, postgres):
    log_url = postgres.new_database()
    billing_store(tmp_path / "node-0", log_url=log_url)
    with Cluster(tmp_path, log_url) as cluster:
        first, second, third = cluster.nodes
        run = start_run(first)
        async with (
            connect(first, token=run["token"], person=Person(accepting(meaning="account"))) as a,
            connect(second, token=run["token"]) as b,
            connect(third, mode="legacy", token=run["token"]) as c,
        ):
            for agent in a, b, c:
                assert (await agent.define_term(term="client"))["term"] == "account"
            assert (await b.refused("query_metric", term="whale"))["halted"]
            for agent in a, b, c:
                await assert_closed(agent)
            ok(third.client("root").post(f"/runs/{run['id']}/resume"))
            for agent in a, b, c:
                assert (await agent.query_metric(term="client"))["total"] == 5
