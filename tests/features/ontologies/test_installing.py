import json

import pytest

from doxa import DoxaError, KnowledgeBase
from tests.features.ontologies.support import HEADER, LIBRARY, changed, saved
from tests.servers import doxa

LONG_TITLES = changed("sh:datatype xsd:string ; sh:minCount", "sh:minLength 5 ; sh:minCount")


def test_an_upgrade_swaps_axioms_rules_and_shapes_unless_stored_data_breaks_them(kb, tmp_path):
    extras = {
        "more.ttl": HEADER + "lib:Book rdfs:subClassOf lib:Item .",
        "rules/named.rq": "CONSTRUCT { ?b a lib:Named } { ?b lib:title ?t }",
    }
    first = saved(tmp_path / "1", LIBRARY | extras)
    assert kb.install(first)["changed"] and not kb.install(first)["changed"]
    kb.update('INSERT DATA { lib:emma a lib:Book ; lib:title "Emma" }')
    assert kb.query("ASK { lib:emma a lib:Item, lib:Named }")

    commit, second = kb.commit, saved(tmp_path / "2", LONG_TITLES)
    with pytest.raises(DoxaError) as refusal:
        kb.install(second)
    assert [(v["focus"], v["value"]) for v in refusal.value.extra["violations"]] == [
        ("lib:emma", "Emma")
    ]
    assert kb.commit == commit and kb.query("ASK { lib:emma a lib:Item, lib:Named }")

    kb.update('DELETE WHERE { ?b lib:title ?t } ; INSERT DATA { lib:emma lib:title "Emma (1815)" }')
    kb.install(second)
    assert not kb.query("ASK { lib:emma a ?c FILTER (?c IN (lib:Item, lib:Named)) }")
    short = 'INSERT DATA { lib:kim a lib:Book ; lib:title "Kim" }'
    with pytest.raises(DoxaError, match="length of at least 5"):
        kb.update(short)

    kb.install(first)
    kb.update(short)
    assert kb.query("ASK { lib:kim a lib:Item, lib:Named }")


def test_a_registered_context_serves_loads_and_actions(kb, tmp_path):
    url = "https://library.example.org/context"
    names = {"Buch": "lib:Book", "Titel": "lib:title", "Ausleihe": "lib:Lend", "Tage": "lib:days"}
    registered = {
        "contexts.ttl": HEADER + f'<{url}> doxa:context "german.jsonld" .',
        "german.jsonld": json.dumps({"@context": names}),
    }
    book = {"@context": url, "@id": "lib:emma", "@type": "Buch", "Titel": "Emma"}
    (file := tmp_path / "emma.jsonld").write_text(json.dumps(book))
    with pytest.raises(DoxaError, match="doxa:context"):
        kb.load(file)

    kb.install(saved(tmp_path, LIBRARY | registered))
    kb.load(file)
    loan = {"@context": url, "@type": "Ausleihe", "book": "lib:emma", "Tage": 7}
    assert kb.propose(loan)["committed"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("sh:minCount", "sh:mincount", "the nearest name is sh:minCount"),
        ("$this lib:book/", "FILTER (lib:isLate($this)) $this ", "the gate does not have"),
        ("sh:description", "sh:js [] ; sh:description", "sh:js"),
    ],
)
def test_a_server_refuses_a_shape_that_would_not_be_enforced(server, old, new, words):
    ada = server.client("ada")
    before = ada.get("/schema").json()
    response = ada.put("/ontologies/library", json={"files": changed(old, new)})
    assert (response.status_code, response.json()["code"]) == (422, "bad-pack")
    assert words in response.json()["detail"]
    assert ada.get("/schema").json() == before


def test_a_datatype_is_judged_as_written_after_a_restart_and_a_rebuild(tmp_path):
    """The index holds this count as an xsd:integer, and this price as 19.9."""
    shape = """lib:Stock sh:targetSubjectsOf lib:copies ; sh:property
        [ sh:path lib:copies ; sh:datatype xsd:nonNegativeInteger ] ,
        [ sh:path lib:price ; sh:datatype xsd:decimal ; sh:pattern "[.][0-9]{2}$" ] ."""
    store, terms = tmp_path / "store", 'lib:copies "3"^^xsd:nonNegativeInteger ; lib:price 19.90'
    with KnowledgeBase(store) as kb:
        kb.install(saved(tmp_path, {"stock.ttl": HEADER + shape}))
        kb.update(f"INSERT DATA {{ lib:emma {terms} }}")
    for copies in 4, 5:
        with KnowledgeBase(store) as kb:
            kb.update(f'INSERT DATA {{ lib:emma lib:copies "{copies}"^^xsd:nonNegativeInteger }}')
            with pytest.raises(DoxaError) as refusal:
                kb.update("INSERT DATA { lib:emma lib:copies 9 }")
            assert [v["value"] for v in refusal.value.extra["violations"]] == ["9"]
        assert copies == 5 or doxa("reindex", "--data", store).returncode == 0
