"""Name the parts of an ontology that the OWL 2 RL rules do not, or not fully, act on.

RL allows some class expressions only as a condition, on the left of `rdfs:subClassOf`, and others
only as a consequence, on its right.
"""

from collections.abc import Iterable, Iterator

from doxa.rdf.graph import Graph, members
from doxa.rdf.terms import Term, Triple, canonical, is_blank, literal
from doxa.rdf.vocabulary import OWL, RDF, RDFS, XSD, shorten

_IGNORED = {
    OWL.cardinality,
    OWL.datatypeComplementOf,
    OWL.disjointUnionOf,
    OWL.hasSelf,
    OWL.minCardinality,
    OWL.minQualifiedCardinality,
    OWL.onProperties,
    OWL.qualifiedCardinality,
    OWL.withRestrictions,
}
_MAXIMA = {OWL.maxCardinality, OWL.maxQualifiedCardinality}
_ZERO_AND_ONE = {literal("0", XSD.integer), literal("1", XSD.integer)}
_ONLY_CONDITIONS = {OWL.someValuesFrom, OWL.unionOf, OWL.oneOf}
_ONLY_CONSEQUENCES = {OWL.allValuesFrom, OWL.complementOf, *_MAXIMA}
_CONSTRUCTS = _IGNORED | _ONLY_CONDITIONS | _ONLY_CONSEQUENCES | {OWL.intersectionOf}

_CONDITION, _CONSEQUENCE = "condition", "consequence"
_BOTH = (_CONDITION, _CONSEQUENCE)
_ROLES: dict[Term, tuple[tuple[str, ...], tuple[str, ...]]] = {
    RDFS.subClassOf: ((_CONDITION,), (_CONSEQUENCE,)),
    OWL.equivalentClass: (_BOTH, _BOTH),
    OWL.disjointWith: ((_CONDITION,), (_CONDITION,)),
    OWL.hasKey: ((_CONDITION,), ()),
    **dict.fromkeys((RDFS.domain, RDFS.range, RDF.type), ((), (_CONSEQUENCE,))),
}
"""What each kind of axiom makes of its subject and of its object."""

_STRUCTURE = {*_CONSTRUCTS, *_ROLES, OWL.onClass, OWL.onProperty, RDF.first, RDF.rest}


def structure_in(stated: Iterable[tuple[Term, ...]]) -> Iterator[Triple]:
    """The triples that `outside_rl` looks at."""
    return (
        (row[0], row[1], row[2])
        for row in stated
        if row[1] in _STRUCTURE
        and (row[1] != RDF.type or row[2][0] == "_" or row[2] == OWL.ReflexiveProperty)
    )


def outside_rl(stated: Iterable[tuple[Term, ...]]) -> Iterator[tuple[str, Term]]:
    """Each fault, with the class or property that has it."""
    graph = Graph(structure_in(stated))
    for s, p, o in graph:
        for fault in _faults_of_axiom(graph, s, p, o):
            yield f"Outside OWL 2 RL: {fault}. It is used by", _name(graph, s, o)


def _faults_of_axiom(graph: Graph, s: Term, p: Term, o: Term) -> Iterator[str]:
    if (p, o) == (RDF.type, OWL.ReflexiveProperty):
        yield "owl:ReflexiveProperty has no effect"
    elif p in _ROLES:
        for term, roles in zip((s, o), _ROLES[p], strict=True):
            if term == OWL.Thing and _CONDITION in roles and p != OWL.hasKey:
                yield "owl:Thing as a subclass stands only for what is stated to be one"
            for role in roles if is_blank(term) else ():
                yield from _faults(graph, [(*t[1:], role) for t in graph.match(term, None, None)])
    elif p in _CONSTRUCTS and not is_blank(s):  # A class that is its own definition.
        yield from _faults(graph, [(p, o, role) for role in _BOTH])


def _faults(graph: Graph, parts: list[tuple[Term, Term, str]]) -> Iterator[str]:
    """For the predicates and objects of a class expression, and of those inside it."""
    seen = set()
    for p, o, role in parts:
        if p in _IGNORED:
            yield f"{shorten(p)} has no effect"
        elif p in _MAXIMA and canonical(o) not in _ZERO_AND_ONE:
            yield f"{shorten(p)} has no effect unless it is the integer 0 or 1"
        elif p in _ONLY_CONDITIONS and role == _CONSEQUENCE:
            yield f"{shorten(p)} recognises members, but concludes nothing about them"
        elif p in _ONLY_CONSEQUENCES and role == _CONDITION:
            yield f"{shorten(p)} constrains members, but never recognises one"
        elif p in _CONSTRUCTS or p == OWL.onClass:
            inner_role = _CONDITION if p in (OWL.complementOf, OWL.onClass) else role
            for inner in members(graph, o) or [o]:
                if is_blank(inner) and (inner, inner_role) not in seen:
                    seen.add((inner, inner_role))
                    parts += [(*t[1:], inner_role) for t in graph.match(inner, None, None)]


def _name(graph: Graph, s: Term, o: Term) -> Term:
    """The term to look under for an axiom."""
    properties = (t[2] for node in (s, o) for t in graph.match(node, OWL.onProperty, None))
    return next((t for t in (s, o, *properties) if not is_blank(t) and t != OWL.Thing), s)
