"""One caller's slow requests leave room for the others. The slow ones here would take hours."""

import http.client
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from mcp import MCPError

from doxa import KnowledgeBase
from tests.agents import connect
from tests.features.actions.support import committed, order, refund, refused, send, validate
from tests.features.beliefs.support import ok, register
from tests.features.graphs.support import PREFIX, peopled, query, update, upload, values

SLOW = Path(__file__).parent / "slow"
ENDLESS = ":a :n ?a, ?b, ?c, ?d FILTER (?a + ?b + ?c + ?d < 0)"
FORM = "application/x-www-form-urlencoded"


def spin(count):
    return {"@type": "Spin", "number": list(range(count))}


SLOW_QUERY = "/sparql", urlencode({"query": f"{PREFIX}ASK {{ {ENDLESS} }}"}), FORM
SLOW_UPDATE = (
    "/sparql",
    urlencode({"update": f"{PREFIX}INSERT {{ :a :m ?a }} WHERE {{ {ENDLESS} }}"}),
    FORM,
)
SLOW_VALIDATION = "/actions/validate", json.dumps(spin(200)), "application/json"
SLOW_ACTION = "/actions", json.dumps(spin(200)), "application/json"
LONG_ACTION = "/actions", json.dumps(spin(1000)), "application/json"


@contextmanager
def started(folder, write_timeout=3600, **settings):
    with KnowledgeBase(folder) as kb:
        kb.install("refunds")
        kb.install(SLOW)
    with peopled(folder, query_timeout=3600, write_timeout=write_timeout, **settings) as server:
        ok(
            upload(
                server.client("ann"), "PUT", f":a :n {str(list(range(1000)))[1:-1]} .", default=""
            )
        )
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """No limit on time comes to the rescue of a test."""
    with started(tmp_path_factory.mktemp("shares"), max_writer_hold=3600) as running:
        yield running


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_speaker_requests": 2, "max_anonymous_requests": 3, "max_writer_hold": 0.5}
    with started(tmp_path_factory.mktemp("strict"), **limits) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"


def gauge(server, name, pool):
    text = server.client("ann").get("/metrics").text
    return float(re.search(rf'^doxa_{name}{{pool="{pool}"}} (.*)', text, re.MULTILINE)[1])


def wait_for(server, pool, count):
    deadline = time.monotonic() + 60
    while gauge(server, "busy", pool) + gauge(server, "waiting", pool) != count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def under_way(server, request, *speakers, pool="readers"):
    """Each speaker sends the request, and hangs up at the end."""
    path, body, media_type = request
    with ExitStack() as connections:
        for speaker in speakers:
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
            connections.enter_context(closing(connection))
            named = {"X-Speaker-Id": speaker} if speaker else {}
            connection.request("POST", path, body, {"Content-Type": media_type, **named})
        wait_for(server, pool, len(speakers))
        yield connection
    wait_for(server, pool, 0)


@pytest.mark.parametrize(
    ("request_", "speakers"),
    [
        (SLOW_QUERY, [None] * 4),
        (SLOW_QUERY, ["no", "such", "people", "exist"]),
        (SLOW_QUERY, ["uma", "vic"] * 4),
        (SLOW_VALIDATION, [None] * 4),
        (SLOW_UPDATE, ["uma"] * 4),
        (LONG_ACTION, ["uma"] * 4),
    ],
    ids=["anonymous", "unknown names", "two users", "validations", "updates", "long actions"],
)
def test_slow_requests_leave_a_reader_and_the_writer_free(server, request_, speakers):
    admin, agent = server.client("ann"), server.client("bot")
    with under_way(server, request_, *speakers):
        assert ok(admin.get("/entities/uma"))["id"] == "uma"
        action = refund(order(admin))
        assert validate(agent, action)["conforms"]
        committed(agent, action)
        assert gauge(server, "busy", "writer") == 0


def test_a_validation_does_not_wait_for_the_writer(server):
    with under_way(server, SLOW_ACTION, "ann", pool="writer"):
        verdict = validate(server.client("bot"), spin(2))
        assert ok(server.client("bot").get(f"/verdicts/{verdict['id']}"))["conforms"]


def test_a_validation_with_a_large_effect_leaves_nothing_behind(server):
    assert validate(server.client("bot"), {**spin(150), "@type": "Pair"})["conforms"]
    assert values(server.client("bot"), ":all :pairs ?x") == []


@pytest.mark.parametrize("speaker", [None, "bot"])
def test_far_too_many_values_are_refused_before_any_rule_runs(server, speaker):
    action = refund(order(server.client("ann")), list(range(1, 3000)))
    verdict = (refused if speaker else validate)(server.client(speaker), action)
    [violation] = verdict["violations"]
    assert (violation["shape"], violation["path"]) == ("shop:RefundAmount", "shop:amount")
    assert "2,999 values" in verdict["summary"]


