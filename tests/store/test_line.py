"""Whose turn it is."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from doxa import DoxaError
from doxa.settings import Settings
from doxa.store.workers.children import JobControl
from doxa.store.workers.line import Line

PATIENT = JobControl(float("inf"), "write_timeout")
HASTY = JobControl(0, "write_timeout")


def test_parties_take_turns():
    line, served = Line(1, Settings()), []

    def serve(party):
        with line.acquire(party, PATIENT):
            served.append(party)

    with ThreadPoolExecutor(6) as threads, line.acquire("a", PATIENT):
        for before, party in enumerate("aaabbc"):
            threads.submit(serve, party)
            while line.waiting == before:
                time.sleep(0.001)
    assert "".join(served) == "bcabaa"


def test_a_party_that_is_over_its_share_waits_only_while_others_come(monkeypatch):
    line = Line(1, Settings())
    line.charge("slow", 1000)
    monkeypatch.setattr("doxa.store.workers.line._QUIET_SECONDS", 1000)
    for party in "slow", "other":
        with line.acquire(party, HASTY):
            pass
    with pytest.raises(DoxaError), line.acquire("slow", HASTY):
        pass
    monkeypatch.setattr("doxa.store.workers.line._QUIET_SECONDS", 0)
    with line.acquire("slow", HASTY):
        pass
