"""Real MCP clients, on either transport and either protocol, with a scripted person behind them.

async with connect(server, token=run["token"], person=Person(YES)) as agent:
    assert (await agent.confirm_send(recipient_count=2))["confirmed"]
"""

import json
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.servers import environment

PROTOCOLS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
"""What each of the client's modes should come to speak."""


def accepting(**content):
    return types.ElicitResult(action="accept", content=content)


YES, NO = accepting(confirm=True), accepting(confirm=False)
DECLINE, CANCEL = types.ElicitResult(action="decline"), types.ElicitResult(action="cancel")


class Person:
    """Gives these answers in turn. One that is a function is called for its answer."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, context, question):
        self.asked.append(question)
        answer = self.answers.pop(0)
        return answer() if callable(answer) else answer


class Agent:
    """Each attribute is a tool that must succeed. `refused` calls one that must not."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        return lambda **arguments: self._call(name, arguments, is_error=False)

    async def refused(self, name, /, **arguments):
        return await self._call(name, arguments, is_error=True)

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def _call(self, name, arguments, is_error):
        result = await self.client.call_tool(name, arguments)
        [text] = result.content
        assert result.is_error == is_error, text.text
        assert json.loads(text.text) == result.structured_content
        return result.structured_content


@asynccontextmanager
async def connect(
    server, transport="http", mode="auto", *, token=None, speaker=None, person=None, **settings
):
    async with AsyncExitStack() as stack:
        if transport == "stdio":
            given = {"url": server.url, "token": token, "speaker": speaker} | settings
            target = StdioServerParameters(
                command=sys.executable,
                args=["-m", "doxa", "mcp"],
                env=environment({name: v for name, v in given.items() if v is not None}),
            )
        else:
            given = {"Authorization": token and f"Bearer {token}", "X-Speaker-Id": speaker}
            headers = {name: value for name, value in given.items() if value}
            http = httpx2.AsyncClient(headers=headers, timeout=120)
            await stack.enter_async_context(http)
            target = streamable_http_client(f"{server.url}/mcp", http_client=http)
        client = Client(target, mode=mode, elicitation_callback=person)
        await stack.enter_async_context(client)
        assert client.protocol_version == PROTOCOLS[mode]
        yield Agent(client)
