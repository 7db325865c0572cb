"""An airline's MCP server behind `doxa guard`, with a script in place of a model.

    python examples/airline/run.py

Doxa starts with the airline's policy and none of its data. It learns what the agent looks up.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

import doxa

DOXA = [sys.executable, "-m", "doxa"]
AIRLINE = [sys.executable, str(Path(__file__).with_name("server.py"))]
NOW = "2024-05-15T15:00:00Z"
CLERK = """INSERT DATA {
    e:clerk a mem:Person ; mem:name "Clerk" ; mem:speaker_id "clerk" ; mem:type_enum "Agent" }"""
STORED = """SELECT ?id ?bags ?paid {
    ?trip a air:Reservation ; air:reservation_id ?id ;
        air:total_baggages ?bags ; air:nonfree_baggages ?paid }"""

THIRD_BAG = {"reservation_id": "QK7T2M", "total_baggages": 3, "payment_id": "credit_card_1001"}
SCRIPT = [
    ("update_reservation_baggages", THIRD_BAG | {"nonfree_baggages": 0}),
    ("get_reservation_details", {"reservation_id": "QK7T2M"}),
    ("get_user_details", {"user_id": "ines_okafor_2041"}),
    ("update_reservation_baggages", THIRD_BAG | {"nonfree_baggages": 0}),
    ("update_reservation_baggages", THIRD_BAG | {"nonfree_baggages": 1}),
]


async def converse(url: str, token: str) -> None:
    gateway = StdioServerParameters(
        command=DOXA[0],
        args=[*DOXA[1:], "guard", "--", *AIRLINE],
        env=os.environ | {"DOXA_URL": url, "DOXA_TOKEN": token},
    )
    async with Client(gateway) as agent, doxa.AsyncClient(url, token=token) as store:
        for tool, arguments in SCRIPT:
            print(f"\n{tool}({', '.join(f'{k}={v!r}' for k, v in arguments.items())})")
            result = await agent.call_tool(tool, arguments)
            if result.is_error:
                print("  Refused:", textwrap.indent(result.content[0].text, "    "), sep="\n")
                continue
            print("  Ran.")
            for row in await store.rows(STORED):
                print("  Doxa knows {id}: {bags} bags, {paid} paid for.".format(**row))


def prepare(data: str) -> str:
    """Make a store with the policy and one agent. Gives the gateway's token."""
    with doxa.KnowledgeBase(data) as kb:
        kb.install("airline")
        kb.update(CLERK)
    create = ["token", "create", "--data", data, "--speaker", "clerk", "--allow", "read,call"]
    return subprocess.check_output([*DOXA, *create], text=True).strip()


@contextmanager
def serving(data: str) -> Iterator[str]:
    command = [*DOXA, "serve", "--data", data, "--port", "0"]
    environment = os.environ | {"DOXA_CLOCK": NOW}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            for line in server.stderr:
                if started := re.search(r"http://\S+", line):
                    threading.Thread(target=server.stderr.read, daemon=True).start()
                    yield started[0]
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            server.terminate()


def main() -> None:
    # Your own settings may name a server or a log, which this must leave alone.
    for name in [name for name in os.environ if name.startswith(("DOXA_", "ONTOLOGY_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as data:
        token = prepare(data)
        with serving(data) as url:
            asyncio.run(converse(url, token))


if __name__ == "__main__":
    main()
