"""A term is stored so that its export loads again, or it is refused."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.rdf.terms import LONGEST_TERM
from tests.features.graphs.support import PREFIX, peopled, refusal, upload
from tests.features.ontologies.support import HEADER, saved

CONTROLS = "\x7f" * 3_000_000
"""N-Triples spells each in 6 bytes."""


@pytest.fixture(scope="module")
def ann(tmp_path_factory):
    with peopled(tmp_path_factory.mktemp("long")) as server:
        yield server.client("ann")


def note(client, text):
    return client.post("/entities", json={"type": "Note", "properties": {"content": text}})


def update(client, text):
    headers = {"Content-Type": "application/sparql-update"}
    return client.post("/sparql", content=PREFIX + text, headers=headers)


WRITES = {
    "a long note": lambda ann: note(ann, "x" * 16_100_000),
    "a note of controls": lambda ann: note(ann, CONTROLS),
    "data": lambda ann: update(ann, f'INSERT DATA {{ :a :b "{CONTROLS}" }}'),
    "typed data": lambda ann: update(ann, f'INSERT DATA {{ :a :b "{CONTROLS}"^^:type }}'),
    "a name": lambda ann: update(ann, f"INSERT DATA {{ :a :b <urn:{'x' * 16_100_000}> }}"),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_term_that_could_not_be_loaded_again_is_refused(ann, write):
    before = ann.get("/health").headers["Doxa-Commit"]
    response = WRITES[write](ann)
    assert refusal(response) == (413, "too-large")
    assert "16,000,000" in response.json()["detail"]
    assert ann.get("/health").headers["Doxa-Commit"] == before


def test_so_is_one_that_a_rule_makes(kb, tmp_path):
    rule = "CONSTRUCT { ?s lib:twice ?t } WHERE { ?s lib:once ?o BIND (CONCAT(?o, ?o) AS ?t) }"
    names = "lib:once a owl:DatatypeProperty . lib:twice a owl:DatatypeProperty ."
    kb.install(saved(tmp_path, {"names.ttl": HEADER + names, "rules/twice.rq": rule}))
    with pytest.raises(DoxaError, match="16,000,000"):
        kb.update(f'INSERT DATA {{ lib:a lib:once "{"x" * 8_100_000}" }}')


@pytest.mark.parametrize("media_type", ["text/turtle", "application/n-quads"])
def test_the_longest_term_is_exported_and_loaded_again(ann, media_type):
    text = "漢" * (LONGEST_TERM // 3 - 1)
    upload(ann, "PUT", f':a :b "{text}" .', graph="urn:x:g").raise_for_status()
    exported = ann.get("/store?graph=urn:x:g", headers={"Accept": media_type}).content
    again = upload(ann, "PUT", exported, media_type, graph="urn:x:g").json()
    assert (again.get("read"), again.get("added")) == (1, 0), again


def test_json_ld_names_its_lower_limit(ann):
    document = json.dumps({"@id": "urn:x:a", "urn:x:b": "x" * 9_000_000}).encode()
    assert refusal(upload(ann, "POST", document, "application/ld+json")) == (413, "too-large")


def test_python_reads_a_long_term(kb):
    kb.update(f'INSERT DATA {{ <urn:x:a> <urn:x:b> "{"x" * 9_000_000}" }}')
    [row] = kb.query("SELECT ?o { <urn:x:a> <urn:x:b> ?o }")
    assert len(row["o"].value) == 9_000_000


def test_a_row_of_the_log_does_not_grow_with_its_commit(tmp_path):
    lines = (f'<urn:x:{n}> <urn:x:says> "{n:01000000}" .\n' for n in range(40))
    (tmp_path / "long.nt").write_text("".join(lines))
    with KnowledgeBase(tmp_path / "store") as kb:
        kb.load(tmp_path / "long.nt")
        assert len(kb.diff(graph="urn:doxa:default")["added"]) == 40
    with closing(sqlite3.connect(tmp_path / "store" / "log.sqlite")) as log:
        rows = log.execute("SELECT data FROM chunks").fetchall()
    assert max(len(zlib.decompress(data)) for (data,) in rows) < 17_100_000
