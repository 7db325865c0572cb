"""A refusal for a model to act on: each rule's own message, and the value that it met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from doxa.packs.ontology import Ontology
from doxa.packs.shapes import all_members, all_objects
from doxa.rdf.graph import holds, objects, reachable, subjects, value
from doxa.rdf.paths import follow
from doxa.rdf.record_names import RECORD, id_of
from doxa.rdf.terms import Term, Triples, is_blank, is_iri, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS, SH, local_name
from doxa.reasoner.rules import Pattern
from doxa.shacl.report import Violation, show
from doxa.store.views.installed import rules_of
from doxa.txn.shapes import HIDDEN

_COUNTS = (SH.MinCountConstraintComponent, SH.MaxCountConstraintComponent)
_LISTED = 5
_LONGEST_VALUE = 120


def summarise(violations: Iterable[Violation]) -> str:
    """One line for each shape that failed."""
    messages = defaultdict[Term, dict[str, None]](dict)
    for violation in violations:
        messages[violation.shape][violation.message] = None
    return "\n".join(_some(list(said), " ") for said in messages.values())


class ActualValues:
    def __init__(self, view: Triples, ontology: Ontology) -> None:
        """The view must be one that the speaker may read."""
        self._view, self._ontology = view, ontology

    def added_to(self, violation: Violation) -> Violation:
        """A SPARQL constraint's message has its values already."""
        is_core = violation.constraint in SH and not violation.source_constraint
        if violation.focus == HIDDEN or not is_core or not (actual := self._actual(violation)):
            return violation
        return replace(violation, message=f"{violation.message.rstrip('. ')}: {actual}.")

    def _actual(self, v: Violation) -> str | None:
        if v.details:
            return _some(list(dict.fromkeys(filter(None, map(self._actual, v.details)))), "; ")
        if v.constraint == SH.ClassConstraintComponent and v.value and v.source_shape:
            classes = objects(self._ontology.graph, v.source_shape, SH["class"])
            return self._membership(v.value, classes)
        name = local_name(v.path) if v.path and is_iri(v.path) else "the value"
        if place := self._place(v.focus):
            name = place if v.path in (None, RDF.value) else f"{place}.{name}"
        if v.path and not v.value:
            if v.complex_path:
                values = sorted(follow(self._view, [v.focus], v.complex_path))
            else:
                values = sorted(objects(self._view, v.focus, v.path))
            if not values:
                return f"{name} is missing"
            is_counted = v.constraint in _COUNTS
            verb = f"has {len(values)} value{'s' * (len(values) > 1)}," if is_counted else "is"
            return f"{name} {verb} {_some(list(map(self._show, values)))}"
        templates = objects(self._ontology.graph, v.source_shape or v.shape, SH.message)
        if not v.value or is_blank(v.value) or any("value}" in text for text in templates):
            return None
        return f"{name} is {self._show(v.value)}"

    def _place(self, node: Term) -> str:
        """Where an item of one of the action's arrays stands: `passengers[2]`."""
        index = is_blank(node) and value(self._view, node, DOXA.index)
        for holder, path, _ in self._view.match(None, None, node) if index else ():
            return f"{self._place(holder)}.{local_name(path)}[{text_of(index or '')}]".lstrip(".")
        return ""

    def _membership(self, node: Term, classes: list[Term]) -> str:
        if is_literal(node):
            return f"{self._show(node)} is not a node's id, which is an IRI or a prefixed name"
        name = _name(node) if is_iri(node) else "the nested node"
        if not is_blank(node) and not holds(self._view, node, None, None):
            return f"{self._show(node)} is not known"
        defining = [p for kind in classes for p in _defining_properties(self._ontology, kind)]
        facts = []
        for predicate in dict.fromkeys(defining or [RDF.type]):
            found = (o for o in objects(self._view, node, predicate) if o != OWL.Thing)
            values = sorted(
                _name(o) if is_iri(o) else self._show(o) for o in found if not is_blank(o)
            )
            label = local_name(predicate)
            facts.append(f"{label} {_some(values)}" if values else f"no {label}")
        return f"{name} has {' and '.join(facts)}"

    def _show(self, term: Term) -> str:
        text = show(term, self._ontology.prefixes)
        text = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
        return repr(text) if is_literal(term) and not is_typed(term) else text


def _name(node: Term) -> str:
    return id_of(node) if node in RECORD else local_name(node)


def _defining_properties(ontology: Ontology, kind: Term) -> list[Term]:
    """The properties whose values make a node a member of a class, by its axioms and rules."""
    graph = ontology.graph

    def parts_of(node: Term) -> Iterator[Term]:
        yield from objects(graph, node, OWL.equivalentClass)
        yield from subjects(graph, OWL.equivalentClass, node)
        yield from filter(is_blank, subjects(graph, RDFS.subClassOf, node))
        yield from filter(is_blank, all_members(graph, [node], OWL.intersectionOf, OWL.unionOf))

    found = list(filter(is_iri, all_objects(graph, reachable([kind], parts_of), OWL.onProperty)))
    for rule in rules_of(ontology):
        if rule.head and rule.head[1:] == (RDF.type, kind):
            found += _predicates_of(rule.head[0], rule.body)
    return list(dict.fromkeys(found))


def _predicates_of(variable: Term, pattern: Pattern) -> Iterator[Term]:
    yield from (p for s, p, _ in pattern.atoms if s == variable and is_iri(p) and p != RDF.type)
    for absent in pattern.absent:
        yield from _predicates_of(variable, absent)


def _some(items: list[str], separator: str = ", ") -> str:
    more = [f"and {len(items) - _LISTED} more"] if len(items) > _LISTED else []
    return separator.join([*items[:_LISTED], *more])
