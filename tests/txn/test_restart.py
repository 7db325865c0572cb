"""What a store answers does not depend on how its index came about."""

from doxa import KnowledgeBase
from tests.servers import doxa

ALL = "SELECT * { ?s ?p ?o }"
FAMILY = """INSERT DATA {
    <urn:x:parent> rdfs:subPropertyOf <urn:x:ancestor> . <urn:x:ancestor> a owl:TransitiveProperty .
    <urn:x:a> <urn:x:parent> <urn:x:b> .
    <urn:x:b> <urn:x:parent> <urn:x:c> ; <urn:x:owes> 19.90 }"""


def triples(kb):
    return sorted(tuple(map(str, row.values())) for row in kb.query(ALL))


def test_a_restart_and_a_rebuilt_index_answer_the_same(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.update(FAMILY)
        assert kb.query("ASK { <urn:x:a> <urn:x:ancestor> <urn:x:c> }")
        before = triples(kb)
    with KnowledgeBase(tmp_path) as kb:
        assert triples(kb) == before
    assert doxa("reindex", "--data", tmp_path).returncode == 0
    with KnowledgeBase(tmp_path) as kb:
        assert triples(kb) == before


def test_a_restart_does_not_reason_again(tmp_path):
    """Only the writer reasons, and in so little memory it cannot even start."""
    with KnowledgeBase(tmp_path) as kb:
        kb.update(FAMILY)
    inferred = "ASK { <urn:x:a> <urn:x:ancestor> <urn:x:c> }"
    assert doxa("query", inferred, "--data", tmp_path, writer_memory_mb=1).stdout == "true\n"
    assert doxa("reindex", "--data", tmp_path, writer_memory_mb=1).returncode == 1


def test_a_proof_is_the_same_just_after_a_write_as_later(kb):
    kb.update("INSERT DATA { <urn:x:p> rdfs:domain <urn:x:C> }")
    for node in "<urn:x:a>", "<urn:x:b>", "<urn:x:c>":
        kb.query("ASK {}")
        kb.update(f"INSERT DATA {{ {node} <urn:x:p> 1, 2, 3, 4, 5, 6, 7, 8 }}")
        first, second = (kb.explain(node, "rdf:type", "<urn:x:C>") for _ in range(2))
        assert first["holds"]
        assert first == second


def test_compacting_leaves_fewer_files_and_the_same_answers(tmp_path):
    for n in range(2):
        with KnowledgeBase(tmp_path) as kb:
            kb.update(f"{FAMILY} ; INSERT DATA {{ <urn:x:c> <urn:x:parent> <urn:x:{n}> }}")
            before = triples(kb)
            assert doxa("compact", "--data", tmp_path).returncode == 1
    files = len(list((tmp_path / "index").glob("*.sst")))
    assert doxa("compact", "--data", tmp_path).returncode == 0
    assert len(list((tmp_path / "index").glob("*.sst"))) < files
    with KnowledgeBase(tmp_path) as kb:
        assert triples(kb) == before
