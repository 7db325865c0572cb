"""What holds whichever protocol the client speaks, and whichever the guarded server does."""

from contextlib import AsyncExitStack

import anyio
import pytest
from mcp import MCPError, types

from tests.agents import CANCEL, DECLINE, YES, Person, accepting
from tests.api.gateway.support import PLAIN_SHOP, guarded, said, until
from tests.servers import select

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module", params=["auto-stdio", "legacy-stdio", "auto-http", "legacy-http"])
async def gateway(request, server, journal, web_shop):
    """The server on stdio has only the old protocol, and that on HTTP only the new."""
    mode, transport = request.param.split("-")
    web = "--upstream", f"{web_shop.url}/new", "--header", "Authorization: Bearer ${SHOP_KEY}"
    shop = PLAIN_SHOP if transport == "stdio" else web
    options = {"mode": mode, "person": Person(), "SHOP_KEY": "s3cret"}
    async with guarded(server, journal, *shop, **options) as gateway:
        yield gateway


async def test_a_lookup_feeds_the_store_and_lets_a_call_through(gateway):
    order = f"order-{id(gateway)}-{len(gateway.calls())}"
    refusal = said(await gateway.refund(order), is_error=True)
    assert "Look the order up first" in refusal
    assert refusal == gateway.last_call["summary"]
    assert gateway.paid(order) == []

    await gateway.client.call_tool("get_order", {"order_id": order})
    assert said(await gateway.refund(order, 0.1 + 0.2)) == "Paid."
    assert gateway.last_call["status"] == "done"
    assert gateway.paid(order) == [0.30000000000000004]
    pattern = f"?o till:id '{order}' ; till:total ?t . [] till:order_id ?o ; till:amount ?a"
    [row] = select(gateway.server.client("root"), f"SELECT * {{ {pattern} }}")
    assert (row["t"], row["a"]) == ("250.1", "0.30000000000000004")


async def test_a_tools_error_fails_the_call(gateway):
    assert "expired" in said(await gateway.refund(await gateway.order(), then="error"), True)
    assert gateway.last_call["status"] == "failed"
    assert "expired" in gateway.last_call["error"]


async def test_an_approval_and_the_tools_own_question_make_one_call_and_one_run(gateway):
    order, before = await gateway.order(), len(gateway.calls())
    gateway.person.answers = [YES, accepting(card="visa")]
    assert said(await gateway.refund(order, 150, "ask")) == "Paid to visa."
    approval, card = gateway.person.asked[-2:]
    assert "above 100" in approval.message and '"amount": 150' in approval.message
    assert card.message == "Which card?"
    assert gateway.paid(order) == [150]
    assert (len(gateway.calls()) - before, gateway.last_call["status"]) == (1, "done")


@pytest.mark.parametrize(
    ("answer", "status", "told"),
    [
        (accepting(confirm=False, reason="Offer a voucher."), "declined", "Offer a voucher."),
        (DECLINE, "declined", "declined"),
        (CANCEL, "withdrawn", "closed the question"),
    ],
)
async def test_without_a_yes_the_tool_does_not_run(gateway, answer, status, told):
    order, gateway.person.answers = await gateway.order(), [answer]
    assert told in said(await gateway.refund(order, 150), is_error=True)
    assert (gateway.last_call["status"], gateway.paid(order)) == (status, [])


async def test_a_cancelled_call_stays_held(gateway):
    order = await gateway.order()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(gateway.refund, order, 5, "hang")
        await until(lambda: gateway.paid(order))
        tasks.cancel_scope.cancel()
    cancelled = gateway.last_call["call"]
    await gateway.order()
    assert cancelled in [call["call"] for call in gateway.calls(status="held")]
    assert gateway.paid(order) == [5]


async def test_instructions_resources_and_prompts_pass(gateway):
    client = gateway.client
    assert (client.server_info.name, client.instructions) == ("shop", "Be kind.")
    assert [r.uri for r in (await client.list_resources()).resources] == ["shop://hours"]
    assert (await client.read_resource("shop://hours")).contents[0].text == "9 to 5"
    assert (await client.get_prompt("greet")).messages[0].content.text == "Hello"
    with pytest.raises(MCPError, match="not found"):
        await client.complete(types.PromptReference(name="greet"), {"name": "a", "value": ""})


async def test_the_server_reaches_the_clients_roots_and_model(gateway):
    result = await gateway.client.call_tool("surroundings", {"then": "consult"})
    assert said(result) == "file:///shop Hello"


@pytest.mark.filterwarnings("ignore:resources/subscribe")
async def test_progress_and_changes_pass(gateway):
    client, steps = gateway.client, []

    async def note(progress, total, message):
        steps.append((progress, total))

    async with AsyncExitStack() as stack:
        if client.mode == "legacy":
            await client.subscribe_resource("shop://hours")
        else:
            wanted = {"tools_list_changed": True, "resource_subscriptions": ["shop://hours"]}
            await stack.enter_async_context(client.listen(**wanted))
        await client.call_tool("announce", {}, progress_callback=note)
        both = {"notifications/tools/list_changed", "notifications/resources/updated"}
        await until(lambda: both <= {notice.method for notice in gateway.notices})
    assert steps == [(1, 2)]


async def test_an_answer_is_good_once_and_only_for_its_own_arguments(gateway):
    if gateway.client.mode == "legacy":
        pytest.skip("The old protocol never sends a request again.")
    order, session = await gateway.order(), gateway.client.session

    async def send(amount, **more):
        arguments = {"order_id": order, "amount": amount}
        return await session.call_tool("refund", arguments, allow_input_required=True, **more)

    asked = await send(150)
    answers = dict.fromkeys(asked.input_requests, YES)
    again = {"input_responses": answers, "request_state": asked.request_state}
    with pytest.raises(MCPError, match="another request"):
        await send(200, **again)
    assert isinstance(await send(200, input_responses=answers), types.InputRequiredResult)
    assert said(await send(150, **again)) == "Paid."
    with pytest.raises(MCPError, match="used already"):
        await send(150, **again)
    assert gateway.paid(order) == [150]
