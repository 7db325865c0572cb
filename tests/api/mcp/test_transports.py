import subprocess
import sys

import pytest
from mcp import MCPError

from tests.agents import connect
from tests.features.glossary.support import ok
from tests.servers import Server

pytestmark = pytest.mark.anyio

OPENING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}
ACCEPT = {"Accept": "application/json, text/event-stream"}


def test_nothing_imports_the_sdk_before_a_client_needs_it():
    modules = "doxa.api.cli, doxa.api.http.app, doxa.features.graphs.query_pages"
    check = f"import sys, {modules}; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_a_session_is_closed_to_other_callers(server):
    opened = server.client("bot").post("/mcp", json=OPENING, headers=ACCEPT)
    session = ACCEPT | {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    for speaker, status in ("ann", 404), ("bot", 200):
        assert server.client(speaker).post("/mcp", json=ping, headers=session).status_code == status


async def test_a_guarded_server_wants_a_token_and_stops_under_a_connected_client(tmp_path):
    with Server(tmp_path, api_token="gateway", shutdown_timeout=600) as server:
        root = server.client("root", "gateway")
        admin = {"name": "Root", "speaker_id": "root", "role_enum": "admin"}
        ok(root.post("/entities", json={"type": "Person", "properties": admin}))
        assert server.client("root").post("/mcp", json=OPENING, headers=ACCEPT).status_code == 401
        async with connect(server, "stdio", speaker="root", api_token="gateway") as agent:
            assert (await agent.get_entity(id="root"))["properties"]["name"] == "Root"
        async with connect(server, "stdio", token="", api_token="gateway") as agent:
            assert (await agent.refused("get_schema"))["code"] == "unauthenticated"
            with pytest.raises(MCPError, match="needs a valid token"):
                await agent.tools()

        async with connect(server, token=ok(root.post("/runs"))["token"]) as agent:
            assert list(await agent.tools()) == ["define_term", "query_metric", "confirm_send"]
        token = ok(root.post("/admin/tokens", json={"speaker": "root"}))["token"]
        async with connect(server, mode="legacy", token=token) as agent:
            assert (await agent.get_entity(id="root"))["properties"]["name"] == "Root"
            server.stop()
        assert "Traceback" not in server.output
