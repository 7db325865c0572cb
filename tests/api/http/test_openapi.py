"""The document is fit to make tools from, and every route on it answers as it says."""

import json
import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from tests.access.tour import tour
from tests.features.entities.support import ids, ok
from tests.reasoner.ontologies import seeds
from tests.servers import Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
SPEAKERS = ("ann", "ben", "scout")
"""The demo's admin, a user and its agent."""
TOKEN = "gateway"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has the API token, so that a token which a test creates shuts nobody out."""
    folder = tmp_path_factory.mktemp("openapi")
    with Server(folder, "--demo", api_token=TOKEN, max_wait=0.1) as server:
        yield server


@pytest.fixture(scope="module")
def document(server):
    return ok(server.client().get("/openapi.json"))


@pytest.fixture(scope="module")
def answers(server):
    return tour(server, server.client("ann", TOKEN))


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}", operation


def test_each_operation_can_become_a_tool(document):
    ids = [operation["operationId"] for _, operation in operations(document)]
    assert len(ids) == len(set(ids))
    for route, operation in operations(document):
        assert re.fullmatch(r"[a-z_]{1,64}", operation["operationId"]), route
        assert operation["summary"].endswith("."), f"{route} needs a docstring."
        names = [parameter["name"] for parameter in operation.get("parameters", ())]
        assert names.count("X-Speaker-Id") == (route != "GET /health"), route


def test_each_reference_leads_somewhere(document):
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert named == document["components"]["schemas"].keys()


def test_a_success_of_each_operation_matches_its_description(document, answers):
    described = dict(operations(document))
    assert {route for route, _ in answers} == described.keys(), "Add new routes to tour.py."
    for route, response in answers:
        content = described[route]["responses"][str(response.status_code)]["content"]
        media_type = response.headers["Content-Type"].partition(";")[0]
        assert media_type in content, route
        schema = content[media_type].get("schema", {})
        assert response.headers["Doxa-Commit"].isdigit()
        if media_type.endswith("json"):
            Draft202012Validator(schema | document).validate(response.json())


def test_a_read_takes_a_time_whatever_its_method(server, document):
    for route in ("GET /entities", "POST /entities/query", "POST /sparql"):
        assert "at" in [p["name"] for p in dict(operations(document))[route]["parameters"]]
    assert ok(server.client("ann", TOKEN).post("/entities/query?at=1")) == []


@pytest.mark.usefixtures("answers")
@pytest.mark.parametrize("seed", seeds(1))
def test_schemathesis_finds_no_failure_and_no_mismatch(server, tmp_path, seed):
    admin, speaker = server.client("ann", TOKEN), SPEAKERS[seed % len(SPEAKERS)]
    (tmp_path / "schemathesis.toml").write_text(real_names(admin))
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli"),
            *("run", f"{server.url}/openapi.json", "--header", f"X-Speaker-Id: {speaker}"),
            *("--header", f"Authorization: Bearer {TOKEN}"),
            *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing", "--seed", str(seed)),
            *("--max-examples", "3", "--generation-database", "none", "--no-shrink"),
            *("--suppress-health-check", "all", "--warnings", "off", "--no-color"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr + server.output
    assert admin.get("/admin/tokens").is_success, "It lost its rights."


def real_names(admin):
    """Settings that mix the store's own names into random requests, which else get only 404."""
    entities = [id for id in ids(admin.get("/entities")) if id not in SPEAKERS]
    records = [id for path in ("/verdicts", "/runs", "/calls") for id in ids(admin.get(path))]
    words = {
        "id": entities + records,
        "from_id to_id body.from_id body.to_id": entities,
        "type body.type": ["Task", "Note", "Person", "Refund"],
        "rel rel_type body.rel_type": ["blocks", "depends_on", "has_task", "mentions"],
        "body.tool": ["refund", "metered_call"],
        "speaker body.speaker": SPEAKERS,
        "at from to": ["1", "5", "early"],
        "name": ["early", "workload", "active-customers"],
        "s p o": ["e:load-van", "mem:waits_for", "e:book-van"],
        "query": ["ASK { ?s ?p ?o }", "SELECT * { ?s a mem:Task }", "DESCRIBE e:move"],
        "graph": ["urn:x:g", "urn:doxa:default"],
    }
    lines = []
    for n, (names, values) in enumerate(words.items()):
        lines.append(f"dictionaries.d{n}.values = {json.dumps(values)}")
        binding = f'{{ dictionary = "d{n}", probability = 0.7 }}'
        lines += [f'parameters."{name}" = {binding}' for name in names.split()]
    return "\n".join(lines)
