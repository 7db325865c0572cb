"""Running totals agree with adding everything up again, which Oxigraph does here."""

import random
from decimal import Decimal

import pytest

from doxa.rdf.paths import HERE
from doxa.rdf.vocabulary import PREFIXES
from doxa.sparql import parse_tree
from doxa.sparql.evaluator.planner import planned
from tests.features.beliefs.support import write_pack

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
    pattern, _ = planned(parse_tree(f"{text} GROUP BY $this", X).select, {"?this": HERE})
    assert ("Subtotal(" in repr(pattern)) == is_totalled


def generated_question(chance):
    """A total over members, with filters and keys that use the values which mark those members."""
    marks = chance.sample(["?m :in ?box", "?m a :Item", "?m a :Thing", "?m :by ?who"], 2)
    marks += chance.sample(["?m :in ?box", "?m :size ?n", "?m :size 19.9", "?m :size ?given"], 1)
    total = chance.choice(["SUM(?n)", "SUM(?n)", "COUNT(?m)"])
    marks += ["?m :size ?n"] * (total == "SUM(?n)" and "?m :size ?n" not in marks)
    inner = " . ".join(marks)
    used = [name for name in ("?box", "?who") if name in inner]
    filters = [
        *(f"FILTER NOT EXISTS {{ {name} :exempt true }}" for name in used),
        *(f"FILTER ({name} != :b)" for name in used),
        "",
    ]
    keys = " ".join(["$this", *(name for name in used if chance.random() < 0.7)])
    own = "$this :about ?box ; :by ?who ; :size ?given ."
    where = f"{inner} {chance.choice(filters)}"
    if chance.random() < 0.5:
        return f"SELECT $this ({total} AS ?value) {{ {own} {where} }} GROUP BY {keys}"
    subquery = f"SELECT {keys} ({total} AS ?value) {{ {where} }} GROUP BY {keys}"
    return f"SELECT $this ?value {{ {own} {{ {subquery} }} }}"


@pytest.mark.parametrize("seed", range(2))
def test_generated_totals_agree_with_reading_each_row(kb, tmp_path, seed):
    """An empty OPTIONAL changes no answer, and keeps a query from being totalled."""
    chance, turtle = random.Random(seed), PACK
    turtle += ":Ask rdfs:subClassOf :Item ; sh:property [ sh:path :by ; sh:nodeKind sh:IRI ], "
    turtle += "[ sh:path :in ; sh:nodeKind sh:IRI ], [ sh:path :size ; sh:datatype xsd:decimal ] ."
    totalled = 0
    for n in range(30):
        query = generated_question(chance)
        plain = query.replace("} GROUP BY", "OPTIONAL {} } GROUP BY")
        for name, text in ("Total", query), ("Plain", plain):
            turtle += f':{name}{n} sh:targetClass :Ask ; sh:sparql [ sh:select "{text}" ] .\n'
            is_totalled = "Subtotal(" in repr(planned(parse_tree(text, X).select, {"?this": HERE}))
            assert name == "Total" or not is_totalled
            totalled += is_totalled
    assert totalled > 20
    kb.install(write_pack(tmp_path / "boxes", turtle))

    facts = [*FACTS, ":by :ann", ":by :bob", ":size 19.9", ":size 1.0", ":size 2e0"]
    crowd = (f":m{n} :in :a ; a :Item ; :by :ann ; :size {n}.50 ." for n in range(4, 16))
    kb.update(f"INSERT DATA {{ :bob :exempt true . {' '.join(crowd)} }}")
    answered = set()
    for _ in range(25):
        some = " ".join(f":m{chance.randrange(6)} {chance.choice(facts)} ." for _ in range(4))
        verb, graph = chance.choice(["INSERT", "INSERT", "DELETE"]), chance.choice("gh")
        kb.update(f"{verb} DATA {{ GRAPH :{graph} {{ {some} }} }}")
        box, who = f"urn:x:{chance.choice('aab')}", f"urn:x:{chance.choice(['ann', 'bob'])}"
        action = {"@type": "Ask", "about": box, "in": box, "by": who, "size": "19.90"}
        found = {"Total": set(), "Plain": set()}
        for violation in kb.validate(action)["violations"]:
            found[violation["shape"][1:6]].add((violation["shape"][6:], violation["value"]))
        assert found["Total"] == found["Plain"]
        answered.update(number for number, _ in found["Total"])
    assert len(answered) > 25
