"""A request is sent again only where that is safe, and only a few times."""

import io
import json
from decimal import Decimal

import pytest

from doxa import Client, DoxaError
from doxa.api.python.connections import BlockingConnection, Connection
from doxa.errors import BadInput, Conflict, TooManyRequests, Unavailable
from tests.api.python.support import TOKEN, awaited


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that a client would have slept."""
    noted = []

    async def note(_, seconds):
        noted.append(seconds)

    monkeypatch.setattr(Connection, "sleep", note)
    monkeypatch.setattr(BlockingConnection, "sleep", note)
    return noted


@pytest.fixture(params=[Client, awaited])
def kb(request, proxy):
    with request.param(proxy.url, token=TOKEN, speaker="bot") as client:
        yield client


def refusal(status, code, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, headers, json.dumps({"code": code, "detail": "Not now."}).encode()


def test_a_write_whose_answer_is_lost_happens_once(kb, proxy, boss, account):
    proxy.faults += ["drop", "cut"]
    assert kb.propose({"@type": "Pay", "account": account, "amount": Decimal("10.01")})["committed"]
    assert len(proxy.seen) == 3 and len(set(proxy.seen)) == 1
    proxy.faults += ["drop"]
    kb.update(
        "DELETE { ?a till:balance ?b } INSERT { ?a till:balance ?less } "
        f'WHERE {{ ?a till:id "{account}" ; till:balance ?b BIND (?b - 1 AS ?less) }}'
    )
    assert boss.record("Purse", account)["balance"] == Decimal("88.99")


def test_an_upload_is_sent_again_whole(proxy, account, tmp_path):
    (file := tmp_path / "data.ttl").write_text(f"[] <urn:for> '{account}' .")
    with Client(proxy.url, token=TOKEN, speaker="bot") as kb:
        proxy.faults += ["drop", None, "drop"]
        assert kb.load(file)["added"] == 1
        assert kb.import_records({"Purse": [{"id": f"{account}2"}]})["added"] == 1
        assert len(kb.query(f"SELECT * {{ ?node <urn:for> '{account}' }}")) == 1


def test_an_export_that_breaks_off_is_written_once(kb, proxy, account):
    kb.export(whole := io.BytesIO())
    proxy.faults += ["cut"]
    kb.export(again := io.BytesIO())
    assert sorted(again.getvalue().splitlines()) == sorted(whole.getvalue().splitlines()) != []


def test_a_repeated_wait_for_changes_starts_where_the_first_did(kb, proxy, boss):
    proxy.faults += [None, "drop"]
    kb.changes(wait=0.01)
    _, first, second = proxy.seen
    assert first == second and f"after={boss.commit}&" in first[1]


def test_a_run_is_never_started_twice(kb, proxy):
    proxy.faults += ["drop"]
    with pytest.raises(Unavailable) as raised:
        kb.start_run()
    assert (raised.value.code, len(proxy.seen)) == ("unreachable", 1)


def test_retry_after_is_honoured(kb, proxy, pauses):
    proxy.faults += [refusal(429, "too-many-requests", retry_after="7"), (502, {}, b"<html>")]
    assert kb.query("ASK {}")
    assert pauses[0] == 7 and 0 < pauses[1] <= 0.5


@pytest.mark.parametrize(
    ("fault", "kind", "requests"),
    [
        ("drop", Unavailable, 4),
        (refusal(503, "busy"), Unavailable, 4),
        (refusal(503, "timeout"), Unavailable, 1),
        (refusal(429, "too-many-requests", retry_after="3600"), TooManyRequests, 1),
        (refusal(503, "busy", retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), Unavailable, 1),
        (refusal(500, "internal-error"), DoxaError, 1),
        ((200, {}, b"<html>"), DoxaError, 1),
    ],
)
def test_retries_end(kb, proxy, fault, kind, requests):
    proxy.faults += [fault] * 10
    with pytest.raises(DoxaError) as raised:
        kb.verdicts()
    assert (type(raised.value), len(proxy.seen)) == (kind, requests)


@pytest.mark.parametrize(("code", "requests"), [("call-conflict", 4), ("run-halted", 1)])
def test_only_a_conflict_of_calls_is_tried_again(kb, proxy, code, requests):
    proxy.faults += [refusal(409, code)] * 10
    with pytest.raises(Conflict):
        kb.call("pay", {})
    assert len(proxy.seen) == requests


def test_an_answer_that_never_comes_is_an_error(proxy):
    proxy.faults += ["hang"]
    with Client(proxy.url, token=TOKEN, timeout=0.2, retries=0) as kb, pytest.raises(Unavailable):
        kb.verdicts()


@pytest.mark.parametrize("question", ["é" * 30_000, "cut \ud83d"], ids=["long", "half"])
def test_a_question_that_fits_in_no_url_is_refused_unsent(kb, proxy, question):
    with pytest.raises(BadInput, match="does not fit in a URL"):
        kb.recall(question)
    assert not proxy.seen
