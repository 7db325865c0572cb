"""Doxa as a user gets it: installed into a new venv, away from the checkout."""

import json
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
from SPARQLWrapper import JSON, SPARQLWrapper

from tests.outside_data import DATA, ROOT, needs
from tests.servers import Server, environment

EMPLOYEES = "SELECT * {?x a <http://swat.cse.lehigh.edu/onto/univ-bench.owl#Employee>}"


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment({}), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs git")
def test_a_git_url_gives_the_same_files_as_the_wheel(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    with ZipFile(tmp_path / wheel.name) as from_git, ZipFile(wheel) as built:
        assert sorted(from_git.namelist()) == sorted(built.namelist())


def count(url, query):
    client = SPARQLWrapper(f"{url}/sparql", returnFormat=JSON)
    client.setQuery(query)
    return len(client.queryAndConvert()["results"]["bindings"])


@needs("lubm")
def test_an_installed_doxa_gives_the_published_answers_to_lubm(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, doxa = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/doxa"
    run(pip, "install", "--no-compile", wheel, cwd=tmp_path)

    closing_line = run(doxa, "load", DATA / "lubm/lubm1.nt.gz", cwd=tmp_path)
    assert closing_line.startswith("Read 100,836 quads and inferred ")

    queries = json.loads((DATA / "lubm/queries.json").read_text())
    published = [query["lubm1_answers"] for query in queries]
    with Server(tmp_path / "doxa-data", "--ontology", "refunds", command=[doxa]) as server:
        assert len(published) == 14
        assert [count(server.url, query["query"]) for query in queries] == published
        assert count(server.url, EMPLOYEES) == 1087
        assert server.client().get("/helpers/workload").json() == {}
        for path in ("/console/browse", "/console/static/console.js"):
            assert server.client().get(path).status_code == 200
