"""What holding and settling a refund costs, beside committing one, and beside Cedar.

python -m benchmarks.calls
"""

import json
import random
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cedarpy

from benchmarks.harness import (
    Client,
    Figure,
    interleaved,
    main,
    medians,
    percentile,
    scratch,
    tidied,
)
from benchmarks.refunds import HEADING, action, requests, store_of
from doxa import KnowledgeBase
from tests.servers import Server

SIZE = 100_000
POLICY = """permit (principal, action == Action::"refund", resource)
when { resource.status == "Delivered" && context.cents > 0 && context.cents <= 30000 }
when { resource.refunded + context.cents <= resource.total }
when { context.refunded_today + context.cents <= 50000 };"""
"""Cedar has no sums, so its caller keeps both totals and passes them in."""


def with_accounts(folder: Path, count: int) -> Path:
    data, file = store_of(SIZE, folder), folder / "accounts.ttl"
    accounts = (f"shop:account{n} a shop:Account ; shop:balance 10.0 .\n" for n in range(count))
    file.write_text(HEADING + "".join(accounts))
    with KnowledgeBase(data) as kb:
        kb.load(file)
    return tidied(data)


class Caller:
    def __init__(self, url: str) -> None:
        self.commit = requests(url, SIZE)["Committing a refund"]
        self._client, self._chance = Client(url, "root"), random.Random(2)

    def hold(self, tool: str, arguments: dict[str, Any]) -> str:
        return self._client.json("POST", "/calls", {"tool": tool, "arguments": arguments})["call"]

    def hold_refund(self) -> str:
        refund = action(SIZE, self._chance)
        return self.hold("refund", {"forOrder": refund["forOrder"], "amount": refund["amount"]})

    def hold_and_settle(self) -> None:
        call = self._client.json("POST", f"/calls/{self.hold_refund()}/done")
        if call["status"] != "done":
            raise RuntimeError(call["error"])


def cedar() -> Callable[[], None]:
    order = {"status": "Delivered", "total": 10050, "refunded": 100}
    entities = [{"uid": {"type": "Order", "id": "1"}, "attrs": order, "parents": []}]
    parsed = (
        cedarpy.PolicySet.from_str(POLICY),
        cedarpy.Entities.from_json_str(json.dumps(entities)),
    )
    request = {"principal": 'Agent::"a"', "action": 'Action::"refund"', "resource": 'Order::"1"'}

    def allows(cents: int) -> bool:
        context = {"cents": cents, "refunded_today": 500}
        return cedarpy.is_authorized(request | {"context": context}, *parsed).allowed

    if (allows(25), allows(10_000)) != (True, False):
        raise RuntimeError("Cedar's policy does not state the rule.")
    return lambda: allows(25)


def measured(held: int, related: int, rounds: int) -> Iterator[Figure]:
    with scratch() as folder, ExitStack() as servers:
        data = with_accounts(folder, held)
        idle, busy = (
            Caller(servers.enter_context(Server(store, request_log="off")).url)
            for store in (shutil.copytree(data, folder / "copy"), data)
        )
        for n in range(held):
            busy.hold("metered_call", {"account": f"shop:account{n}", "cost": 1})
        beside = f"with {held:,} unrelated calls held"
        calls = {
            "One POST /actions of a refund": idle.commit,
            "Holding and settling a refund": idle.hold_and_settle,
            f"Holding and settling a refund {beside}": busy.hold_and_settle,
            "Cedar on the refund rule, in this process": cedar(),
        }
        samples = interleaved(calls, rounds)
        for _ in range(related):
            idle.hold_refund()
        [contended] = medians({"": idle.hold_and_settle}, max(rounds // 10, 1)).values()
    for name, times in samples.items():
        yield Figure(name, statistics.median(times), "ms")
        yield Figure(f"{name}, 99th percentile", percentile(times, 99), "ms")
    one, alone, crowded, _ = map(statistics.median, samples.values())
    yield Figure("Holding and settling against one POST /actions", alone / one, "x", at_most=3)
    yield Figure(f"The same, {beside}", crowded / one, "x", at_most=3)
    yield Figure(f"Holding and settling {beside} against none", crowded / alone, "x")
    yield Figure(f"Holding and settling a refund with {related} others held", contended, "ms")


def run(quick: bool) -> list[Figure]:
    return list(measured(20, 4, 10) if quick else measured(1000, 10, 300))


if __name__ == "__main__":
    main(run)
