"""How one speaker's reads and refunds fare while another sends the slowest that the limits allow.

python -m benchmarks.fairness

Each kind of slow request gets a server of its own, with the default limits. The honest speaker
sends one request after another, so a long wait counts once, and the longest is given too.
"""

import http.client
import json
import random
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.harness import Client, Figure, main, milliseconds, percentile, scratch
from benchmarks.refunds import action, store_of
from doxa import KnowledgeBase
from tests.outside_data import ROOT
from tests.servers import Server

SIZE = 10_000
CONNECTIONS = 24
ENDLESS = "?a shop:total ?x . ?b shop:total ?y . ?c shop:total ?z FILTER (?x + ?y + ?z < 0)"
OVERTAKEN = "?a shop:amount ?x . ?b shop:total ?y FILTER (?x + ?y < 0)"
"""Each refund changes what it reads, so the writer has to evaluate it in the end."""

Request = tuple[str, str, str]
"""A path, a body and its media type."""


def update(where: str) -> Request:
    return "/sparql", f"INSERT {{ ?a shop:odd true }} WHERE {{ {where} }}", "sparql-update"


def spin(path: str, numbers: int) -> Request:
    return path, json.dumps({"@type": "Spin", "number": list(range(numbers))}), "json"


WIDE = json.dumps({"@type": "Refund", "forOrder": "shop:order0", "amount": list(range(140_000))})
SLOW: dict[str, list[Request]] = {
    "queries": [("/sparql", f"ASK {{ {ENDLESS} }}", "sparql-query")],
    "updates": [update(ENDLESS)],
    "updates that read refunds": [update(OVERTAKEN)],
    "actions of 1 MB": [("/actions/validate", WIDE, "json"), ("/actions", WIDE, "json")],
    "actions with a slow rule": [spin("/actions/validate", 200), spin("/actions", 200)],
}


def pester(url: str, request: Request) -> None:
    """Until the server stops. A refusal is no reason to wait."""
    client, (path, body, media_type) = Client(url, "pest"), request
    headers = {"Content-Type": f"application/{media_type}"}
    with suppress(OSError, http.client.HTTPException):
        while True:
            client.request("POST", path, body, headers, expect=(200, 422, 429, 500, 503))


def sample(calls: dict[str, Callable[[], Any]], seconds: float) -> dict[str, list[float]]:
    samples, end = defaultdict[str, list[float]](list), time.monotonic() + seconds
    while time.monotonic() < end or len(samples["Read"]) < 2:
        for name, call in calls.items():
            samples[name].append(milliseconds(call))
    return samples


def beside(kind: str, data: Path, seconds: float) -> Iterator[Figure]:
    with Server(data, request_log="off", shutdown_timeout=1) as server:
        honest, chance = Client(server.url, "root"), random.Random(1)
        for name, role in ("root", {"role_enum": "admin"}), ("pest", {"type_enum": "Agent"}):
            person = {"type": "Person", "id": name, "properties": {"name": name, **role}}
            honest.json("POST", "/entities", person)
        calls = {
            "Read": lambda: honest.request("GET", "/entities/root"),
            "Refund": lambda: honest.json(
                "POST", "/actions", action(SIZE, chance) | {"amount": 0.01}
            ),
        }
        sample(calls, 1)
        idle = sample(calls, seconds / 3)
        for request in SLOW[kind] * (CONNECTIONS // len(SLOW[kind])):
            threading.Thread(target=pester, args=(server.url, request), daemon=True).start()
        busy = sample(calls, seconds)
    for name in calls:
        before, after = percentile(idle[name], 99), percentile(busy[name], 99)
        yield Figure(f"{name} beside {kind}, p99", after, "ms")
        yield Figure(f"{name} beside {kind}, p99 against idle", after / before, "x", at_most=5)
        yield Figure(f"{name} beside {kind}, longest", max(busy[name]), "ms")


def run(quick: bool) -> list[Figure]:
    figures: list[Figure] = []
    with scratch() as folder:
        with KnowledgeBase(data := store_of(SIZE, folder)) as kb:
            kb.install(ROOT / "tests" / "txn" / "slow")
        for kind in SLOW:
            figures += beside(kind, shutil.copytree(data, folder / kind), 9 if quick else 60)
    return figures


if __name__ == "__main__":
    main(run)
