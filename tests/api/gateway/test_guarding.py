"""What the gateway keeps unchanged, and how a call ends when something goes wrong."""

import json
import os
import signal
import subprocess

import anyio
import psutil
import pytest
from click.testing import CliRunner
from mcp import MCPError, types

from doxa.api.cli import main
from doxa.api.gateway.tools import value_of
from tests.agents import Person, accepting
from tests.api.gateway import plain_shop
from tests.api.gateway.support import PLAIN_SHOP, guarded, said, shop_store, until
from tests.features.glossary.support import ok
from tests.servers import DOXA, Server, environment, select

pytestmark = pytest.mark.anyio

WRAPPER = {"properties": {"result": {}}, "required": ["result"]}
SECRETS = {"DOXA_TOKEN": "", "DOXA_API_TOKEN": "a", "ONTOLOGY_API_TOKEN": "b", "DOXA_LOG_URL": "c"}


@pytest.fixture(scope="module")
async def gateway(server, journal):
    """Its client cannot ask a person."""
    limits = "--timeout", "3", "--approval-timeout", "3"
    async with guarded(server, journal, *limits, *PLAIN_SHOP, SHOP_REGION="eu", **SECRETS) as made:
        yield made


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_the_tools_of_every_page_gain_their_rules_and_keep_all_else(gateway):
    listed = (await gateway.client.list_tools()).tools
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
    for tool, original in zip(tools, plain_shop.TOOLS, strict=True):
        assert tool["description"].startswith(original["description"])
        assert tool | {"description": ""} == original | {"description": ""}
    assert "\n- Look the order up first." in tools[1]["description"]
    assert "no pack names it" in tools[4]["description"]


async def test_a_tool_that_no_pack_names_is_refused(gateway):
    said(await gateway.client.call_tool("wipe", {"order_id": "all", "amount": 0}), is_error=True)
    assert (gateway.last_call["status"], gateway.paid("all")) == ("refused", [])
    assert "Did you mean refund?" in said(await gateway.client.call_tool("refnd"), is_error=True)


async def test_a_structured_result_without_content_is_passed_on_and_stored(gateway):
    result = await gateway.client.call_tool("get_order", {"order_id": "A1"})
    assert (result.content, result.structured_content) == ([], {"id": "A1", "total": 250.1})
    assert result.meta["shop/cache"] == "miss"
    query = "SELECT ?total { ?order till:id 'A1' ; till:total ?total }"
    assert select(gateway.server.client("root"), query) == [{"total": "250.1"}]


async def test_the_command_gets_the_environment_without_doxas_secrets(gateway):
    seen = await gateway.surroundings(meta={"shop/trace": "t1"})
    assert seen["env"]["SHOP_REGION"] == "eu"
    assert seen["env"].keys().isdisjoint(SECRETS)
    assert (seen["capabilities"], seen["shop/trace"]) == ({}, "t1")


async def test_a_protocol_error_from_before_the_tool_fails_the_call(gateway):
    with pytest.raises(MCPError, match="No such card"):
        await gateway.refund(await gateway.order(), then="invalid")
    assert gateway.last_call["status"] == "failed"


@pytest.mark.parametrize(
    ("then", "cause"), [("exit", "exited"), ("hang", "--timeout"), ("crash", "The bank is down")]
)
async def test_a_call_in_doubt_stays_held_and_is_not_sent_again(gateway, then, cause):
    order = await gateway.order()
    told, call = said(await gateway.refund(order, then=then), is_error=True), gateway.last_call
    assert cause in told and call["call"] in told
    assert call["status"] == "held"
    await gateway.order()
    assert gateway.paid(order) == [5]


async def test_a_lookup_in_doubt_is_failed(gateway):
    assert "exited" in said(await gateway.client.call_tool("get_order", {"then": "exit"}), True)
    assert gateway.last_call["status"] == "failed"


async def test_an_approval_that_no_admin_gives_is_withdrawn(gateway):
    order, steps = await gateway.order(), []

    async def note(progress, total, message):
        steps.append(message)

    told = said(await gateway.refund(order, 150, progress_callback=note), is_error=True)
    assert "above 100" in told and "--approval-timeout" in told
    assert (gateway.last_call["status"], gateway.paid(order)) == ("withdrawn", [])
    assert gateway.last_call["call"] in steps[0]


