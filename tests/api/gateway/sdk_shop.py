"""The same shop on the SDK, over HTTP, in a thread. It wants a key, and can lack a protocol."""

import json
import socket
import threading
from contextlib import contextmanager
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CreateMessageResult, ListRootsResult
from pydantic import BaseModel
from starlette.responses import Response


class Order(BaseModel):
    id: str
    total: float


class Card(BaseModel):
    card: str


def shop(journal):
    server = MCPServer("shop", instructions="Be kind.", log_level="ERROR")

    def which_card(then: str = ""):
        return Elicit("Which card?", Card) if then == "ask" else Card(card="")

    def which_roots():
        return ListRoots()

    def which_word():
        return Sample([], max_tokens=9)

    @server.tool()
    def get_order(order_id: str) -> list[Order]:
        return [Order(id=order_id, total=250.1)]

    @server.tool()
    async def refund(
        order_id: str, amount: float, paid: Annotated[Card, Resolve(which_card)], then: str = ""
    ) -> str:
        with journal.open("a") as file:
            print(json.dumps({"order_id": order_id, "amount": amount}), file=file)
        if then == "error":
            raise ToolError("The card has expired.")
        if then == "hang":
            await anyio.sleep_forever()
        return f"Paid to {paid.card}." if paid.card else "Paid."

    @server.tool()
    async def announce(context: Context) -> str:
        await context.report_progress(1, 2)
        await context.notify_tools_changed()
        await context.notify_resource_updated("shop://hours")
        await anyio.sleep(0.1)
        return "Paid."

    @server.tool()
    def surroundings(
        roots: Annotated[ListRootsResult, Resolve(which_roots)],
        word: Annotated[CreateMessageResult, Resolve(which_word)],
    ) -> str:
        return f"{roots.roots[0].uri} {word.content.text}"

    server.resource("shop://hours", name="hours")(lambda: "9 to 5")
    server.prompt("greet")(lambda: "Hello")
    return server


class Front:
    """`/new` and `/old` each speak one protocol."""

    def __init__(self, app):
        self.app, self.key = app, b"Bearer s3cret"
        self.sessions, self.forgotten = set(), set()

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            is_new = headers.get(b"mcp-protocol-version") == b"2026-07-28"
            self.sessions.add(session := headers.get(b"mcp-session-id"))
            if headers.get(b"authorization") != self.key:
                app = Response(status_code=401)
            elif is_new != (scope["path"] == "/new"):
                app = Response(status_code=400)
            elif session and session in self.forgotten:
                app = Response(status_code=404)
            scope = scope | {"path": "/mcp"}
        await app(scope, receive, send)


@contextmanager
def serving(journal):
    front = Front(shop(journal).streamable_http_app())
    config = uvicorn.Config(front, log_level="critical", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        front.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield front
        finally:
            server.should_exit = True
            thread.join()
