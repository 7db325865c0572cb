"""Running totals agree with adding everything up again, which Oxigraph does here."""

import random
from decimal import Decimal

import pytest

from doxa.gate.algebra import parse
from doxa.rdf.paths import HERE
from doxa.rdf.vocabulary import PREFIXES
from tests.beliefs.support import write_pack

X = {**PREFIXES, "": "urn:x:"}
QUESTIONS = {
    "sum": ("SUM(?n)", "?m :in ?box ; a :Item ; :size ?n"),
    "count": ("COUNT(?m)", "?m :in ?box ; a :Item"),
    "inferred": ("SUM(?n)", "?m :in ?box ; a :Thing ; :size ?n"),
    "absent": ("COUNT(?m)", "?m :in ?box ; :loose true"),
    "pairs": ("COUNT(?m)", "?m :in ?box ; :size ?n"),
}
SHAPE = """:{name} sh:targetClass :Ask ; sh:sparql [ sh:select '''
    SELECT $this ({total} AS ?value) {{ $this :about ?box . {members} }} GROUP BY $this ''' ] ."""
PACK = """@prefix : <urn:x:> .
:Item rdfs:subClassOf :Thing .
:Ask a doxa:ActionClass, sh:NodeShape ; sh:property [ sh:path :about ; sh:nodeKind sh:IRI ] .
"""
RULE = "CONSTRUCT { ?m :loose true } WHERE { ?m :in ?box FILTER NOT EXISTS { ?m a :Item } }"
FACTS = [
    *(":in :a", ":in :b", "a :Item", "a :Thing"),
    *(":size 1", ":size -4", ":size 0.25", ":size 19.90"),
]


def test_totals_follow_random_changes(kb, tmp_path):
    """Box a is full enough for its totals to be kept, and box b is not."""
    shapes = (SHAPE.format(name=n, total=t, members=m) for n, (t, m) in QUESTIONS.items())
    pack = write_pack(tmp_path / "boxes", PACK + "\n".join(shapes))
    (pack / "rules").mkdir()
    (pack / "rules" / "loose.rq").write_text(RULE)
    kb.install(pack)
    kb.update(f"INSERT DATA {{ {' '.join(f':filler{n} :in :a .' for n in range(20))} }}")
    chance, seen = random.Random(5), set()
    for _ in range(60):
        for _ in range(chance.randint(1, 2)):
            facts = (f":m{chance.randrange(4)} {chance.choice(FACTS)} ." for _ in range(3))
            kb.update(
                f"{chance.choice(['INSERT', 'INSERT', 'DELETE'])} DATA {{ {' '.join(facts)} }}"
            )
        box = chance.choice(["urn:x:a", "urn:x:a", "urn:x:b"])
        verdict = kb.validate({"@type": "Ask", "about": box})
        expected = {
            f":{name}": Decimal(row["v"].value)
            for name, (total, members) in QUESTIONS.items()
            for row in kb.query(
                f"SELECT ({total} AS ?v) {{ {members} FILTER (?box = <{box}>) }} GROUP BY ?box"
            )
        }
        assert {v["shape"]: Decimal(v["value"]) for v in verdict["violations"]} == expected
        seen.update(expected)
    assert len(seen) == len(QUESTIONS)

    kb.update('INSERT DATA { :odd :in :a ; a :Item ; :size "large" }')
    assert "cannot be added up" in kb.validate({"@type": "Ask", "about": "urn:x:a"})["summary"]


@pytest.mark.parametrize(
    ("totals", "where", "is_totalled"),
    [
        ("(SUM(?n) AS ?v)", "FILTER (?box != :a)", True),
        ("(COUNT(?m) AS ?v)", "", True),
        ("(SUM(?n) AS ?v)", "FILTER (?n > 1)", False),
        ("(SUM(?n) AS ?v)", "FILTER NOT EXISTS { ?m :void true }", False),
        ("(SUM(?n) AS ?v)", "?other :holds ?m", False),
        ("(SUM(?n) AS ?v)", "?m :a/:b :c", False),
        ("(SUM(?n) AS ?v) (COUNT(?m) AS ?w)", "", False),
        ("(SUM(DISTINCT ?n) AS ?v)", "", False),
        ("(MAX(?n) AS ?v)", "", False),
    ],
)
def test_only_members_that_nothing_else_uses_are_totalled(totals, where, is_totalled):
    text = f"SELECT $this {totals} {{ $this :about ?box . ?m :in ?box ; :size ?n . {where} }}"
    pattern = parse(f"{text} GROUP BY $this", "SELECT", X, ["?this"], HERE)
    assert ("Subtotal(" in repr(pattern)) == is_totalled