async def test_admins_only_and_an_old_http_server_that_forgets(server, journal, web_shop):
    web = "--upstream", f"{web_shop.url}/old", "--header", "Authorization: Bearer s3cret"

    async def waiting_call():
        return await until(lambda: (c := gateway.last_call)["status"] == "waiting" and c["call"])

    async def decide(answer):
        ok(server.client("root").post(f"/approvals/{await waiting_call()}", json=answer))

    async with guarded(server, journal, "--admins-only", *web, person=Person()) as gateway:
        order = await gateway.order()
        web_shop.forgotten |= web_shop.sessions
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(decide, {"approve": True})
            assert said(await gateway.refund(order, 150)) == "Paid."
            tasks.start_soon(decide, {"approve": False, "reason": "Once is enough."})
            assert "Once is enough." in said(await gateway.refund(order, 160), is_error=True)
            tasks.start_soon(gateway.refund, order, 170)
            await waiting_call()
            tasks.cancel_scope.cancel()
        await until(lambda: gateway.last_call["status"] == "withdrawn")

        key, web_shop.key = web_shop.key, b"another"
        try:
            assert "401" in said(await gateway.refund(order), is_error=True)
        finally:
            web_shop.key = key
        assert gateway.last_call["status"] == "failed"
        assert (gateway.paid(order), gateway.person.asked) == ([150], [])


async def test_shadow_goes_ahead_and_without_doxa_nothing_does(tmp_path, journal):
    shop_store(tmp_path)
    with Server(tmp_path, shadow="shop") as server:
        person = Person(lambda: server.process.kill() or accepting(card="visa"))
        async with guarded(server, journal, *PLAIN_SHOP, person=person) as gateway:
            assert said(await gateway.refund("unseen", 150)) == "Paid."
            assert (gateway.last_call["shadow"], gateway.last_call["conforms"]) == (True, False)

            assert said(await gateway.refund("unsettled", then="ask")) == "Paid to visa."
            assert "did not run" in said(await gateway.refund("unchecked"), is_error=True)
            assert gateway.paid("unchecked") == []


@pytest.mark.parametrize(("ending", "then"), [(signal.SIGKILL, "hang"), (signal.SIGTERM, "linger")])
async def test_a_gateway_that_ends_in_mid_call_leaves_it_held_and_no_server(gateway, ending, then):
    order = await gateway.order()
    process = subprocess.Popen(
        [*DOXA, "guard", "--url", gateway.server.url, "--speaker", "bot", *PLAIN_SHOP],
        env=environment({}) | {"SHOP_JOURNAL": str(gateway.journal)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def send(method, params):
        line = json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        print(line, file=process.stdin, flush=True)

    def refund(amount):
        arguments = {"order_id": order, "amount": amount, "then": then}
        send("tools/call", {"name": "refund", "arguments": arguments})

    with process:
        client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", {"protocolVersion": "2024-11-05", **client})
        assert json.loads(process.stdout.readline())["result"]["instructions"] == "Be kind."
        refund(float("inf"))
        assert "too large" in process.stdout.readline()
        refund(5)
        await until(lambda: gateway.paid(order))
        [shop] = psutil.Process(process.pid).children()
        os.kill(process.pid, ending)
        process.wait(60)
    await until(lambda: not is_running(shop.pid))
    assert (gateway.last_call["status"], gateway.paid(order)) == ("held", [5])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name one server"),
        (["--upstream", "127.0.0.1", "--", "shop"], "Name one server"),
        (["--header", "A: b", "--", "shop"], "is for --upstream"),
        (["--upstream", "127.0.0.1", "--header", "A: ${NO_SUCH_KEY}"], "NO_SUCH_KEY"),
        (["--upstream", "127.0.0.1", "--header", "s3cret"], "NAME: VALUE"),
    ],
)
def test_wrong_usage_is_named(arguments, cause):
    result = CliRunner().invoke(main, ["guard", *arguments])
    assert (result.exit_code, cause in result.stderr, "s3cret" in result.stderr) == (2, True, False)


def test_a_command_that_cannot_start_is_named(server):
    command = [*DOXA, "guard", "--url", server.url, "--", "no-such-shop"]
    ended = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "no-such-shop" in ended.stderr and "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("title", "structured", "texts", "value"),
    [
        ("get_orderOutput", {"result": [1]}, ["1"], [1]),
        ("Match", {"result": "won"}, [], {"result": "won"}),
        (None, None, ['{"a": 0.10}', '{"a": 2}'], '[{"a": 0.10},{"a": 2}]'),
        (None, None, ["Paid.", "Thanks."], "Paid.\nThanks."),
        (None, None, [], None),
    ],
)
def test_what_doxa_is_given_as_the_result(title, structured, texts, value):
    schema = title and {"type": "object", "title": title, **WRAPPER}
    content = [types.TextContent(text=text) for text in texts]
    result = types.CallToolResult(content=content, structured_content=structured)
    assert value_of(result, types.Tool(name="t", input_schema={}, output_schema=schema)) == value
