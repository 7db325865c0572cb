"""The tools of callers that are not runs, through the SDK's own client."""

import json
import re
from hashlib import sha256

import anyio
import pytest
from jsonschema import Draft202012Validator

from doxa import KnowledgeBase
from doxa.features.actions.tools import tools_for
from tests.agents import PROTOCOLS, connect
from tests.features.glossary.support import PEOPLE, ok
from tests.outside_data import ROOT
from tests.servers import Server, select

pytestmark = pytest.mark.anyio


async def test_each_action_class_is_a_tool_typed_from_its_shape(server):
    async with connect(server, speaker="bot") as agent:
        tools = await agent.tools()
        for tool in tools.values():
            Draft202012Validator.check_schema(tool.input_schema)
            assert tool.description
        proposals = [name for name in tools if name.startswith("propose_")]
        assert len(proposals) == len(ok(server.client().get("/schema"))["actions"]) == 8
        refund = tools["propose_refund"]
        assert refund.input_schema["required"] == ["forOrder", "amount"]
        assert refund.input_schema["properties"]["amount"]["exclusiveMinimum"] == 0
        assert "already delivered" in refund.description

        shipped, delivered = (
            select(server.client("bot"), f"SELECT * {{ ?o shop:status shop:{status} }}")[0]["o"]
            for status in ("Shipped", "Delivered")
        )
        refusal = await agent.refused("propose_refund", forOrder=shipped, amount=19.99)
        assert "Shipped" in refusal["summary"]
        assert "one decimal amount" in (await agent.refused("propose_refund"))["summary"]
        assert (await agent.propose_refund(forOrder=delivered, amount=19.99))["committed"]

        sensed = {"@type": "dev:SensedFact", "notifies": ["dev:lint"]}
        assert (await agent.propose_sense(object="dev:commit", result=sensed))["committed"]
        assert (await agent.read_beliefs())["known"] == ["dev:commit", "dev:lint"]


async def test_the_manual_names_each_tool(server):
    async with connect(server, speaker="bot") as agent:
        fixed = [name for name in await agent.tools() if not name.startswith("propose_")]
    manual = (ROOT / "docs" / "mcp.md").read_text()
    assert [name for name in fixed if f"`{name}`" not in manual] == []


def test_action_tools_have_portable_names_that_none_shares():
    def action(pack, title):
        texts = {"name": title, "iri": f"urn:{pack}:{title}", "description": "", "pack": pack}
        flags = {"needs_approval": False, "lookup": False}
        return texts | flags | {"arguments": {"title": title}, "rules": []}

    titles = ("shop", "Refund"), ("my-bank", "Refund"), ("a", "SendSMSAlert"), ("a", "Rückgabe")
    names = [tool.name for tool in tools_for([action(*title) for title in titles])]
    assert names[:3] == ["propose_shop_refund", "propose_my_bank_refund", "propose_send_sms_alert"]
    assert names[3] == "propose_ruckgabe"

    alike = tools_for([action("a", title) for title in ("Rückgabe", "Ruckgabe", "返品")])
    assert alike[1].name == "propose_ruckgabe"
    assert [tool.name == tool.alias for tool in alike] == [True, False, True]


RETURNS = """
@prefix doxa: <urn:doxa:vocab:> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix p: <https://p.example.org/> . @prefix q: <https://q.example.org/> .
p:Rückgabe a doxa:ActionClass .
p:Shape a sh:NodeShape ; sh:targetClass p:Rückgabe ;
    sh:property [ sh:path p:name ; sh:maxCount 1 ], [ sh:path q:name ; sh:maxCount 1 ],
        [ sh:path p:größe ; sh:datatype xsd:integer ; sh:minCount 1 ; sh:maxCount 1 ],
        [ sh:path p:grosse ], [ sh:path p:名前 ], [ sh:path p:part ; sh:node p:Part ] .
p:Part a sh:NodeShape ; sh:property [ sh:path p:höhe ; sh:datatype xsd:integer ] .
"""


def members(schema, keyword):
    if isinstance(schema, dict) and keyword in schema:
        yield schema[keyword]
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from members(part, keyword)


