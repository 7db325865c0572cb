"""The Kinds hold for any pack, on predicates and on classes."""

import io

import pytest

from doxa import KnowledgeBase
from tests.features.beliefs.support import refusal, values, write_pack

PLANT = """
@prefix p: <urn:plant:> .
p:reads doxa:kind doxa:Exogenous .
p:setting doxa:kind doxa:Controllable .
p:Running doxa:kind doxa:Controllable .
p:serial doxa:kind doxa:Static .
p:Pump doxa:kind doxa:Static .
p:downstream doxa:kind doxa:Derived .
p:Source doxa:kind doxa:Derived .
p:feeds rdfs:subPropertyOf p:downstream ; rdfs:domain p:Source .
p:dial rdfs:subPropertyOf p:setting .
p:settingOf owl:inverseOf p:setting .
p:hums rdfs:domain p:Running .
p:tag rdfs:subPropertyOf p:serial .
"""
START = "@prefix p: <urn:plant:> . p:one a p:Pump, p:Running ; p:setting 5 ; p:serial 01 ."


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    (folder / "start.ttl").write_text(START)
    with KnowledgeBase(folder / "store") as kb:
        kb.install(write_pack(folder / "plant", PLANT))
        kb.load(folder / "start.ttl", graph="urn:x:start")
        yield kb


@pytest.mark.parametrize(
    ("update", "code"),
    [
        ("INSERT DATA { p:a p:downstream p:b }", "derived-fact"),
        ("INSERT DATA { p:a a p:Source }", "derived-fact"),
        ("INSERT DATA { p:two p:setting 9 }", "controllable-fact"),
        ("INSERT DATA { p:two a p:Running }", "controllable-fact"),
        ("DELETE WHERE { p:one p:setting ?v }", "controllable-fact"),
        ("INSERT DATA { p:two p:dial 9 }", "controllable-fact"),
        ("INSERT DATA { p:high p:settingOf p:two }", "controllable-fact"),
        ("INSERT DATA { p:two p:hums true }", "controllable-fact"),
        ("INSERT DATA { p:two owl:sameAs p:one }", "controllable-fact"),
        ("INSERT DATA { p:one p:serial 2 }", "static-fact"),
        ("INSERT DATA { p:one p:tag 2 }", "static-fact"),
        ("DELETE DATA { p:one p:serial 1 }", "static-fact"),
        ("DELETE DATA { p:one a p:Pump }", "static-fact"),
    ],
)
def test_a_write_against_a_kind_is_refused_whole(plant, update, code):
    before = plant.commit
    assert refusal(plant.update, f"INSERT DATA {{ p:x p:note 1 }} ; {update}").code == code
    assert plant.commit == before


def test_what_is_derived_still_follows(plant):
    plant.update("INSERT DATA { p:a p:feeds p:b }")
    assert plant.query("ASK { p:a a p:Source ; p:downstream p:b }")
    assert plant.explain("p:a", "p:downstream", "p:b")["kind"] == "Derived"


def test_a_static_value_may_be_written_once_and_said_again(plant):
    plant.update("INSERT DATA { p:three p:serial 3 . p:one p:serial 1 }")
    assert values(plant, "p:three p:serial ?v") == ["3"]


def test_a_load_cannot_replace_a_static_value_until_its_graph_is_dropped(plant, tmp_path):
    for serial in (7, 8):
        (tmp_path / f"{serial}.nt").write_text(f'<urn:plant:k> <urn:plant:serial> "{serial}" .')
    plant.load(tmp_path / "7.nt", graph="urn:x:k")
    error = refusal(plant.load, tmp_path / "8.nt", graph="urn:x:k", replace=True)
    assert error.code == "static-fact"
    plant.update("DROP GRAPH <urn:x:k>")
    plant.load(tmp_path / "8.nt", graph="urn:x:k")
    assert values(plant, "p:k p:serial ?v") == ["8"]


def test_sensing_again_replaces_in_that_graph_only(plant):
    plant.update("INSERT DATA { p:g p:reads 1, 2 . p:h p:reads 6 GRAPH p:other { p:g p:reads 9 } }")
    plant.update("INSERT DATA { p:g p:reads 2 } ; INSERT DATA { p:g p:reads 3 }")
    assert values(plant, "p:g p:reads ?v") == ["2", "3", "9"]
    assert values(plant, "p:h p:reads ?v") == ["6"]


def test_an_export_loads_into_a_new_store(plant, kb, tmp_path):
    plant.export(dump := io.BytesIO())
    (tmp_path / "dump.nq").write_bytes(dump.getvalue())
    kb.install(write_pack(tmp_path / "plant", PLANT))
    kb.load(tmp_path / "dump.nq")
    assert values(kb, "p:one p:setting ?v") == ["5"]


@pytest.mark.parametrize(
    ("turtle", "code"),
    [
        ("<urn:plant:loose> doxa:kind doxa:Derived .", "derived-fact"),
        ("<urn:plant:loose> doxa:kind doxa:Exogeneous .", "bad-pack"),
        ("<urn:plant:reads> doxa:kind doxa:Static .", "bad-pack"),
        ("<urn:plant:reads> doxa:maxAge 'soon' .", "bad-pack"),
        ("<urn:plant:reads> doxa:maxAge -5 .", "bad-pack"),
    ],
)
def test_a_pack_whose_kinds_cannot_hold_is_refused(plant, tmp_path, turtle, code):
    plant.update("INSERT DATA { p:a p:loose p:b }")
    assert refusal(plant.install, write_pack(tmp_path / "more", turtle)).code == code
