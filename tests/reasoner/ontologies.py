"""Random ontologies and rules, over so few names that they keep running into one another."""

import os
import re

from doxa.access.graphs import DEFAULT
from tests.reasoner.support import turtle

# C stands for a class, P for a property, I for an individual and V for a literal.
FACTS = ["I P I"] * 5 + ["I a C"] * 3 + ["I :d V"]
EQUATING = [
    "I owl:sameAs I",
    "P a owl:FunctionalProperty",
    "P a owl:InverseFunctionalProperty",
    "C owl:hasKey (P)",
    "C owl:hasKey (:d P)",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxCardinality 1 ]",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxQualifiedCardinality 1 ; owl:onClass C ]",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxQualifiedCardinality 1 ; owl:onClass owl:Thing]",
]
DEFINING = [
    "C a owl:Class",
    "P a owl:ObjectProperty",
    ":d a owl:DatatypeProperty",
    *["C rdfs:subClassOf C", "P rdfs:subPropertyOf P", "P a owl:TransitiveProperty"] * 2,
    "C owl:equivalentClass C",
    "P owl:equivalentProperty P",
    "P rdfs:domain C",
    "P rdfs:range C",
    "P owl:inverseOf P",
    "P a owl:SymmetricProperty",
    "P owl:propertyChainAxiom (P P)",
    "P owl:propertyChainAxiom (P P P)",
    "C owl:intersectionOf (C C)",
    "C owl:unionOf (C C)",
    "C owl:oneOf (I I)",
    "C owl:onProperty P ; owl:someValuesFrom C",
    "[ owl:onProperty P ; owl:someValuesFrom C ] rdfs:subClassOf C",
    "[ owl:onProperty P ; owl:someValuesFrom owl:Thing ] rdfs:subClassOf C",
    "C owl:onProperty P ; owl:allValuesFrom C",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:allValuesFrom C ]",
    "C owl:equivalentClass [ owl:onProperty P ; owl:hasValue I ]",
    "C owl:equivalentClass [ owl:onProperty :d ; owl:hasValue V ]",
]
CLASHING = [
    "I owl:differentFrom I",
    "C owl:disjointWith C",
    "C owl:complementOf C",
    "C rdfs:subClassOf owl:Nothing",
    "P a owl:IrreflexiveProperty",
    "P a owl:AsymmetricProperty",
    "P owl:propertyDisjointWith P",
    "[] a owl:AllDifferent ; owl:members (:i0 :i1 :i2)",
    "[] a owl:AllDifferent ; owl:distinctMembers (:i3 :i4)",
    "[] a owl:AllDisjointClasses ; owl:members (C C C)",
    "[] a owl:AllDisjointProperties ; owl:members (P P)",
    "[] owl:sourceIndividual I ; owl:assertionProperty P ; owl:targetIndividual I",
    "[] owl:sourceIndividual I ; owl:assertionProperty :d ; owl:targetValue V",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxCardinality 0 ]",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxQualifiedCardinality 0 ; owl:onClass C ]",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:maxQualifiedCardinality 0 ; owl:onClass owl:Thing]",
]
USUAL = FACTS * 8 + DEFINING * 2 + EQUATING + CLASHING
# Axioms that are themselves inferred, and literals where owlrl would make them subjects.
ODD = [
    "C owl:sameAs C",
    "P owl:sameAs P",
    "C P C",
    "P P P",
    "P rdfs:subPropertyOf rdfs:subClassOf",
    "P rdfs:subPropertyOf rdfs:subPropertyOf",
    "P rdfs:subPropertyOf rdf:type",
    "P rdfs:subPropertyOf owl:sameAs",
    "P a C . C rdfs:subClassOf owl:TransitiveProperty",
    "I P 1",
    "I P 1.0",
    "I P 2",
    "P rdfs:range xsd:integer",
    "C owl:onProperty P ; owl:someValuesFrom xsd:integer",
    "C owl:onProperty P ; owl:hasValue 1.0",
    "P rdfs:subPropertyOf [ owl:inverseOf P ]",
    "P owl:propertyChainAxiom (P [ owl:inverseOf P ])",
    "C owl:onProperty [ owl:inverseOf P ] ; owl:someValuesFrom C",
    "[ owl:inverseOf P ] a owl:TransitiveProperty",
    "C owl:intersectionOf (C owl:Thing)",
    "P rdfs:subPropertyOf _:s . P owl:propertyChainAxiom (_:s P)",
    "_:s owl:propertyChainAxiom (P P) ; rdfs:subPropertyOf P",
    "P owl:equivalentProperty _:s . C owl:onProperty _:s ; owl:hasValue I",
    "C rdfs:subClassOf owl:Nothing ; a owl:Class",
    "I a owl:Thing",
    "I P []",
]

