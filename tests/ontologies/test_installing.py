import pytest

from doxa import DoxaError
from tests.ontologies.support import HEADER, LIBRARY, changed, saved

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
