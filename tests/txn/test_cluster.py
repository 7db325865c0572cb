"""Three nodes share one log in PostgreSQL."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
import pytest

from doxa.packs.pack import read_pack
from doxa.settings import Settings
from doxa.store.folder import Folder
from tests.clusters import Cluster, needs_postgres
from tests.crashes import (
    ADMIN,
    Loads,
    Updates,
    check_stores,
    kill,
    prepare,
    wait_for_progress,
    wait_until,
    writing,
)
from tests.features.actions.support import DESK
from tests.features.beliefs.support import ok
from tests.servers import Server, doxa, select
from tests.store.support import metric

pytestmark = needs_postgres

LEASE = 2


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    url = postgres.new_database()
    with Cluster(folder, url, "--ontology", "refunds", log_lease=LEASE, readers=1) as cluster:
        prepare(cluster.nodes[0])
        yield cluster


@pytest.fixture
def log(cluster, tmp_path):
    with closing(Folder(tmp_path, Settings(log_url=cluster.log_url)).open_log()) as log:
        yield log


def update(node, text, **options):
    return node.client(ADMIN).post("/sparql", data={"update": text}, **options)


def values(node, subject):
    rows = select(node.client(ADMIN), f"SELECT ?n {{ <urn:x:{subject}> <urn:x:is> ?n }}")
    return sorted(row["n"] for row in rows)


def test_a_read_on_any_node_sees_each_acknowledged_write_and_what_it_entails(cluster):
    for n in range(30):
        update(cluster.nodes[n % 3], f"INSERT DATA {{ <urn:x:seen:{n}> a <urn:x:Step> }}")
        for node in cluster.nodes:
            assert select(node.client(), f"SELECT (1 AS ?n) {{ <urn:x:seen:{n}> a <urn:x:Thing> }}")


def test_increments_that_race_across_nodes_all_count(cluster):
    update(cluster.nodes[0], "INSERT DATA { <urn:x:counter> <urn:x:is> 0 }")
    increment = """DELETE { ?c <urn:x:is> ?n } INSERT { ?c <urn:x:is> ?m }
        WHERE { VALUES ?c { <urn:x:counter> } ?c <urn:x:is> ?n BIND(?n + 1 AS ?m) }"""
    with ThreadPoolExecutor(21) as threads:
        answers = list(threads.map(update, cluster.nodes * 7, [increment] * 21))
    assert len({answer.headers["doxa-commit"] for answer in answers}) == 21
    assert [values(node, "counter") for node in cluster.nodes] == [["21"]] * 3


def test_of_twenty_refunds_that_race_across_nodes_exactly_one_commits(cluster):
    order = "shop:order1 a shop:Order; shop:total 100.00; shop:status shop:Delivered"
    customer = "shop:order1 shop:customer shop:ada. shop:ada a shop:Customer"
    update(cluster.nodes[0], f"INSERT DATA {{ {order}. {customer} }}").raise_for_status()
    refund = {"@type": "Refund", "forOrder": "shop:order1", "amount": 60}
    clients = [cluster.nodes[n % 3].client(ADMIN) for n in range(20)]
    with ThreadPoolExecutor(20) as threads:
        answers = list(threads.map(lambda client: client.post("/actions", json=refund), clients))

    assert sorted(answer.status_code for answer in answers) == [200] + [422] * 19
    for client in clients[:3]:
        assert len(select(client, "SELECT * { ?refund a shop:Refund }")) == 1
        assert {v["id"] for v in client.get("/verdicts").json()} == {
            a.json()["id"] for a in answers
        }


def test_a_pack_its_verdicts_and_its_approvals_are_shared(cluster):
    clients = first, second, third = [node.client(ADMIN) for node in cluster.nodes]
    close = {"@type": "Close", "room": "desk:hall"}
    assert {c.post("/actions/validate", json=close).status_code for c in clients} == {422}
    ok(first.put("/ontologies/desk", json={"files": dict(read_pack(DESK).files)}))
    ok(update(cluster.nodes[1], "INSERT DATA { desk:hall a desk:Room }"))
    assert update(cluster.nodes[2], "INSERT DATA { desk:hall desk:capacity 0 }").status_code == 422

    approval = ok(second.post("/actions", json=close))["approval"]
    for client in clients:
        assert [waiting["approval"] for waiting in ok(client.get("/approvals"))] == [approval]
    with ThreadPoolExecutor(3) as threads:
        path, yes = f"/approvals/{approval}", {"approve": True}
        answers = list(threads.map(lambda client: client.post(path, json=yes), clients))
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409]

    [verdict] = [answer.json() for answer in answers if answer.is_success]
    for client in clients:
        assert ok(client.get("/approvals")) == []
        assert select(client, "SELECT ?is { desk:hall desk:closed ?is }") == [{"is": "true"}]
        assert ok(client.post(f"/verdicts/{verdict['id']}/replay"))["same"]
    assert ok(third.get(path))["status"] == "approved"


def test_an_idempotency_key_holds_on_every_node(cluster):
    once = "INSERT { <urn:x:once> <urn:x:is> ?n } WHERE { BIND(STRUUID() AS ?n) }"
    for node in cluster.nodes:
        assert update(node, once, headers={"Idempotency-Key": "once"}).is_success
    assert len(values(cluster.nodes[0], "once")) == 1


def test_a_token_is_made_and_revoked_for_every_node_at_once(cluster):
    first, *others = cluster.nodes
    assert all(node.client().get("/entities").is_success for node in others)
    spare = first.client(ADMIN).post("/admin/tokens", json={"speaker": ADMIN}).json()
    made = first.client(token=spare["token"]).post("/admin/tokens", json={"speaker": ADMIN}).json()

    def statuses(token):
        return [node.client(token=token).get("/entities").status_code for node in others]

    try:
        assert (statuses(None), statuses(made["token"])) == ([401, 401], [200, 200])
        first.client(token=spare["token"]).delete(f"/admin/tokens/{made['id']}")
        assert statuses(made["token"]) == [401, 401]
    finally:
        first.client(token=spare["token"]).delete(f"/admin/tokens/{spare['id']}").raise_for_status()


def test_a_large_load_reaches_every_node(cluster):
    loads = Loads("shared")
    assert loads.send(cluster.nodes[1].client(ADMIN), 1).is_success
    count = 'SELECT (COUNT(*) AS ?n) { ?s a <urn:x:Thing> FILTER CONTAINS(STR(?s), "shared") }'
    for node in cluster.nodes:
        assert select(node.client(), count) == [{"n": str(len(loads.state(1)))}]


@contextmanager
def stopped(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in filter(psutil.Process.is_running, processes):
            process.resume()


def children_of(node):
    """Its reader and writer, both started."""
    values(node, "anything")
    update(node, "INSERT DATA {}")
    return [c for c in psutil.Process(node.process.pid).children() if c.name() != "sh"]


def lock_is_held(log):
    return bool(log.database.run("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted"))


def test_a_node_that_is_behind_shows_its_lag_and_is_not_ready(cluster):
    slow, other, _ = cluster.nodes
    with stopped(children_of(slow)):
        for n in (1, 2):
            update(other, f"INSERT DATA {{ <urn:x:lag> <urn:x:is> {n} }}")
        assert metric(slow, "doxa_lag_commits") == 2
        wait_until(lambda: slow.client().get("/health").json().get("code") == "catching-up")
    wait_until(lambda: metric(slow, "doxa_lag_commits") == 0)
    wait_until(lambda: slow.client().get("/health").is_success)


def test_a_new_node_is_ready_only_once_it_has_caught_up(cluster, log, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_starting():
        with suppress(httpx.ConnectError):
            answer = httpx.get(f"http://127.0.0.1:{port}/health", timeout=60)
            assert (answer.status_code, answer.json()["code"]) == (503, "starting")
            return True

    with ThreadPoolExecutor() as threads, log.database.snapshot():
        log.database.run("LOCK TABLE chunks")
        settings = {"log_url": cluster.log_url, "log_timeout": 60}
        started = threads.submit(Server, tmp_path / "new", "--port", port, **settings)
        wait_until(is_starting)
    with started.result() as node:
        assert node.client().get("/health").is_success
        assert metric(node, "doxa_commit") == log.head().number


def test_a_slow_write_keeps_the_lock_past_its_lease(cluster, log):
    slow = cluster.nodes[0]
    with ThreadPoolExecutor() as threads, stopped(children_of(slow)):
        answer = threads.submit(update, slow, "INSERT DATA { <urn:x:slow> <urn:x:is> 1 }")
        wait_until(lambda: lock_is_held(log))
        time.sleep(LEASE * 1.25)
    assert answer.result().is_success


def test_a_stalled_node_loses_the_lock_and_cannot_commit_afterwards(cluster, log):
    stalled, other, _ = cluster.nodes
    server = psutil.Process(stalled.process.pid)
    with ThreadPoolExecutor() as threads, stopped(children_of(stalled)):
        late = threads.submit(update, stalled, "INSERT DATA { <urn:x:stall> <urn:x:is> 1 }")
        wait_until(lambda: lock_is_held(log))
        with stopped([server]):
            assert update(other, "INSERT DATA { <urn:x:stall> <urn:x:is> 2 }").is_success
    assert (late.result().status_code, late.result().json()["code"]) == (503, "log-unavailable")
    assert update(stalled, "INSERT DATA { <urn:x:stall> <urn:x:is> 3 }").is_success
    assert [values(node, "stall") for node in cluster.nodes] == [["2", "3"]] * 3


def test_without_postgres_requests_get_503_until_it_is_back(cluster, postgres):
    node = cluster.nodes[0]
    postgres.crash()
    try:
        answers = [
            node.client().get("/health"),
            node.client(ADMIN).get("/entities"),
            update(node, "INSERT DATA { <urn:x:away> <urn:x:is> 1 }"),
        ]
        assert {(a.status_code, a.json()["code"]) for a in answers} == {(503, "log-unavailable")}
    finally:
        postgres.start()
    assert update(node, "INSERT DATA { <urn:x:away> <urn:x:is> 2 }").is_success
    assert [values(node, "away") for node in cluster.nodes] == [["2"]] * 3


def test_a_backup_of_the_cluster_opens_as_a_store_of_its_own(cluster, log, tmp_path):
    file, node = tmp_path / "backup", cluster.nodes[2]
    file.write_bytes(node.client(ADMIN).get("/backup").raise_for_status().content)
    restored = doxa("restore", file, "--data", tmp_path / "alone")
    assert restored.stdout == f"Restored commits 1 to {log.head().number} from {file}\n"


def test_killing_a_node_and_then_postgres_during_writes_loses_nothing(cluster, postgres):
    """This stops the cluster, and so comes last."""
    streams = [Updates(f"node-{n}") for n in range(3)]
    with writing(dict(zip(streams, cluster.nodes, strict=True))):
        wait_for_progress(*streams)
        kill(cluster.nodes[0])
        wait_for_progress(*streams[1:])
        for _ in range(2):
            postgres.crash()
            postgres.start()
            wait_for_progress(*streams[1:])
        newcomer = cluster.start("newcomer")
    nodes = [*cluster.nodes, newcomer]
    steps = "SELECT ?n { <urn:x:node-1> <urn:x:did> ?n }"
    assert len(select(newcomer.client(), steps)) >= streams[1].acknowledged
    for node in nodes:
        node.stop()
    check_stores([node.data for node in nodes], streams, log_url=cluster.log_url)
