"""A pack with a rule of each sort that a load has to keep, and ways to compare stores."""

from doxa import KnowledgeBase
from tests.reasoner.support import declared
from tests.reasoner.test_service import pack

AXIOMS = """
:Cat rdfs:subClassOf :Pet ; owl:disjointWith :Dog .
:within a owl:TransitiveProperty .
:reads doxa:kind doxa:Exogenous .
:born doxa:kind doxa:Static .
:adjoins a owl:SymmetricProperty ; doxa:kind doxa:Static .
:seen doxa:kind doxa:Exogenous ; doxa:maxAge 3600 .
:Open doxa:kind doxa:Controllable .
[ owl:intersectionOf (:Door :Unlocked) ] rdfs:subClassOf :Open .
:OrderShape a sh:NodeShape ; sh:targetClass :Order ;
    sh:property [ sh:path :buyer ; sh:minCount 1 ; sh:maxCount 1 ; sh:class :Buyer ] .
"""
FREE = "CONSTRUCT { ?x a :Free } WHERE { ?x a :Room FILTER NOT EXISTS { ?x :guest ?y } }"


def opened(folder, **settings):
    kb = KnowledgeBase(folder / "store", **settings)
    kb.install(pack(folder, AXIOMS, free=FREE))
    return kb


def file_of(folder, text, name="data.ttl"):
    (folder / name).write_text(declared(text))
    return folder / name


def filler(count, name="f"):
    return " ".join(f":{name}{n} :weighs {n} ." for n in range(count))


def facts(kb, pattern="?s ?p ?o"):
    """Of the tests' own subjects, with inferences."""
    query = f"SELECT ?s ?p ?o {{ {pattern} FILTER STRSTARTS(STR(?s), 'urn:x:') }}"
    rows = kb.query(declared(query))
    return sorted(tuple(str(row[name]) for name in "spo") for row in rows)


def holds(kb, pattern):
    return bool(kb.query(declared(f"ASK {{ {pattern} }}")))
