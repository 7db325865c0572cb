"""A delete may hold more text than pyoxigraph takes in one term, which is 16 MB."""

import shutil

import pytest

from doxa.rdf.terms import literal
from doxa.store.index.index import Delta, Index, Position
from tests.features.graphs.support import peopled, upload
from tests.servers import Server, select

GRAPH = {"graph": "urn:x:g"}
TEXTS = {
    "ascii": ["x" * 2000 + '"\\' * 1000] * 5000,
    "chinese": ["漢" * 1000] * 3000,
}


def count(client):
    return int(select(client, "SELECT (COUNT(*) AS ?n) { ?s <urn:x:says> ?o }")[0]["n"])


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
def test_the_server_goes_on_and_an_index_from_before_catches_up(tmp_path, texts):
    data, earlier = tmp_path / "store", tmp_path / "earlier"
    triples = "".join(f"<urn:x:{n}> <urn:x:says> {literal(t)} .\n" for n, t in enumerate(texts))
    with Server(data) as server:
        admin = server.client("root")
        person = {"name": "Root", "speaker_id": "root", "role_enum": "admin"}
        admin.post("/entities", json={"type": "Person", "properties": person}).raise_for_status()
        headers = {"Content-Type": "application/n-triples"}
        admin.put("/store", params=GRAPH, content=triples, headers=headers).raise_for_status()
        assert count(admin) == len(texts)
    shutil.copytree(data / "index", earlier)

    with Server(data) as server:
        server.client("root").delete("/store", params=GRAPH).raise_for_status()
        assert count(server.client("root")) == 0
        assert "Rebuilding" not in server.output

    shutil.rmtree(data / "index")
    earlier.rename(data / "index")
    with Server(data) as server:
        assert count(server.client("root")) == 0
        assert "Rebuilding" not in server.output


def test_it_goes_on_when_a_user_forgets_as_much(tmp_path):
    beliefs = "".join(f':{n} :says "{"漢" * 1000}" .\n' for n in range(1500))
    with peopled(tmp_path) as server:
        uma = server.client("uma")
        upload(uma, "PUT", beliefs, default="").raise_for_status()
        assert count(uma) == 1500
        uma.delete("/store?default").raise_for_status()
        assert count(uma) == 0
        assert "Rebuilding" not in server.output
    with Server(tmp_path) as server:
        assert count(server.client("uma")) == 0


@pytest.mark.parametrize("removals", [0, 2, 4, 5, 6])
def test_an_interrupted_delete_is_finished_at_the_next_start(tmp_path, monkeypatch, removals):
    """It is cut short among the quads, at the old marker, or among the pieces of the list."""
    old = [(f"<urn:x:{n}>", "<urn:x:p>", literal("é\n" * 300_000), "<urn:x:g>") for n in range(4)]
    new = ("<urn:x:new>", "<urn:x:p>", '"new"', "<urn:x:g>")
    index = Index(tmp_path)
    index.apply_atomically(Delta(old, [], Position(1, "one")))
    monkeypatch.setattr(index, "remove", lambda quads: Index.remove(index, quads[:removals]))
    index.apply_atomically(Delta([new], old, Position(2, "two")))
    index.close()

    index = Index(tmp_path)
    assert index.position == Position(2, "two")
    assert list(index.quads(None, "<urn:x:p>", None)) == [new]
    assert len(list(index.everything())) == 2, "only the marker is left beside it"