def test_a_verdict_on_far_too_many_faults_lists_only_some(server):
    admin = server.client("ann")
    verdict = validate(server.client(), refund(order(admin), **{f"k{n}": 0 for n in range(2000)}))
    assert len(verdict["violations"]) == 500
    assert verdict["warnings"] == [
        "This verdict leaves out 1,500 more findings (DOXA_MAX_VIOLATIONS=500)."
    ]
    path = f"/verdicts/{verdict['id']}"
    report = admin.get(path, headers={"Accept": "text/turtle"}).text
    assert report.count("UnknownField") == 500
    assert ok(admin.post(f"{path}/replay"))["same"]


def test_a_long_action_is_committed_once(server):
    admin, agent, key = server.client("ann"), server.client("bot"), {"Idempotency-Key": "long"}
    text = json.dumps(refund(order(admin, total="1.00"))) + " " * 2000
    with ThreadPoolExecutor(4) as threads:
        verdicts = threads.map(lambda _: committed(agent, text, headers=key), range(4))
        assert len({verdict["id"] for verdict in verdicts}) == 1
    refused(agent, text)


def test_validations_that_race_with_one_key_get_one_verdict(server):
    def attempt(_):
        key = {"Idempotency-Key": "same"}
        return ok(send(server.client("bot"), spin(10), "/actions/validate", headers=key))["id"]

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(attempt, range(4)))) == 1


def test_an_honest_burst_is_served(server):
    action = refund(order(server.client("ann")), 0.01)
    anonymous, agent = server.client(), server.client("bot")
    with ThreadPoolExecutor(50) as threads:
        for call in (
            lambda _: query(anonymous, "ASK {}"),
            lambda _: send(anonymous, action, "/actions/validate"),
            lambda _: send(agent, action),
            lambda n: update(agent, f"INSERT {{ :burst :n {n} }} WHERE {{ :a :n {n} }}"),
        ):
            assert {response.status_code for response in threads.map(call, range(50))} == {200}


def assert_over_share(response, setting):
    assert response.status_code == 429, response.text
    assert int(response.headers["Retry-After"]) > 0
    assert f"DOXA_{setting}=" in response.text


def test_anonymous_callers_share_one_limit(strict):
    with under_way(strict, SLOW_QUERY, None, "some", "stranger"):
        for response in (
            query(strict.client(), "ASK {}"),
            strict.client("another").get("/entities"),
            send(strict.client(), spin(1), "/actions/validate"),
            strict.client().get("/console/browse"),
        ):
            assert_over_share(response, "MAX_ANONYMOUS_REQUESTS")
        assert strict.client().get("/health").status_code == 200
        assert query(strict.client("uma"), "ASK {}").status_code == 200
    assert query(strict.client(), "ASK {}").status_code == 200


def test_a_speaker_has_one_limit_under_all_their_names(strict):
    client = register(strict, "wes", by="ann", speaker_id="@wes")
    with under_way(strict, SLOW_QUERY, "wes", "@wes"):
        assert_over_share(query(client, "ASK {}"), "MAX_SPEAKER_REQUESTS")
        assert query(strict.client("vic"), "ASK {}").status_code == 200


def test_a_speaker_has_a_limit_on_writes(strict):
    with under_way(strict, SLOW_ACTION, "ann", "ann", pool="writer"):
        response = update(strict.client("ann"), "INSERT DATA { :a :m 1 }")
        assert_over_share(response, "MAX_SPEAKER_REQUESTS")


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_a_tool_is_told_when_to_try_again(strict, transport):
    async with connect(strict, transport, speaker="uma") as agent:
        with under_way(strict, SLOW_QUERY, "uma", "uma"):
            answer = await agent.refused("sparql_query", query="ASK {}")
            with pytest.raises(MCPError) as caught:
                await agent.tools()
    for error in answer, caught.value.error.data:
        assert (error["code"], error["retry_after"]) == ("too-many-requests", 1)


def test_a_write_that_keeps_another_waiting_is_stopped(strict):
    with under_way(strict, SLOW_ACTION, "uma", pool="writer") as connection:
        committed(strict.client("bot"), spin(1))
        response = connection.getresponse()
        assert (response.status, response.headers["Retry-After"]) == (429, "10")
        assert b"DOXA_MAX_WRITER_HOLD=" in response.read()


def test_an_admin_keeps_the_writer(tmp_path):
    with (
        started(tmp_path, max_writer_hold=0.01, write_timeout=3) as server,
        ThreadPoolExecutor() as threads,
        under_way(server, SLOW_ACTION, "ann", pool="writer") as connection,
    ):
        threads.submit(send, server.client("bot"), spin(1))
        assert b"DOXA_WRITE_TIMEOUT=" in connection.getresponse().read()
