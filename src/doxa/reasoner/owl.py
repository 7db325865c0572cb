"""The OWL 2 RL/RDF rules, under their W3C names: `axioms | facts => conclusions`.

The axioms are matched when the program is compiled, and the facts when it runs. Triples with a
literal subject and triples true of everything are never stored. So eq-ref, dt-type2, dt-eq and
dt-diff have no rows of their own: each rule that could use what they conclude has a second row
that tests the literals instead.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import ne

from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDFS, SCHEMA_HTTP, with_http, with_https
from doxa.reasoner.datatypes import (
    DATATYPES,
    has_other_spellings,
    have_different_values,
    have_same_value,
    is_datatype,
    is_member,
    is_outside,
    respelt,
)
from doxa.reasoner.notation import ListTemplate, Template, atoms, rule, step, when
from doxa.reasoner.rules import SAME_AS, TYPE, Condition

_ANNOTATIONS = """rdfs:label rdfs:comment rdfs:seeAlso rdfs:isDefinedBy owl:deprecated
    owl:versionInfo owl:priorVersion owl:backwardCompatibleWith owl:incompatibleWith"""

_DISTINCT = when(ne, "?y1 ?y2")
_DIFFERENT_VALUES = when(have_different_values, "?y1 ?y2")
_ONE_VALUE = (_DISTINCT, when(have_same_value, "?y1 ?y2"))
_DATATYPE = when(is_datatype, "?c")
# eq-sym and eq-trans already carry equality through equality.
_NOT_EQUALITY = when(ne, "?p owl:sameAs")

_NEGATIVE = "?x owl:sourceIndividual ?i . ?x owl:assertionProperty ?p"
_SOME = "?x owl:someValuesFrom ?c . ?x owl:onProperty ?p"
_ALL = "?x owl:allValuesFrom ?c . ?x owl:onProperty ?p"
_VALUE = "?x owl:hasValue ?y . ?x owl:onProperty ?p"
_MAX = "?x owl:maxCardinality {} . ?x owl:onProperty ?p"
_QUALIFIED = "?x owl:maxQualifiedCardinality {} . ?x owl:onProperty ?p . ?x owl:onClass {}"
_QUALIFIED_DATA = "?x owl:maxQualifiedCardinality {} . ?x owl:onProperty ?p . ?x owl:{} ?c"
_QUALIFIERS = ("onClass", "onDataRange")
_TWO_VALUES = "?u a ?x . ?u ?p ?y1 . ?u ?p ?y2"
_TWO_RESTRICTIONS = (
    "?c1 owl:{0} {1} . ?c1 owl:onProperty {2} . ?c2 owl:{0} {3} . ?c2 owl:onProperty {4}"
)
_RESPELT_KEYS = 4


def _not_nothing(variable: str) -> Condition:
    """owl:Nothing is below every class. If that were a premise, one clash would put its subject in
    all of them, to be found by every query and judged by every shape."""
    return when(ne, f"{variable} owl:Nothing")


def _respelt(a: str, b: str) -> tuple[Condition, Condition]:
    """Bind either variable from the other, so that a join may start from both sides."""
    return Condition(respelt, (a,), b), Condition(respelt, (b,), a)


# fmt: off
EQUALITY = [
    rule("eq-sym",   "?x owl:sameAs ?y => ?y owl:sameAs ?x"),
    rule("eq-trans", "?x owl:sameAs ?y . ?y owl:sameAs ?z => ?x owl:sameAs ?z"),
    rule("eq-rep-s", "?s owl:sameAs ?t . ?s ?p ?o => ?t ?p ?o", _NOT_EQUALITY),
    rule("eq-rep-p", "?p owl:sameAs ?q . ?s ?p ?o => ?s ?q ?o"),
    rule("eq-rep-o", "?o owl:sameAs ?v . ?s ?p ?o => ?s ?p ?v", _NOT_EQUALITY),
    rule("eq-diff1", "?x owl:sameAs ?y . ?x owl:differentFrom ?y => false"),
    rule("eq-diff1", "?x owl:differentFrom ?x => false"),
]

# Not the W3C's. schema.org names each of its terms twice, and files use both names.
_TO_HTTPS = (Condition(with_https, ("?old",), "?new"), Condition(with_http, ("?new",), "?old"))
_VALUE_TO_HTTPS = (Condition(with_https, ("?y",), "?z"), Condition(with_http, ("?z",), "?y"))
SCHEMA_ORG = [
    rule("eq-schema", "?x a ?old => ?x a ?new", *_TO_HTTPS),
    rule("eq-schema", "?x ?old ?y => ?x ?new ?y", *_TO_HTTPS, when(lambda y: y not in SCHEMA_HTTP, "?y")),
    rule("eq-schema", "?x ?old ?y => ?x ?new ?z", *_TO_HTTPS, *_VALUE_TO_HTTPS),
]

PROPERTIES = [
    *(rule("prp-ap", f"=> {name} a owl:AnnotationProperty") for name in _ANNOTATIONS.split()),
    rule("prp-dom",  "?p rdfs:domain ?c | ?x ?p ?y => ?x a ?c"),
    rule("prp-rng",  "?p rdfs:range ?c | ?x ?p ?y => ?y a ?c"),
    rule("prp-fp",   "?p a owl:FunctionalProperty | ?x ?p ?y1 . ?x ?p ?y2 => ?y1 owl:sameAs ?y2", _DISTINCT),
    rule("prp-ifp",  "?p a owl:InverseFunctionalProperty | ?y1 ?p ?x . ?y2 ?p ?x => ?y1 owl:sameAs ?y2", _DISTINCT),
    rule("prp-irp",  "?p a owl:IrreflexiveProperty | ?x ?p ?x => false"),
    rule("prp-symp", "?p a owl:SymmetricProperty | ?x ?p ?y => ?y ?p ?x"),
    rule("prp-asyp", "?p a owl:AsymmetricProperty | ?x ?p ?y . ?y ?p ?x => false"),
    rule("prp-trp",  "?p a owl:TransitiveProperty | ?x ?p ?y . ?y ?p ?z => ?x ?p ?z"),
    rule("prp-spo1", "?p1 rdfs:subPropertyOf ?p2 | ?x ?p1 ?y => ?x ?p2 ?y"),
    rule("prp-eqp1", "?p1 owl:equivalentProperty ?p2 | ?x ?p1 ?y => ?x ?p2 ?y"),
    rule("prp-eqp2", "?p1 owl:equivalentProperty ?p2 | ?x ?p2 ?y => ?x ?p1 ?y"),
    rule("prp-pdw",  "?p1 owl:propertyDisjointWith ?p2 | ?x ?p1 ?y . ?x ?p2 ?y => false"),
    rule("prp-inv1", "?p1 owl:inverseOf ?p2 | ?x ?p1 ?y => ?y ?p2 ?x"),
    rule("prp-inv2", "?p1 owl:inverseOf ?p2 | ?x ?p2 ?y => ?y ?p1 ?x"),
    rule("prp-npa1", f"{_NEGATIVE} . ?x owl:targetIndividual ?j | ?i ?p ?j => false"),
    rule("prp-npa2", f"{_NEGATIVE} . ?x owl:targetValue ?v | ?i ?p ?v => false"),
]

CLASSES = [
    rule("cls-thing",    "=> owl:Thing a owl:Class"),
    rule("cls-nothing1", "=> owl:Nothing a owl:Class"),
    rule("cls-nothing2", "?x a owl:Nothing => false"),
    rule("cls-com",      "?c1 owl:complementOf ?c2 | ?x a ?c1 . ?x a ?c2 => false"),
    rule("cls-svf1",     f"{_SOME} | ?u ?p ?v . ?v a ?c => ?u a ?x", when(ne, "?c owl:Thing")),
    rule("cls-svf2",     "?x owl:someValuesFrom owl:Thing . ?x owl:onProperty ?p | ?u ?p ?v => ?u a ?x"),
    rule("cls-avf",      f"{_ALL} | ?u a ?x . ?u ?p ?v => ?v a ?c"),
    rule("cls-hv1",      f"{_VALUE} | ?u a ?x => ?u ?p ?y"),
    rule("cls-hv2",      f"{_VALUE} | ?u ?p ?y => ?u a ?x"),
    rule("cls-maxc1",    f"{_MAX.format(0)} | ?u a ?x . ?u ?p ?y => false"),
    rule("cls-maxc2",    f"{_MAX.format(1)} | {_TWO_VALUES} => ?y1 owl:sameAs ?y2", _DISTINCT),
    rule("cls-maxqc1",   f"{_QUALIFIED.format(0, '?c')} | ?u a ?x . ?u ?p ?y . ?y a ?c => false", when(ne, "?c owl:Thing")),
    rule("cls-maxqc2",   f"{_QUALIFIED.format(0, 'owl:Thing')} | ?u a ?x . ?u ?p ?y => false"),
    rule("cls-maxqc3",   f"{_QUALIFIED.format(1, '?c')} | {_TWO_VALUES} . ?y1 a ?c . ?y2 a ?c => ?y1 owl:sameAs ?y2", _DISTINCT, when(ne, "?c owl:Thing")),
    rule("cls-maxqc4",   f"{_QUALIFIED.format(1, 'owl:Thing')} | {_TWO_VALUES} => ?y1 owl:sameAs ?y2", _DISTINCT),
]

CLASS_AXIOMS = [
    rule("cax-sco",  "?c1 rdfs:subClassOf ?c2 | ?x a ?c1 => ?x a ?c2", _not_nothing("?c1")),
    rule("cax-eqc1", "?c1 owl:equivalentClass ?c2 | ?x a ?c1 => ?x a ?c2", _not_nothing("?c1")),
    rule("cax-eqc2", "?c1 owl:equivalentClass ?c2 | ?x a ?c2 => ?x a ?c1", _not_nothing("?c2")),
    rule("cax-dw",   "?c1 owl:disjointWith ?c2 | ?x a ?c1 . ?x a ?c2 => false"),
]

LITERALS = [
    *(rule("dt-type1", f"=> {datatype} a rdfs:Datatype") for datatype in DATATYPES),
    rule("dt-not-type", "?p rdfs:range ?c | ?x ?p ?v => false", _DATATYPE, when(is_outside, "?v ?c")),
    rule("dt-not-type", f"{_ALL} | ?u a ?x . ?u ?p ?v => false", _DATATYPE, when(is_outside, "?v ?c")),
    rule("dt-not-type", f"{_ALL} . ?c owl:intersectionOf ?list . ?c rdfs:subClassOf ?d | ?u a ?x . ?u ?p ?v => false", when(is_datatype, "?d"), when(is_outside, "?v ?d")),
    rule("dt-diff",     "?x owl:sameAs ?y1 . ?x owl:sameAs ?y2 => false", _DIFFERENT_VALUES),
    rule("dt-diff",     "?p a owl:FunctionalProperty | ?x ?p ?y1 . ?x ?p ?y2 => false", _DIFFERENT_VALUES),
    rule("dt-diff",     f"{_MAX.format(1)} | {_TWO_VALUES} => false", _DIFFERENT_VALUES),
    rule("dt-diff",     f"{_QUALIFIED.format(1, 'owl:Thing')} | {_TWO_VALUES} => false", _DIFFERENT_VALUES),
    *(rule("dt-diff",    f"{_QUALIFIED_DATA.format(1, on)} | {_TWO_VALUES} => false", _DATATYPE, _DIFFERENT_VALUES, when(is_member, "?y1 ?c"), when(is_member, "?y2 ?c")) for on in _QUALIFIERS),
    *(rule("cls-maxqc1", f"{_QUALIFIED_DATA.format(0, on)} | ?u a ?x . ?u ?p ?y => false", _DATATYPE, when(is_member, "?y ?c")) for on in _QUALIFIERS),
    rule("prp-ifp",     "?p a owl:InverseFunctionalProperty | ?y1 ?p ?v . ?y2 ?p ?w => ?y1 owl:sameAs ?y2", _DISTINCT, *_respelt("?v", "?w")),
    rule("cls-svf1",    f"{_SOME} | ?u ?p ?v => ?u a ?x", _DATATYPE, when(is_member, "?v ?c")),
    rule("cls-hv2",     f"{_VALUE} | ?u ?p ?v => ?u a ?x", when(has_other_spellings, "?y"), when(have_same_value, "?v ?y")),
    rule("prp-npa2",    f"{_NEGATIVE} . ?x owl:targetValue ?v | ?i ?p ?w => false", when(ne, "?v ?w"), when(have_same_value, "?v ?w")),
    rule("prp-pdw",     "?p1 owl:propertyDisjointWith ?p2 | ?x ?p1 ?y1 . ?x ?p2 ?y2 => false", *_ONE_VALUE),
]

SCHEMA = [
    rule("scm-cls",  "?c a owl:Class => ?c rdfs:subClassOf ?c . ?c owl:equivalentClass ?c . ?c rdfs:subClassOf owl:Thing . owl:Nothing rdfs:subClassOf ?c"),
    rule("scm-sco",  "?c1 rdfs:subClassOf ?c2 . ?c2 rdfs:subClassOf ?c3 => ?c1 rdfs:subClassOf ?c3", _not_nothing("?c2")),
    rule("scm-eqc1", "?c1 owl:equivalentClass ?c2 => ?c1 rdfs:subClassOf ?c2 . ?c2 rdfs:subClassOf ?c1"),
    rule("scm-eqc2", "?c1 rdfs:subClassOf ?c2 . ?c2 rdfs:subClassOf ?c1 => ?c1 owl:equivalentClass ?c2"),
    rule("scm-op",   "?p a owl:ObjectProperty => ?p rdfs:subPropertyOf ?p . ?p owl:equivalentProperty ?p"),
    rule("scm-dp",   "?p a owl:DatatypeProperty => ?p rdfs:subPropertyOf ?p . ?p owl:equivalentProperty ?p"),
    rule("scm-spo",  "?p1 rdfs:subPropertyOf ?p2 . ?p2 rdfs:subPropertyOf ?p3 => ?p1 rdfs:subPropertyOf ?p3"),
    rule("scm-eqp1", "?p1 owl:equivalentProperty ?p2 => ?p1 rdfs:subPropertyOf ?p2 . ?p2 rdfs:subPropertyOf ?p1"),
    rule("scm-eqp2", "?p1 rdfs:subPropertyOf ?p2 . ?p2 rdfs:subPropertyOf ?p1 => ?p1 owl:equivalentProperty ?p2"),
    rule("scm-dom1", "?p rdfs:domain ?c1 . ?c1 rdfs:subClassOf ?c2 => ?p rdfs:domain ?c2", _not_nothing("?c1")),
    rule("scm-dom2", "?p2 rdfs:domain ?c . ?p1 rdfs:subPropertyOf ?p2 => ?p1 rdfs:domain ?c"),
    rule("scm-rng1", "?p rdfs:range ?c1 . ?c1 rdfs:subClassOf ?c2 => ?p rdfs:range ?c2", _not_nothing("?c1")),
    rule("scm-rng2", "?p2 rdfs:range ?c . ?p1 rdfs:subPropertyOf ?p2 => ?p1 rdfs:range ?c"),
    rule("scm-hv",   _TWO_RESTRICTIONS.format("hasValue", "?i", "?p1", "?i", "?p2") + " . ?p1 rdfs:subPropertyOf ?p2 => ?c1 rdfs:subClassOf ?c2"),
    rule("scm-svf1", _TWO_RESTRICTIONS.format("someValuesFrom", "?y1", "?p", "?y2", "?p") + " . ?y1 rdfs:subClassOf ?y2 => ?c1 rdfs:subClassOf ?c2", _not_nothing("?y1")),
    rule("scm-svf2", _TWO_RESTRICTIONS.format("someValuesFrom", "?y", "?p1", "?y", "?p2") + " . ?p1 rdfs:subPropertyOf ?p2 => ?c1 rdfs:subClassOf ?c2"),
    rule("scm-avf1", _TWO_RESTRICTIONS.format("allValuesFrom", "?y1", "?p", "?y2", "?p") + " . ?y1 rdfs:subClassOf ?y2 => ?c1 rdfs:subClassOf ?c2", _not_nothing("?y1")),
    rule("scm-avf2", _TWO_RESTRICTIONS.format("allValuesFrom", "?y", "?p1", "?y", "?p2") + " . ?p1 rdfs:subPropertyOf ?p2 => ?c2 rdfs:subClassOf ?c1"),
]
# fmt: on


def _chain(properties: Sequence[Term]) -> Iterator[Template]:
    links = [(f"?u{n}", p, f"?u{n + 1}") for n, p in enumerate(properties)]
    yield step(links, [("?u0", "?p", f"?u{len(links)}")])


def _key(properties: Sequence[Term]) -> Iterator[Template]:
    """One rule for each choice of the properties whose two values are one number, spelt twice."""
    for choice in product((False, True), repeat=min(len(properties), _RESPELT_KEYS)):
        body, conditions = [], [_DISTINCT]
        for n, p in enumerate(properties):
            differs = n < len(choice) and choice[n]
            body += [("?y1", p, f"?z{n}"), ("?y2", p, f"?w{n}" if differs else f"?z{n}")]
            conditions += _respelt(f"?z{n}", f"?w{n}") if differs else ()
        yield step([*body, *atoms("?y1 a ?c . ?y2 a ?c")], [("?y1", SAME_AS, "?y2")], *conditions)


def _in_all(classes: Sequence[Term]) -> Iterator[Template]:
    yield step([("?y", TYPE, c) for c in classes], [("?y", TYPE, "?c")])


def _in_each(classes: Sequence[Term]) -> Iterator[Template]:
    yield step([("?y", TYPE, "?c")], [("?y", TYPE, c) for c in classes])


def _in_any(classes: Sequence[Term]) -> Iterator[Template]:
    return (step([("?y", TYPE, c)], [("?y", TYPE, "?c")]) for c in classes)


def _one_of(individuals: Sequence[Term]) -> Iterator[Template]:
    yield step([], [(y, TYPE, "?c") for y in individuals])


def _below_each(classes: Sequence[Term]) -> Iterator[Template]:
    yield step([], [("?c", RDFS.subClassOf, c) for c in classes])


def _above_each(classes: Sequence[Term]) -> Iterator[Template]:
    yield step([], [(c, RDFS.subClassOf, "?c") for c in classes])


def _all_different(individuals: Sequence[Term]) -> Iterator[Template]:
    members = frozenset(individuals)
    if len(members) < len(individuals):
        yield step([], [None])
    among = [when(members.__contains__, y) for y in ("?y1", "?y2")]
    yield step([("?y1", SAME_AS, "?y2")], [None], _DISTINCT, *among)


def _disjoint_classes(classes: Sequence[Term]) -> Iterator[Template]:
    for n, first in enumerate(classes):
        for second in classes[n + 1 :]:
            yield step([("?z", TYPE, first), ("?z", TYPE, second)], [None])


def _disjoint_properties(properties: Sequence[Term]) -> Iterator[Template]:
    for n, first in enumerate(properties):
        for second in properties[n + 1 :]:
            yield step([("?u", first, "?v"), ("?u", second, "?v")], [None])
            yield step([("?u", first, "?y1"), ("?u", second, "?y2")], [None], *_ONE_VALUE)


# fmt: off
LISTS = [
    ListTemplate(name, atoms(axioms), expand) for name, axioms, expand in [
        ("eq-diff2", "?x a owl:AllDifferent . ?x owl:members ?list", _all_different),
        ("eq-diff3", "?x a owl:AllDifferent . ?x owl:distinctMembers ?list", _all_different),
        ("prp-spo2", "?p owl:propertyChainAxiom ?list", _chain),
        ("prp-adp",  "?x a owl:AllDisjointProperties . ?x owl:members ?list", _disjoint_properties),
        ("prp-key",  "?c owl:hasKey ?list", _key),
        ("cls-int1", "?c owl:intersectionOf ?list", _in_all),
        ("cls-int2", "?c owl:intersectionOf ?list", _in_each),
        ("cls-uni",  "?c owl:unionOf ?list", _in_any),
        ("cls-oo",   "?c owl:oneOf ?list", _one_of),
        ("cax-adc",  "?x a owl:AllDisjointClasses . ?x owl:members ?list", _disjoint_classes),
        ("scm-int",  "?c owl:intersectionOf ?list", _below_each),
        ("scm-uni",  "?c owl:unionOf ?list", _above_each),
    ]
]
# fmt: on

TEMPLATES = [*CLASS_AXIOMS, *PROPERTIES, *CLASSES, *LITERALS, *SCHEMA, *EQUALITY, *SCHEMA_ORG]

SHORTCUTS = frozenset(["cax-eqc1", "cax-eqc2", "cls-int2", "cls-uni", "prp-eqp1", "prp-eqp2"])
"""Rules that make proofs shorter but add nothing to a closure: the scm rules turn their axioms into
subclasses and subproperties, and cax-sco and prp-spo1 do the rest."""

_AXIOM_ATOMS = [atom for t in TEMPLATES for atom in t.axioms] + [a for t in LISTS for a in t.axioms]
AXIOM_PREDICATES = frozenset(p for _, p, _ in _AXIOM_ATOMS) - {TYPE}
AXIOM_CLASSES = frozenset(o for _, p, o in _AXIOM_ATOMS if p == TYPE)