async def test_keys_types_and_hints_suit_every_provider(tmp_path):
    (pack := tmp_path / "returns").mkdir()
    (pack / "returns.ttl").write_text(RETURNS)
    with KnowledgeBase(tmp_path / "data") as kb:
        kb.update(PEOPLE)
    with Server(tmp_path / "data", "--ontology", pack) as server:
        async with connect(server, speaker="bot") as agent:
            tools = await agent.tools()
            schemas = [tool.input_schema for tool in tools.values()]
            keys = {key for found in members(schemas, "properties") for key in found}
            assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in keys)
            assert not any(isinstance(kind, list) for kind in members(schemas, "type"))
            assert tools["create_entity"].annotations.destructive_hint is False
            assert tools["delete_entity"].annotations.destructive_hint is True

            schema = tools["propose_ruckgabe"].input_schema
            [size] = schema["required"]
            given = {"p_name": "a", "q_name": "b", size: "3", "grosse": "c", "part": [{"hohe": 4}]}
            Draft202012Validator(schema).validate(given)
            await agent.propose_ruckgabe(**given)
            former = "propose_" + sha256("https://p.example.org/Rückgabe".encode()).hexdigest()[:12]
            await getattr(agent, former)(**{"p:name": "d", "größe": 5})

        query = "SELECT ?v { ?a p:name 'a' ; q:name 'b' ; p:grosse 'c' ; p:größe|p:part/p:höhe ?v }"
        assert sorted(row["v"] for row in select(server.client("bot"), query)) == [
            "3",
            "4",
        ]


async def test_entities_relations_helpers_and_proofs(server):
    async with connect(server, speaker="bot") as agent:
        for id in "dig", "plant":
            properties = {"title": f"To {id}", "status_enum": "open", "cost": 0.1}
            await agent.create_entity(type="Task", id=id, properties=properties)
        link = {"from_id": "dig", "rel_type": "blocks", "to_id": "plant"}
        await agent.create_relation(**link)
        await agent.update_entity(id="dig", properties={"title": "To delve"})
        assert await agent.get_entity(id="dig") == ok(server.client("bot").get("/entities/dig"))
        [related] = (await agent.get_related(id="dig"))["items"]
        assert related["entity"]["properties"]["cost"] == 0.1
        [change] = (await agent.get_history(id="dig", limit=1))["items"]
        assert (change["from"], change["to"]) == ("To dig", "To delve")
        assert [hit["id"] for hit in (await agent.search(q="delve"))["items"]] == ["dig"]
        [hit] = (await agent.recall(q="Who is to delve?", type="Task", limit=1))["items"]
        assert (hit["id"], hit["linked"][0]["id"]) == ("dig", "plant")

        assert "blocked-tasks" in [h["name"] for h in (await agent.list_helpers())["items"]]
        [blocked] = (await agent.run_helper(name="blocked-tasks"))["items"]
        assert blocked["task"]["id"] == "plant"
        assert (await agent.run_helper(name="workload"))["result"]["unassigned"] == 2
        why = await agent.explain(s="e:plant", p="mem:waits_for", o="e:dig")
        assert (why["holds"], why["asserted"]) == (True, False)
        assert "Refund" in (await agent.get_schema(pack="refunds"))["schema"]

        waits = "ASK { e:plant mem:waits_for e:dig }"
        assert await agent.sparql_query(query=waits) == {"result": True}
        assert await agent.sparql_query(query=waits, infer=False) == {"result": False}
        await agent.delete_relation(**link)
        assert await agent.sparql_query(query=waits) == {"result": False}
        await agent.delete_entity(id="dig")
        assert (await agent.refused("get_entity", id="dig"))["code"] == "unknown-entity"


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("get_entity", {"name": "x"}, "get_entity takes id"),
        ("get_entities", {}, "Did you mean get_entity?"),
        ("list_entities", {"limit": 0}, "limit"),
        ("create_entity", {"type": "Tsak", "properties": {}}, "Did you mean Task?"),
        ("sparql_query", {"query": "SELECT * {"}, "line 1"),
        ("sparql_query", {"query": "SELECT * { SERVICE <urn:x:s> {} }"}, "SERVICE"),
        ("sparql_update", {"update": "INSERT DATA { shop:r a shop:Refund }"}, "action"),
    ],
)
async def test_a_refusal_is_a_result_that_names_its_cause(server, name, arguments, cause):
    async with connect(server, speaker="bot") as agent:
        assert cause in (await agent.refused(name, **arguments))["detail"]


async def test_no_tool_shows_more_than_the_speaker_may_read(server):
    async with connect(server, speaker="root") as root:
        diary = {"content": "Buried treasure", "visibility": "private", "hiding_place": "oak"}
        await root.create_entity(type="Note", id="diary", properties=diary)
    for speaker, sees in ("bot", True), ("ann", False), (None, False):
        async with connect(server, speaker=speaker) as agent:
            answers = [
                await agent.sparql_query(query="SELECT * { e:diary ?p ?o }"),
                await agent.sparql_query(query="DESCRIBE e:diary"),
                await agent.search(q="buried"),
                await agent.recall(q="What is buried?"),
                await agent.list_entities(type="Note", where={"hiding_place": "oak"}),
            ]
            assert ["treasure" in json.dumps(answer) for answer in answers] == [sees] * 5
            [hint] = (await agent.sparql_query(query="ASK { ?s mem:hiding_plaice ?o }"))["hints"]
            assert ("extra:hiding_place" in hint) == sees
            if not speaker:
                refusal = await agent.refused("create_entity", type="Note", properties=diary)
                assert refusal["code"] == "forbidden"