_NAMES = {
    "C": [f":C{n}" for n in range(5)],
    "P": [f":p{n}" for n in range(4)],
    "I": [f":i{n}" for n in range(5)],
    "V": ['"x"', '"y"'],
}
LEVELS = 3


def seeds(count):
    """DOXA_TEST_EFFORT=50 tries fifty times as many."""
    return range(count * int(os.environ.get("DOXA_TEST_EFFORT", "1")))


def writes(random, forms, graphs, count, whole=True):
    """Quads to add and to remove. Unless axioms stay `whole`, their triples go separate ways."""
    stated = []
    for number in range(count):
        old = random.sample(stated, min(len(stated), random.choice([0, 0, 1, 1, 1, 4])))
        new = []
        for _ in range(random.choice([0, 1, 1, 3]) if number else 22):
            if stated and random.random() < 0.2:  # The same again, in another graph.
                triples = [quad[:3] for quad in random.choice(old or stated)]
            else:
                triples = statement(random, forms)
            graph = random.choice(graphs)
            quads = [(*t, graph if whole or random.random() < 0.9 else DEFAULT) for t in triples]
            new += [quads] if whole else [[quad] for quad in quads]
        stated = [quads for quads in stated if quads not in old] + new
        kept = {quad for quads in stated for quad in quads}
        yield [q for qs in new for q in qs], [q for qs in old for q in qs if q not in kept]


def statement(random, forms):
    """The triples of one fact or axiom."""
    triples = turtle(_filled(random, random.choice(forms), _NAMES) + " .")
    blanks = dict.fromkeys(term for triple in triples for term in triple if term[0] == "_")
    names = {blank: f"_:b{random.getrandbits(40):x}" for blank in blanks}
    return tuple(tuple(names.get(term, term) for term in triple) for triple in triples)


def _filled(random, form, names):
    return re.sub(
        r"(?<![\w:?])[A-Z]\b", lambda letter: random.choice(names.get(letter[0], letter[0])), form
    )


# A rule of one level concludes that level's property H or class K. It may read those, and any lower
# property Q or class D, but only the lower ones under NOT EXISTS.
_RULES = [
    "{ ?x a K } WHERE { ?x a D FILTER NOT EXISTS { ?x Q ?y } }",
    "{ ?x a K } WHERE { ?y Q ?x FILTER NOT EXISTS { ?x a D } }",
    "{ ?x H ?y } WHERE { ?x Q ?y FILTER NOT EXISTS { ?y Q ?x } }",
    "{ ?x H ?y } WHERE { ?x Q ?y FILTER NOT EXISTS { ?y Q ?z . ?z a D } FILTER(?x != ?y) }",
    "{ ?x H ?z } WHERE { ?x H ?y . ?y Q ?z FILTER NOT EXISTS { ?z a D } }",
    "{ ?x a K } WHERE { ?x Q ?y FILTER NOT EXISTS { ?x Q ?z FILTER NOT EXISTS { ?z a D } } }",
    "{ ?x a K } WHERE { ?x Q ?y FILTER NOT EXISTS { ?x Q ?z FILTER(?z != ?y) } }",
    "{ ?x a K } WHERE { ?x a D FILTER NOT EXISTS { { ?x Q I } UNION { I Q ?x } } }",
    "{ I a K } WHERE { FILTER NOT EXISTS { ?x a D } }",
    "{ ?x H ?v } WHERE { ?x :d ?w BIND(UCASE(?w) AS ?v) FILTER NOT EXISTS { ?x a D } }",
    "{ ?x H ?y . ?y a K } WHERE { { ?x Q ?y } UNION { ?y H ?x } }",
    "{ ?x H ?z } WHERE { ?x H ?y . ?y H ?z }",
    "{ ?y a K } WHERE { ?x a K ; Q ?y FILTER EXISTS { ?y Q ?z } }",
]
ON_DERIVED = [
    form.replace("#", str(level)).replace("+", str(level + 1))
    for level in range(LEVELS)
    for form in [
        ":h# a owl:TransitiveProperty",
        ":h# a owl:SymmetricProperty",
        ":h# rdfs:domain :K#",
        ":h# rdfs:subPropertyOf :h+",
        ":K# rdfs:subClassOf :K+",
        "C rdfs:subClassOf :K#",
        "[ owl:onProperty P ; owl:someValuesFrom :K# ] rdfs:subClassOf :K#",
        "I :h# I",
        "I a :K#",
    ]
]


def rule(random, level):
    names = {
        "H": [f":h{level}"],
        "K": [f":K{level}"],
        "Q": _NAMES["P"][:3] + [f":h{lower}" for lower in range(level)] * 2,
        "D": _NAMES["C"][:3] + [f":K{lower}" for lower in range(level)] * 2,
        "I": _NAMES["I"],
    }
    return "CONSTRUCT " + _filled(random, random.choice(_RULES), names)
