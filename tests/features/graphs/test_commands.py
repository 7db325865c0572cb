"""`doxa load`, `query`, `export` and `explain`, on a folder and on a server."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

from tests.features.graphs.support import PREFIX, runner
from tests.outside_data import DATA, needs
from tests.servers import DOXA, doxa, environment

CATS = f"{PREFIX}:Cat <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Animal . :tom a :Cat ."
BROKEN = "<urn:x:a> <urn:x:n> <urn:x:b> .\n<urn:x:a> <urn:x:n> .\n<urn:x:a> <urn:x:n> <urn:x:c> .\n"


def values(run, pattern, *options):
    result = run("query", f"{PREFIX}SELECT ?x {{ {pattern} }}", "--format", "csv", *options)
    return sorted(result.stdout.split()[1:])


def test_load_query_explain_and_export(run, tmp_path):
    (tmp_path / "Cats.TTL.gz").write_bytes(gzip.compress(CATS.encode("utf-8-sig")))
    assert run("load", "Cats.TTL.gz").stdout.startswith("Read 2 quads and inferred ")
    (tmp_path / "animals.rq").write_text(f"{PREFIX}SELECT ?x {{ ?x a :Animal }}", "utf-8-sig")
    assert run("query", "animals.rq").stdout == "x\n-----------\n<urn:x:tom>\n"
    assert values(run, "?x a :Animal", "--no-infer") == []
    assert json.loads(run("query", "-", "--format", "json", input="ASK {}").stdout)["boolean"]
    assert "[by cax-sco]" in run("explain", "<urn:x:tom>", "a", "<urn:x:Animal>").stdout
    run("explain", "<urn:x:tom>", "a", "<urn:x:Dog>", status=1)
    assert run("export").stdout.count("<urn:x:tom>") == 1
    assert run("export", "--inferred").stdout.count("<urn:x:tom>") == 2


def test_one_quad_is_singular(local):
    loaded = local("load", "-", "--format", "nt", input="<urn:x:a> <urn:x:n> <urn:x:b> .")
    assert loaded.stdout.startswith("Read 1 quad and ")


def test_a_refusal_names_the_missing_flag_or_the_unknown_speaker(server):
    run = runner("--url", server.url)
    install = ("ontology", "install", "refunds")
    assert run(*install, status=1).stderr.endswith("speaker with --speaker.\n")
    assert run("token", "list", status=1).stderr.endswith("speaker with --as.\n")
    assert "No Person has the speaker_id or id 'anne'" in (
        run(*install, "--speaker", "anne", status=1).stderr
    )


def test_a_port_in_use_is_named_once(local, server):
    port = server.url.rpartition(":")[2]
    assert local("serve", "--port", port, status=1).stderr == (
        f"Error: Cannot listen on 127.0.0.1:{port}: Address already in use. Try another --port.\n"
    )


def test_a_bad_line_stores_nothing_unless_lenient(run, tmp_path):
    (tmp_path / "broken.nt").write_text(BROKEN)
    refused = run("load", "broken.nt", status=1)
    assert "broken.nt, line 2" in refused.stderr
    assert not refused.stdout
    assert values(run, ":a :n ?x") == []
    [warning] = run("load", "broken.nt", "--lenient").stderr.splitlines()
    assert "broken.nt, line 2" in warning
    assert values(run, ":a :n ?x") == ["urn:x:b", "urn:x:c"]


def test_replace_empties_only_the_graph_that_is_loaded(remote):
    for n, graph, *options in [(1, "g"), (2, "h"), (3, "g", "--replace")]:
        text = f"{PREFIX}:a :n {n} ."
        remote("load", "-", "--format", "ttl", "--graph", f"urn:x:{graph}", *options, input=text)
    assert values(remote, ":a :n ?x") == ["2", "3"]


def test_relative_iris_resolve_against_their_own_file(remote, tmp_path):
    files = [tmp_path / "one.ttl", tmp_path / "zwei ü.ttl"]
    for file in files:
        file.write_text(f"{PREFIX}:a :n <#it> .")
    remote("load", *files)
    assert values(remote, ":a :n ?x") == [f"{file.as_uri()}#it" for file in files]
    remote("load", files[0], "--replace", "--base", "http://example.org/")
    assert values(remote, ":a :n ?x") == ["http://example.org/#it"]


def test_standard_input_may_be_compressed(remote):
    remote("load", "-", "--format", "ttl.gz", input=gzip.compress(CATS.encode()))
    assert values(remote, "?x a :Animal") == ["urn:x:tom"]


def test_a_file_with_only_a_prefix_loads_nothing(remote):
    assert remote("load", "-", "--format", "turtle", input=PREFIX).stdout.startswith("Read 0 quads")


def test_a_value_deleted_in_another_spelling_stays_deleted(kb, tmp_path, local):
    (tmp_path / "price.ttl").write_text(f"{PREFIX}:a :price 19.90 ; :count 007 .")
    kb.load(tmp_path / "price.ttl")
    kb.update(f"{PREFIX}DELETE WHERE {{ :a :price ?price }}")
    kb.close()
    shutil.rmtree(tmp_path / "store" / "index")
    [line] = local("export").stdout.splitlines()
    assert line.startswith('<urn:x:a> <urn:x:count> "007"')


def test_exit_statuses(remote, local, tmp_path):
    assert "--format" in remote("load", "-", input="", status=2).stderr
    remote("load", "-", "--format", "xls", input="", status=2)
    remote("load", tmp_path / "absent.ttl", status=2)
    remote("query", "absent.rq", status=2)
    assert "turtle" in remote("query", "DESCRIBE <urn:x:a>", "--format", "csv", status=2).stderr
    assert "line 1" in remote("query", "SELECT * {", status=1).stderr
    assert "urn:x:no" in remote("export", "--graph", "urn:x:no", status=1).stderr
    assert "no store" in local("query", "ASK {}", status=1).stderr
    assert not (tmp_path / "store").exists()


def test_a_named_folder_wins_over_a_server_in_the_environment(remote, local, server, monkeypatch):
    monkeypatch.setenv("DOXA_URL", server.url)
    local("load", "-", "--format", "ttl", input=CATS)
    assert (values(local, "?x a :Cat"), values(remote, "?x a :Cat")) == (["urn:x:tom"], [])
    assert "two stores" in local("export", "--url", server.url, status=2).stderr


def test_an_export_to_a_full_disk_fails_in_one_line(server):
    with Path("/dev/full").open("wb") as full:
        command = [*DOXA, "export", "--url", server.url]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, env=environment({}))
    [line] = done.stderr.splitlines()
    assert (done.returncode, b"No space left on device" in line) == (1, True)


def test_an_import_is_reported_and_a_loaded_shape_gates_nothing(remote):
    text = f"""{PREFIX}PREFIX sh: <http://www.w3.org/ns/shacl#>
        :o <http://www.w3.org/2002/07/owl#imports> :other .
        [] sh:targetNode :tom ; sh:class :Dog ."""
    assert "<urn:x:other>" in remote("load", "-", "--format", "ttl", input=text).stderr
    remote("load", "-", "--format", "ttl", input=CATS)
    assert values(remote, "?x a :Cat") == ["urn:x:tom"]


def test_an_export_pipes_into_another_store(remote, tmp_path):
    remote("load", "-", "--format", "ttl", "--visibility", "family", input=CATS)
    exported, copy = remote("export").stdout, tmp_path / "copy"
    assert doxa("load", "-", "--format", "nq", "--data", copy, input=exported).returncode == 0
    run = runner("--data", copy)
    assert values(run, "?x a :Animal", "--speaker", "uma") == ["urn:x:tom"]
    assert values(run, "?x a :Animal", "--speaker", "stranger") == []


@needs("ics-chart")
def test_a_real_file_with_one_bad_language_tag(local):
    chart = DATA / "ics-chart" / "chart.ttl"
    message = local("load", chart, status=1).stderr
    line = int(message.partition("chart.ttl, line ")[2].partition(":")[0])
    assert "@" in chart.read_text(encoding="utf-8").split("\n")[line - 1]
    assert "language tag" in message
    assert "--lenient" in message
    assert local("load", chart, "--lenient").stdout.startswith("Read 12,998 quads")
