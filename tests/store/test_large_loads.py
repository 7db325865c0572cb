"""A large load is written while it is reasoned about, and is still whole or not at all."""

import pytest

from doxa import DoxaError, KnowledgeBase

SIZE = 21_000
AXIOM = "INSERT DATA { <urn:x:p> rdfs:domain <urn:x:C> }"
DERIVED = "<urn:x:a> <urn:x:derived> <urn:x:b> .\n"


def lines(first):
    return "".join(f"<urn:x:{n}> <urn:x:p> <urn:x:o> .\n" for n in range(first, first + SIZE))


def counts(kb):
    patterns = "GRAPH ?g { ?s <urn:x:p> ?o }", "?s <urn:x:p> ?o", "?s a <urn:x:C>"
    return [int(kb.query(f"SELECT (COUNT(*) AS ?n) {{ {p} }}")[0]["n"].value) for p in patterns]


def test_a_refused_one_leaves_nothing_and_a_later_one_replaces_an_earlier(tmp_path):
    file, pack = tmp_path / "data.nt", tmp_path / "pack"
    pack.mkdir()
    (pack / "kinds.ttl").write_text(
        "<urn:x:derived> a <http://www.w3.org/2002/07/owl#ObjectProperty> ; "
        "<urn:doxa:vocab:kind> <urn:doxa:vocab:Derived> ."
    )
    with KnowledgeBase(tmp_path / "store") as kb:
        kb.install(pack)
        kb.update(AXIOM)
        file.write_text(lines(-SIZE) + DERIVED)
        with pytest.raises(DoxaError, match="is Derived"):
            kb.load(file, graph="urn:x:g")
        assert counts(kb) == [0, 0, 0]

        # The writer's clone takes the index's place now, with whatever it holds.
        for first in 0, SIZE:
            file.write_text(lines(first))
            kb.load(file, graph="urn:x:g", replace=True)
            assert counts(kb) == [SIZE] * 3
