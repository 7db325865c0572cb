"""A feature is one folder, and one line in the registry."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from doxa import KnowledgeBase
from tests.agents import connect
from tests.features.entities.support import ok
from tests.features.glossary.support import PEOPLE, start_run
from tests.servers import Server

WITH_TALLY = """
from doxa import features
features.FEATURES += ("tally",)

from doxa.api.cli import main
main()
"""
CATS = """INSERT DATA {
    <urn:x:Kitten> rdfs:subClassOf <urn:x:Cat> .
    <urn:x:tom> a <urn:x:Cat> .
    <urn:x:tib> a <urn:x:Kitten> .
}"""
ALL_BUT_ROUTES_AND_TOOLS = """
import sys
from importlib import import_module
from pkgutil import iter_modules

import doxa.api.cli
from doxa.features import FEATURES

for feature in FEATURES:
    for module in iter_modules(import_module(feature).__path__):
        if module.name not in ("routes", "tools"):
            import_module(f"{feature}.{module.name}")
print(*sys.modules)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    with KnowledgeBase(folder) as kb:
        kb.update(PEOPLE)
        kb.update(CATS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        server = Server(folder, command=[sys.executable, "-c", WITH_TALLY])
    with server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_its_route_answers_and_refuses_like_any_other(server):
    client = server.client("bot")
    assert ok(client.get("/tally", params={"kind": "urn:x:Cat"})) == {"members": 2}
    assert ok(client.get("/tally", params={"kind": "urn:x:Cat", "at": 1})) == {"members": 0}
    assert client.get("/tally").json()["code"] == "invalid-request"


def test_its_result_is_described_from_its_type(server):
    document = ok(server.client().get("/openapi.json"))
    assert document["paths"]["/tally"]["get"]["operationId"] == "get_tally"
    members = document["components"]["schemas"]["Tally"]["properties"]["members"]
    assert (members["type"], members["description"]) == ("integer", "Inferred ones included.")


@pytest.mark.anyio
async def test_its_tool_is_for_every_caller_but_a_run(server):
    async with connect(server, speaker="bot") as agent:
        assert "tally" in await agent.tools()
        assert await agent.tally(kind="urn:x:Cat") == {"members": 2}
    async with connect(server, token=start_run(server)["token"]) as run:
        assert (await run.refused("tally", kind="urn:x:Cat"))["code"] == "unknown-tool"


def test_neither_jobs_nor_the_command_import_a_web_framework():
    output = subprocess.check_output([sys.executable, "-c", ALL_BUT_ROUTES_AND_TOOLS], text=True)
    loaded = set(output.split())
    assert "doxa.features.graphs.query_pages" in loaded
    assert not loaded & {"fastapi", "mcp", "pydantic", "starlette"}
