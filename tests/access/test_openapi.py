"""The document is fit to make tools from, and every route on it answers as it says."""

import json
import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from tests.entities.support import create, link, ok, register
from tests.servers import Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("openapi")) as server:
        register(server)
        yield server


@pytest.fixture(scope="module")
def document(server):
    return ok(server.client().get("/openapi.json"))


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


def test_answers_that_random_requests_seldom_reach_match_their_schemas(server, document):
    root = server.client("root")
    for id in "ab":
        create(root, "Task", id, title="Prune the roses", status_enum="open")
    ok(link(root, "a", "blocks", "b"))
    ok(root.post("/snapshots", json={"name": "early"}))
    clashing = "<urn:x:a> <http://www.w3.org/2002/07/owl#differentFrom> <urn:x:a> ."
    responses = [
        root.put("/store?graph=urn:x:g&format=turtle", content=clashing),
        root.post("/loads?format=turtle", content=clashing),
        root.get("/inconsistencies"),
        root.get("/explain?s=e:b&p=mem:waits_for&o=e:a"),
        root.get("/diff?from=early"),
        root.get("/search?q=roses"),
        root.delete("/store?graph=urn:x:g"),
    ]
    for response in responses:
        request = response.raise_for_status().request
        described = document["paths"][request.url.path][request.method.lower()]["responses"]
        schema = described[str(response.status_code)]["content"]["application/json"]["schema"]
        assert "#/components/schemas/" in str(schema), request
        Draft202012Validator(schema | document).validate(response.json())


def test_schemathesis_finds_no_failure_and_no_mismatch(server, tmp_path):
    """It has a token, so that a token which it creates does not shut it out."""
    token = ok(server.client("root").post("/admin/tokens", json={"speaker": "root"}))["token"]
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli"),
            *("run", f"{server.url}/openapi.json", "--header", "X-Speaker-Id: root"),
            *("--header", f"Authorization: Bearer {token}"),
            *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing", "--seed", "1"),
            *("--max-examples", "8", "--generation-database", "none", "--no-shrink"),
            *("--suppress-health-check", "all", "--warnings", "off", "--no-color"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr + server.output
    assert server.client("root", token).get("/admin/tokens").is_success, "It lost its rights."
