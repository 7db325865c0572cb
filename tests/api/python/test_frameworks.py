"""The examples, under each framework's own scripted model."""

import subprocess
import sys
from decimal import Decimal

import pytest

from tests.api.python.support import TOKEN
from tests.outside_data import ROOT
from tests.servers import environment


@pytest.mark.parametrize("example", ["with_pydantic_ai", "with_openai_agents"])
def test_the_model_reads_the_refusal_and_only_the_allowed_refund_is_paid(example, server, boss):
    boss.load(ROOT / "ontology/refunds/examples/shop.ttl")
    refunded = (
        "SELECT (SUM(?amount) AS ?sum) { [] shop:forOrder shop:order3 ; shop:amount ?amount }"
    )
    [before] = boss.rows(refunded)
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples" / f"{example}.py"],
        env=environment({"url": server.url, "token": TOKEN, "speaker": "bot"}),
        text=True,
    )
    assert "One refund may be at most 300, and this is 400" in printed
    assert printed.endswith("Paid 19.99.\nMoney that moved: 19.99\n")
    assert boss.rows(refunded) == [{"sum": before["sum"] + Decimal("19.99")}]
