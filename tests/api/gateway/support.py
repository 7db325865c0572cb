"""The SDK's client on a real `doxa guard`, with a scripted person behind it."""

import json
import sys
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters, types

from doxa import KnowledgeBase
from tests.agents import PROTOCOLS, Person
from tests.features.glossary.support import PEOPLE, ok
from tests.servers import Server, environment

HERE = Path(__file__).parent
PLAIN_SHOP = ["--", sys.executable, str(HERE / "plain_shop.py")]


def shop_store(folder):
    with KnowledgeBase(folder) as kb:
        kb.update(PEOPLE)
        kb.install(HERE / "shop")


@dataclass
class Gateway:
    client: Client
    server: Server
    journal: Path
    person: Person | None
    notices: list

    async def order(self):
        """A new order, which Doxa has learnt of by a lookup."""
        id = uuid.uuid4().hex
        assert not (await self.client.call_tool("get_order", {"order_id": id})).is_error
        return id

    async def refund(self, order, amount=5, then=None, **options):
        arguments = {"order_id": order, "amount": amount} | ({"then": then} if then else {})
        return await self.client.call_tool("refund", arguments, **options)

    async def surroundings(self, **options):
        return json.loads(said(await self.client.call_tool("surroundings", {}, **options)))

    def paid(self, order):
        """The amounts with which the tool itself has run."""
        lines = map(json.loads, self.journal.read_text().splitlines())
        return [line["amount"] for line in lines if line.get("order_id") == order]

    def calls(self, **parameters):
        """The latest first."""
        return ok(self.server.client("root").get("/calls", params={"limit": 1000, **parameters}))

    @property
    def last_call(self):
        return self.calls(limit=1)[0]


def said(result, is_error=False):
    [block] = result.content
    assert result.is_error == is_error, block.text
    return block.text


async def until(condition):
    with anyio.fail_after(60):
        while not (found := condition()):
            await anyio.sleep(0.05)
    return found


async def sample(context, request):
    word = types.TextContent(text="Hello")
    return types.CreateMessageResult(role="assistant", content=word, model="scripted")


async def roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///shop")])


@asynccontextmanager
async def guarded(server, journal, *arguments, mode="auto", person=None, **variables):
    notices = []

    async def note(message):
        notices.append(message)

    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "doxa", "guard", "--url", server.url, "--speaker", "bot", *arguments],
        env=environment({}) | {"SHOP_JOURNAL": str(journal), **variables},
    )
    can = {
        "elicitation_callback": person,
        "sampling_callback": sample,
        "list_roots_callback": roots,
    }
    client = Client(command, mode=mode, message_handler=note, **(can if person else {}))
    async with client:
        assert client.protocol_version == PROTOCOLS[mode]
        yield Gateway(client, server, journal, person, notices)
