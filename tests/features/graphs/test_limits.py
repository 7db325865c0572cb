"""Past a limit comes a refusal that names its setting, and the next request is served."""

import gzip
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import psutil
import pytest

from tests.features.graphs.support import (
    PREFIX,
    peopled,
    query,
    temporary_files,
    update,
    upload,
    values,
)

NUMBERS = f":a :n {', '.join(map(str, range(1000)))} ."
RUNAWAY = "SELECT (COUNT(*) AS ?n) { :a :n ?a, ?b, ?c, ?d }"


def _started(folder, **settings):
    with peopled(folder, readers=1, **settings) as server:
        upload(server.client("ann"), "PUT", NUMBERS, default="").raise_for_status()
        yield server


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """No deadline comes to the rescue of a test."""
    yield from _started(
        tmp_path_factory.mktemp("patient"),
        query_timeout=3600,
        max_waiting=1,
        reader_memory_mb=300,
        max_body_bytes=20_000,
        max_upload_bytes=40_000,
        max_result_bytes=3_000_000,
        max_upload_files=2,
    )


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    yield from _started(tmp_path_factory.mktemp("hasty"), query_timeout=1)


def assert_refused(server, response, status, setting):
    assert response.status_code == status, response.text
    assert f"DOXA_{setting}=" in response.json()["detail"]
    assert values(server.client(), ":a :n ?x FILTER (?x > 998)") == ["999"]
    assert temporary_files(server) == []


def children(server):
    return set(psutil.Process(server.process.pid).children())


def test_a_runaway_query_is_stopped_with_its_process(hasty):
    query(hasty.client(), "ASK {}")
    before = children(hasty)
    response = query(hasty.client(), RUNAWAY)
    assert len(before - children(hasty)) == 1
    assert_refused(hasty, response, 503, "QUERY_TIMEOUT")


def test_a_result_that_runs_out_of_time_is_refused_whole(hasty):
    response = query(hasty.client(), "SELECT * { :a :n ?a, ?b, ?c }", "text/csv")
    assert_refused(hasty, response, 503, "QUERY_TIMEOUT")


@pytest.mark.parametrize("accept", ["*/*", "text/csv; profile=spreadsheet"])
def test_a_result_that_would_fill_the_disk(patient, accept):
    response = query(patient.client(), "SELECT * { :a :n ?a, ?b }", accept)
    assert_refused(patient, response, 413, "MAX_RESULT_BYTES")


def test_a_query_that_runs_out_of_memory(patient):
    doublings = " ".join(f"BIND (CONCAT(?s{n}, ?s{n}) AS ?s{n + 1})" for n in range(24))
    text = f'SELECT (STRLEN(?s24) AS ?n) {{ BIND ("{"x" * 100}" AS ?s0) {doublings} }}'
    assert_refused(patient, query(patient.client(), text), 503, "READER_MEMORY_MB")


def test_a_client_that_goes_away_frees_its_reader(patient):
    for request in (
        {"method": "GET", "params": {"query": PREFIX + RUNAWAY}},
        {"method": "POST", "data": {"query": PREFIX + RUNAWAY}},
    ):
        with pytest.raises(httpx.ReadTimeout):
            patient.client().request(url="/sparql", timeout=0.3, **request)
        assert values(patient.client(), ":a :n ?x FILTER (?x > 998)") == ["999"]


def test_too_many_waiting_requests(patient):
    def run():
        return patient.client().get("/sparql", params={"query": PREFIX + RUNAWAY}, timeout=1.5)

    with ThreadPoolExecutor(3) as threads:
        first = next(as_completed([threads.submit(run) for _ in range(3)])).result()
    while query(patient.client(), "ASK {}").status_code == 503:  # until it sees that they left
        time.sleep(0.05)
    assert_refused(patient, first, 503, "MAX_WAITING")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("path", "setting"), [("/sparql", "MAX_BODY_BYTES"), ("/store?default", "MAX_UPLOAD_BYTES")]
)
def test_a_large_body(patient, path, setting, chunked):
    body = b" " * 50_000
    response = patient.client("ann").post(
        path, content=iter([body]) if chunked else body, headers={"Content-Type": "text/turtle"}
    )
    assert_refused(patient, response, 413, setting)


def test_an_upload_that_is_large_once_decompressed(patient):
    body, headers = gzip.compress(b" " * 50_000), {"Content-Encoding": "gzip"}
    response = upload(patient.client("ann"), "PUT", body, headers=headers, default="")
    assert_refused(patient, response, 413, "MAX_UPLOAD_BYTES")


def test_too_many_files(patient):
    response = patient.client("ann").post("/loads", files=[("file", ("a.ttl", b""))] * 3)
    assert_refused(patient, response, 413, "MAX_UPLOAD_FILES")


def test_deep_nesting(patient):
    ann, braces = patient.client("ann"), "{" * 1000 + "}" * 1000
    xml = b"<a xmlns='urn:x:'>" * 1000 + b"</a>" * 1000
    for response in (
        query(ann, f"ASK {braces}"),
        update(ann, f"INSERT {{ :a :n 1000 }} WHERE {braces}"),
        upload(ann, "PUT", b"[" * 5000 + b"]" * 5000, "application/ld+json", default=""),
        upload(ann, "PUT", xml, "application/rdf+xml", default=""),
    ):
        assert_refused(patient, response, 400, "MAX_NESTING")