async def test_an_unknown_name_in_a_query_gets_the_nearest_known_ones(server):
    async with connect(server, speaker="bot") as agent:
        await agent.sparql_update(update="INSERT DATA { <urn:x:a> <urn:x:wingspan> 3 }")
        for pattern, nearest in (
            ("?s shop:totl ?o", "shop:total"),
            ("?s schema:customer ?o", "shop:customer"),
            ("?s a shop:Ordre", "shop:Order"),
            ("?s a shop:Order OPTIONAL { ?s <urn:x:wingspam> ?o }", "<urn:x:wingspan>"),
        ):
            [hint] = (await agent.sparql_query(query=f"SELECT * {{ {pattern} }}"))["hints"]
            assert f"nearest known names: {nearest}" in hint
        known = await agent.sparql_query(query="SELECT * { ?s <urn:x:wingspan>|mem:blocks 3 }")
        assert known == {"items": [{"s": "<urn:x:a>"}], "truncated": False}


async def test_two_stdio_clients_write_at_once(server):
    connected = []

    async def write(mode):
        async with connect(server, "stdio", mode, speaker="ann") as agent:
            connected.append(agent)
            while len(connected) < len(PROTOCOLS):
                await anyio.sleep(0.01)

            async def note(number):
                properties = {"content": f"{mode} {number}", "batch": "together"}
                await agent.create_entity(type="Note", properties=properties)

            async with anyio.create_task_group() as calls:
                for number in range(10):
                    calls.start_soon(note, number)

    async with anyio.create_task_group() as clients:
        for mode in PROTOCOLS:
            clients.start_soon(write, mode)
    notes = ok(server.client("ann").post("/entities/query", json={"batch": "together"}))
    assert len(notes) == len({note["properties"]["content"] for note in notes}) == 20


async def test_a_long_list_comes_in_pages_that_say_how_to_go_on(server):
    notes = [{"type": "Note", "properties": {"content": f"{n}", "lot": 1}} for n in range(1050)]
    ok(server.client("bot").post("/entities/bulk", json=notes))
    async with connect(server, speaker="bot") as agent:
        for tool, arguments in (
            (agent.list_entities, {"type": "Note", "limit": 5000}),
            (agent.sparql_query, {"query": "SELECT ?note { ?note a mem:Note }"}),
        ):
            first = await tool(**arguments)
            assert (len(first["items"]), first["truncated"]) == (100, True)
            assert "DOXA_MAX_TOOL_ITEMS=100" in first["note"]
            assert "offset=100" in first["note"]

        seen, page = [], {"next_offset": 0}
        while "next_offset" in page:
            page = await agent.list_entities(where={"lot": 1}, offset=page["next_offset"])
            seen += [int(note["properties"]["content"]) for note in page["items"]]
        assert sorted(seen) == list(range(1050))


async def test_a_result_of_any_shape_stays_within_its_size(server):
    async with connect(server, speaker="bot") as agent:
        for id, size in ("a", 30_000), ("b", 30_000), ("c", 300_000):
            properties = {"content": "x" * size, "lot": 2}
            await agent.create_entity(type="Note", id=id, properties=properties)
        pages = [await agent.list_entities(where={"lot": 2}, offset=n) for n in range(3)]
        assert [[note["id"] for note in page["items"]] for page in pages] == [["c"], ["b"], ["a"]]
        assert [page.get("next_offset") for page in pages] == [1, 2, None]
        assert ["warning" in page for page in pages] == [True, False, False]

        links = " ".join(f"<urn:x:{n}> <urn:x:next> <urn:x:{n + 1}> ." for n in range(130))
        chain = f"<urn:x:0> a <urn:x:C> . {links}"
        onward = "<urn:x:C> owl:onProperty <urn:x:next> ; owl:allValuesFrom <urn:x:C>"
        update = {"update": f"INSERT DATA {{ {chain} {onward} }}"}
        ok(server.client("root").post("/sparql", data=update))
        deep = await agent.explain(s="<urn:x:130>", p="rdf:type", o="<urn:x:C>")
        assert deep["holds"]
        for result in await agent.get_entity(id="c"), deep, pages[0]:
            assert len(json.dumps(result, separators=(",", ":"), ensure_ascii=False)) <= 50_000
            assert "DOXA_MAX_TOOL_CHARACTERS=50000" in result["warning"]


async def test_an_update_warns_as_it_does_over_http(server):
    update = "INSERT DATA {{ <urn:x:{}> a owl:ReflexiveProperty }}"
    over_http = server.client("bot").post("/sparql", data={"update": update.format("p")}).json()
    async with connect(server, speaker="bot") as agent:
        warnings = (await agent.sparql_update(update=update.format("q")))["warnings"]
    assert warnings == [warning.replace("x:p", "x:q") for warning in over_http["warnings"]]
