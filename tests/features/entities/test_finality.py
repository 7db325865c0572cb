"""`doxa:finalWhen`, in a pack other than the memory pack."""

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.features.ontologies.vetting import vet
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack, read_pack
from doxa.settings import Settings
from tests.features.ontologies.support import HEADER, saved

FINES = f"""{HEADER}
lib:Fine rdfs:subClassOf mem:Entity .
lib:LateFee rdfs:subClassOf lib:Fine .
lib:FineShape sh:targetClass lib:Fine ; sh:property
    [ sh:path lib:state ; sh:in ("due" "paid" "waived") ; sh:maxCount 1 ] ,
    [ sh:path lib:reader ; sh:class mem:Person ; sh:maxCount 1 ] .
"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    home = tmp_path_factory.mktemp("fines")
    with KnowledgeBase(home / "store") as kb:
        final = 'lib:Fine doxa:finalWhen (lib:state "paid" "waived") .'
        kb.install(saved(home, {"fines.ttl": FINES + final}))
        yield kb


@pytest.mark.parametrize(("type", "state"), [("Fine", "paid"), ("LateFee", "waived")])
def test_an_entity_changes_until_it_is_final(kb, type, state):
    fine, reader = f"e:{state}", f"e:reader-{state}"
    kb.update(f"""INSERT DATA {{
        {reader} a mem:Person ; mem:name "Ann" . {fine} a lib:{type} ; lib:state "due" }}""")
    kb.update(f"INSERT DATA {{ {fine} lib:reader {reader} }}")
    kb.update(f"""DELETE DATA {{ {fine} lib:state "due" }} ;
        INSERT DATA {{ {fine} lib:state "{state}" }}""")

    for update, code in [
        (f"INSERT DATA {{ {fine} lib:amount 1 }}", "immutable"),
        (f'DELETE DATA {{ {fine} lib:state "{state}" }}', "immutable"),
        (f"DELETE WHERE {{ {fine} ?p ?o }}", "immutable"),
        (f"DELETE WHERE {{ {reader} ?p ?o }}", "in-use"),
    ]:
        with pytest.raises(DoxaError, match=f"the {type} {state}, which is {state}") as refusal:
            kb.update(update)
        assert refusal.value.code == code


def test_the_declaration_is_no_data(kb):
    assert not kb.query("ASK { { ?type doxa:finalWhen ?list } UNION { ?cell rdf:first ?value } }")


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ('lib:Book doxa:finalWhen (lib:state "paid")', "only to a subclass of mem:Entity"),
        ('lib:Fine doxa:finalWhen "paid"', "a list of a property and its values"),
        ("lib:Fine doxa:finalWhen (lib:state)", "a list of a property and its values"),
        ('lib:Fine doxa:finalWhen (lib:status "paid")', "names lib:status"),
        ('lib:Fine doxa:finalWhen (lib:state "payed")', "due, paid, waived"),
    ],
)
def test_a_declaration_that_could_never_apply_is_refused(declaration, words):
    pack = Pack("library", {"fines.ttl": f"{FINES} {declaration} ."})
    with pytest.raises(DoxaError, match=words):
        vet(pack, Ontology([read_pack("memory")]), Settings())
