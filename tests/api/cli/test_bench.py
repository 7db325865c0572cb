"""`doxa bench`: what it counts. How long things take is not tested."""

import json
import shutil

from doxa.api.bench.generator import generate
from tests.outside_data import ROOT
from tests.servers import doxa

CALLS = {"delete", "delete_reasoning", "insert", "insert_reasoning", "query", "gate"}


def test_the_seed_decides_the_data():
    assert list(generate(500, 1)) == list(generate(500, 1)) != list(generate(500, 2))


def test_generated_data_gives_a_table():
    done = doxa("bench", "--triples", 500, "--rounds", 5)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"Closure: {len(set(generate(500, 0)))} triples")
    rows = [line.rsplit(maxsplit=4) for line in done.stdout.splitlines()[4:]]
    assert {name.replace(" ", "_"): count for name, count, *_ in rows} == dict.fromkeys(CALLS, "5")


def test_a_dataset_gives_json(tmp_path):
    file = tmp_path / "pets.ttl"
    file.write_text(
        r"""@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Cat rdfs:subClassOf :Pet . :tom a :Cat ; :says "\"} ; DROP ALL #" ; :owner [] ."""
    )
    report = json.loads(doxa("bench", "--dataset", file, "--rounds", 9, "--json").stdout)
    assert (report["closure"]["asserted"], report["closure"]["inferred"]) == (4, 1)
    assert report["milliseconds"].keys() == CALLS
    for row in report["milliseconds"].values():
        assert row["count"] == 9
        assert 0 < row["p50"] <= row["p90"] <= row["p99"]


def test_examples_may_be_plain_json(tmp_path):
    pack = shutil.copytree(ROOT / "ontology/refunds", tmp_path / "refunds")
    for example in list(pack.glob("examples/*/*.jsonld")):
        example.rename(example.with_suffix(".json"))
    done = doxa("bench", "--triples", 100, "--rounds", 2, "--ontology", pack, "--json")
    assert json.loads(done.stdout)["milliseconds"]["gate"]["count"] == 2


def test_a_dataset_without_facts_is_refused(tmp_path):
    (tmp_path / "empty.nt").touch()
    done = doxa("bench", "--dataset", tmp_path / "empty.nt")
    assert done.returncode == 1
    assert "no fact" in done.stderr
