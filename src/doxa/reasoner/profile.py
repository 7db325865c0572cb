"""Name the parts of an ontology that the OWL 2 RL rules do not, or not fully, act on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from doxa.rdf.graph import holds, members, objects, subjects, value
from doxa.rdf.terms import Term, Triples, is_blank, is_literal, text_of
from doxa.rdf.vocabulary import OWL, RDF, RDFS, shorten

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
_ONLY_AS_SUBCLASS = {OWL.someValuesFrom, OWL.unionOf, OWL.oneOf}
_ONLY_AS_SUPERCLASS = {OWL.allValuesFrom, OWL.complementOf, *_MAXIMA}
_WATCHED = _IGNORED | _ONLY_AS_SUBCLASS | _ONLY_AS_SUPERCLASS | {OWL.imports}
_REFLEXIVE = OWL.ReflexiveProperty
_EXAMPLES = 5


def limitations(
    stated: Iterable[tuple[Term, ...]], closure: Triples, prefixes: Mapping[str, str]
) -> list[str]:
    """One warning for each kind of thing, naming the classes and properties that use it."""
    found = [row[:3] for row in stated if row[1] in _WATCHED or row[2] == _REFLEXIVE]
    if not found:
        return []
    users: dict[str, set[Term]] = defaultdict(set)
    for s, p, o in found:
        if p == OWL.imports:
            users["owl:imports is never fetched. Load these yourself if you need them"].add(o)
        elif fault := _fault(closure, s, p, o):
            users[f"Outside OWL 2 RL: {fault}. It is used by"].update(_owners(closure, s))
    return [f"{kind}: {_listing(terms, prefixes)}." for kind, terms in sorted(users.items())]


def _fault(closure: Triples, s: Term, p: Term, o: Term) -> str | None:
    if o == _REFLEXIVE:
        return "owl:ReflexiveProperty has no effect" if p == RDF.type else None
    if p in _IGNORED:
        return f"{shorten(p)} has no effect"
    if p in _MAXIMA and is_literal(o) and text_of(o).lstrip("+0") not in ("", "1"):
        return f"{shorten(p)} above 1 has no effect"
    if p in _ONLY_AS_SUBCLASS and _is_implied(closure, s, p):
        return f"{shorten(p)} recognises members, but concludes nothing about them"
    if p in _ONLY_AS_SUPERCLASS and _implies(closure, s):
        return f"{shorten(p)} constrains members, but never recognises one"
    return None


def _is_implied(closure: Triples, expression: Term, p: Term) -> bool:
    """Whether some axiom makes things members of a class expression, other than by its own rule."""
    parts = {m for head in objects(closure, expression, p) for m in members(closure, head)}
    for other in subjects(closure, RDFS.subClassOf, expression):
        explained = any(holds(closure, other, RDFS.subClassOf, part) for part in parts)
        if _is_named(other) and not explained and other not in parts:
            return True
    return False


def _implies(closure: Triples, expression: Term) -> bool:
    return any(map(_is_named, objects(closure, expression, RDFS.subClassOf)))


def _is_named(term: Term) -> bool:
    return not is_blank(term) and term not in OWL


def _owners(closure: Triples, node: Term) -> Iterator[Term]:
    """The named terms to look under for an anonymous class expression."""
    if not is_blank(node):
        yield node
    elif named := {c for c in subjects(closure, RDFS.subClassOf, node) if _is_named(c)}:
        for c in named:
            above = named.intersection(objects(closure, c, RDFS.subClassOf))
            if above <= {c, *subjects(closure, RDFS.subClassOf, c)}:
                yield c
    else:
        yield value(closure, node, OWL.onProperty) or node


def _listing(terms: set[Term], prefixes: Mapping[str, str]) -> str:
    names = sorted(shorten(term, prefixes) for term in terms)
    more = len(names) - _EXAMPLES
    return ", ".join(names[:_EXAMPLES]) + (f" and {more} more" if more > 0 else "")
