"""An agent that explores a pipeline which Doxa cannot see, and prints its beliefs as they grow.

    python examples/explore.py                              # on a server of its own
    python examples/explore.py --url http://127.0.0.1:8100  # on yours, with the discovery pack

The agent remembers nothing itself. It asks Doxa what it believes, and Doxa refuses any step whose
precondition does not hold.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import httpx2

World = dict[str, dict[str, list[str]]]

PIPELINE: World = {
    "dev:commit": {"notifies": ["dev:lint", "dev:unit-tests"]},
    "dev:lint": {"notifies": ["dev:merge-gate"]},
    "dev:unit-tests": {"notifies": ["dev:integration-tests"]},
    "dev:integration-tests": {"notifies": ["dev:merge-gate"]},
    "dev:merge-gate": {
        "notifies": ["dev:deploy"],
        "requires": ["dev:lint", "dev:integration-tests"],
    },
    "dev:deploy": {},
}
LISTS = ("known", "visited", "cleared", "blocked")


class Explorer:
    """`on_step` is told of each action, its node and its verdict."""

    def __init__(
        self, client: httpx2.Client, world: World, on_step: Callable[[str, str, Any], None]
    ) -> None:
        self._client = client
        self._world = world
        self._on_step = on_step

    def explore(self, node: str) -> None:
        """Depth first from the current node. A blocked one is tried again by the next way in."""
        found = self._world[node]
        self.act("Sense", node, result={"@type": "dev:SensedFact", **found})
        if self.act("Record", node):
            for neighbour in found.get("notifies", []):
                if not self._is_cleared(neighbour) and self.act("Walk", neighbour):
                    self.explore(neighbour)
                    self.act("Backtrack")

    def act(self, action: str, node: str = "", **fields: Any) -> bool:
        """Whether Doxa accepted it."""
        proposal = {"@type": f"dev:{action}", **({"object": node} if node else {}), **fields}
        verdict = checked(self._client.post("/actions", json=proposal), 422).json()
        self._on_step(action, node, verdict)
        return bool(verdict["committed"])

    def _is_cleared(self, node: str) -> bool:
        question = {"query": f"ASK {{ ?state dev:cleared {node} }}"}
        return bool(checked(self._client.get("/sparql", params=question)).json()["boolean"])


def checked(response: httpx2.Response, *also_expected: int) -> httpx2.Response:
    if not response.is_success and response.status_code not in also_expected:
        sys.exit(f"{response.request.method} {response.url.path}: {response.text}")
    return response


def run(client: httpx2.Client, speaker: str) -> None:
    if client.get("/beliefs").status_code == 403:  # The speaker is not registered yet.
        checked(client.post("/entities", json={"type": "Person", "properties": {"name": speaker}}))
    shown = checked(client.delete("/beliefs")).json()
    if "known" not in shown:
        sys.exit("That server lacks the pack. Start it with `--ontology discovery`.")

    def show(action: str, node: str, verdict: Any) -> None:
        refusal = "" if verdict["committed"] else f": refused. {verdict['summary']}"
        print(f"{action} {node}".strip() + refusal)
        beliefs = checked(client.get("/beliefs")).json()
        for name in LISTS:
            if beliefs[name] != shown[name]:
                print(f"    {name:8}{', '.join(beliefs[name]) or '(none)'}")
        shown.update(beliefs)

    explorer = Explorer(client, PIPELINE, show)
    explorer.explore("dev:commit")
    summary = ", ".join(f"{len(shown[name])} {name}" for name in LISTS)
    explorer.act("Report", description=summary)
    print(f"    {summary}")


@contextmanager
def own_server() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as data:
        options = ["--data", data, "--port", "0", "--ontology", "discovery"]
        command = [sys.executable, "-m", "doxa", "serve", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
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
    parser = argparse.ArgumentParser(description="Explore a hidden pipeline through Doxa.")
    parser.add_argument("--url", help="a running server; DOXA_API_TOKEN is sent if it is set")
    parser.add_argument("--speaker", default="explorer", help="whose beliefs to start afresh")
    options = parser.parse_args()
    headers = {"X-Speaker-Id": options.speaker}
    if token := os.environ.get("DOXA_API_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    with (
        nullcontext(options.url) if options.url else own_server() as url,
        httpx2.Client(base_url=url, headers=headers, timeout=60) as client,
    ):
        try:
            run(client, options.speaker)
        except httpx2.TransportError as error:
            sys.exit(f"Cannot reach {url}: {error}")


if __name__ == "__main__":
    main()
