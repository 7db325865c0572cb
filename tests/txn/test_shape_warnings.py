"""A shape that only warns blocks nothing, and its warning reaches whoever wrote."""

import pytest

from tests.features.graphs.support import peopled, runner, update, upload
from tests.features.ontologies.support import HEADER, saved

SHAPES = """
lib:Book a owl:Class . lib:Buy a doxa:ActionClass .
lib:BuyShape sh:targetClass lib:Buy ; sh:property [ sh:path lib:shop ; sh:maxCount 1 ] .
lib:Titled sh:targetClass lib:Book ; sh:property
    [ sh:path lib:title ; sh:minCount 1 ; sh:severity sh:Warning ; sh:message "No title." ] .
lib:Brief sh:targetClass mem:Note ; sh:property
    [ sh:path mem:content ; sh:maxLength 5 ; sh:severity sh:Info ; sh:message "Too long." ] .
lib:Free sh:targetClass mem:Task ; sh:property
    [ sh:path mem:blocks ; sh:maxCount 0 ; sh:severity sh:Warning ; sh:message "In the way." ] ,
    [ sh:path mem:title ; sh:disjoint lib:taken ; sh:severity sh:Warning ; sh:message "Taken." ] .
lib:Short sh:targetClass mem:Task ; sh:severity sh:Warning ; sh:message "Long, without leave." ;
    sh:or ([ sh:path mem:title ; sh:maxLength 9 ] [ sh:path lib:leave ; sh:minCount 1 ]) .
"""
PACK = {
    "shapes.ttl": HEADER + SHAPES,
    "effects/Buy.ru": "INSERT { lib:bought a lib:Book } WHERE { }",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warnings")
    with peopled(folder / "store") as server:
        update(server.client("ann"), "INSERT DATA { <urn:lib:old> a <urn:lib:Book> }")
        run = runner("--url", server.url, "--speaker", "ann")
        yield server, run, run("ontology", "install", saved(folder, PACK))


@pytest.fixture
def server(installed):
    return installed[0]


def warnings(response):
    return response.raise_for_status().json().get("warnings")


def create(client, type, id, **properties):
    return client.post("/entities", json={"type": type, "id": id, "properties": properties})


def test_an_install_and_a_validation_warn_of_stored_data(installed, server):
    assert "Warning: lib:old: No title." in installed[2].stderr
    validity = server.client("ann").post("/admin/validate").json()
    assert validity["valid"]
    assert "lib:old: No title." in validity["warnings"]


@pytest.mark.parametrize("name", ["ann", "uma"])
def test_an_update_warns_of_what_it_affects(server, name):
    client = server.client(name)
    book = update(client, f"INSERT DATA {{ lib:{name} a lib:Book }}")
    assert warnings(book) == [f"lib:{name}: No title."]
    assert warnings(update(client, f'INSERT DATA {{ lib:{name} lib:title "Emma" }}')) is None


def test_a_load_names_a_few_and_counts_the_rest(installed, tmp_path):
    books = "".join(f"lib:b{n} a lib:Book .\n" for n in range(8))
    (tmp_path / "books.ttl").write_text(HEADER + books)
    said = installed[1]("load", tmp_path / "books.ttl").stderr
    assert said.count("No title.") == 5
    assert "lib:Titled gives 3 more." in said


@pytest.mark.parametrize("name", ["ann", "uma"])
def test_entities_and_relations_warn(server, name):
    client, note = server.client(name), f"{name}-note"
    made = create(client, "Note", note, content="A long one")
    assert [warning.endswith(f"{note}: Too long.") for warning in warnings(made)] == [True]
    edited = made.json() | {"properties": {"content": "A longer one"}}
    assert warnings(client.patch(f"/entities/{note}", json=edited)) == warnings(made)
    assert warnings(client.get(f"/entities/{note}")) is None
    for id in (f"{name}-1", f"{name}-2"):
        assert warnings(create(client, "Task", id, title=id, status_enum="open")) is None
    link = {"from_id": f"{name}-1", "rel_type": "blocks", "to_id": f"{name}-2"}
    assert "In the way." in warnings(client.post("/relations", json=link))[0]


def test_an_effect_warns(server):
    bought = server.client("bot").post("/actions", json={"@type": "Buy"})
    assert warnings(bought) == ["lib:bought: No title."]


def test_hidden_data_neither_gives_a_user_a_warning_nor_spares_one(server):
    ann, vic = server.client("ann"), server.client("vic")
    create(vic, "Task", "mine", title="Mine", status_enum="open").raise_for_status()
    hidden = HEADER + 'e:mine lib:taken "Taken" ; lib:leave true .'
    upload(ann, "PUT", hidden, graph="urn:x:g", visibility="private").raise_for_status()

    def retitle(client, title):
        return warnings(client.patch("/entities/mine", json={"properties": {"title": title}}))

    assert retitle(ann, "Taken") == ["e:mine: Taken."]
    assert retitle(ann, "A long title") is None
    assert retitle(vic, "Taken") is None
    assert retitle(vic, "A long title") == ["e:mine: Long, without leave."]
