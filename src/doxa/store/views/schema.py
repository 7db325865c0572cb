"""What the packs define, as JSON: classes, predicates, Kinds, rules and actions."""

from collections.abc import Iterable
from functools import lru_cache

from doxa.errors import NotFound
from doxa.packs.action_classes import ActionClass, action_classes
from doxa.packs.forms import Field, Form, description_of
from doxa.packs.json_schema import action_schema, as_json, fields_schema
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.packs.results import (
    ActionDescription,
    ClassDescription,
    FieldDescription,
    Named,
    PackDescription,
    PredicateDescription,
    RuleDescription,
    Schema,
    TermDescription,
)
from doxa.rdf.graph import holds, objects, subjects, value
from doxa.rdf.terms import Term, is_iri, is_literal, text_of
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS, SH
from doxa.shacl.messages import demands, unfilled
from doxa.shacl.report import show
from doxa.shacl.shapes import Shapes, is_set
from doxa.store.views.reading import Reading

KINDS = {
    "Exogenous": "Sensed, and replaced by sensing again.",
    "Controllable": "Written only by an action's effect.",
    "Static": "Written once.",
    "Derived": "Inferred, never asserted.",
}

_CLASS_TYPES = (OWL.Class, RDFS.Class)
_PROPERTY_TYPES = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.TransitiveProperty)


def read_schema(reading: Reading, pack: str | None) -> Schema:
    """Of the installed packs, or of one of them."""
    return describe_packs(reading.ontology, pack)


@lru_cache(maxsize=8)
def describe_packs(ontology: Ontology, only: str | None = None) -> Schema:
    if only is not None and only not in ontology.packs:
        names = ", ".join(ontology.packs)
        raise NotFound("unknown-pack", f"No pack named {only!r} is installed. There are: {names}.")
    shapes = Shapes(ontology.graph, ontology.prefixes)
    packs = [_Pack(ontology, shapes, p) for p in ontology.packs.values() if only in (None, p.name)]
    return {
        "prefixes": dict(ontology.prefixes),
        "packs": [pack.heading() for pack in packs],
        "classes": [pack.of_class(term) for pack in packs for term in pack.classes],
        "predicates": [pack.of_predicate(term) for pack in packs for term in pack.predicates],
        "kinds": KINDS,
        "actions": [pack.of_action(action) for pack in packs for action in pack.actions],
    }


class _Pack:
    """Lists things in the order in which the pack's author wrote them."""

    def __init__(self, ontology: Ontology, shapes: Shapes, pack: Pack) -> None:
        self._graph, self._prefixes = ontology.graph, ontology.prefixes
        self._shapes, self._pack = shapes, pack
        actions = action_classes(ontology)
        self.actions = [action for action in actions.values() if action.pack == pack.name]

        graph = pack.graph
        typed = [s for s, _, kind in graph.match(None, RDF.type, None) if kind in _CLASS_TYPES]
        classes = [*typed, *subjects(graph, RDFS.subClassOf, None)]
        classes += subjects(graph, OWL.equivalentClass, None) + objects(graph, None, SH.targetClass)
        self.classes = _named(classes, without=actions)

        typed = [s for s, _, kind in graph.match(None, RDF.type, None) if kind in _PROPERTY_TYPES]
        marks = DOXA.kind, DOXA.acyclic, RDFS.subPropertyOf, OWL.inverseOf, RDFS.domain, RDFS.range
        marked = [s for s, p, _ in graph if p in marks]
        paths = objects(graph, None, SH.path)
        self.predicates = _named([*typed, *marked, *paths], without=[*classes, RDF.type])

    def heading(self) -> PackDescription:
        graph = self._pack.graph
        roots = dict.fromkeys(s for s, _, _ in graph if s in self._shapes.targets)
        return {
            "name": self._pack.name,
            "digest": self._pack.digest,
            "description": description_of(graph, subjects(graph, RDF.type, OWL.Ontology)),
            "prefixes": dict(self._pack.prefixes),
            "rules": [rule for root in roots for rule in self._rules(root)],
        }

    def of_class(self, term: Term) -> ClassDescription:
        shapes = (term, *subjects(self._graph, SH.targetClass, term))
        return {
            **self._term(term),
            "superclasses": self._names(objects(self._graph, term, RDFS.subClassOf)),
            "fields": self._fields(Form(self._graph, shapes)),
        }

    def of_predicate(self, term: Term) -> PredicateDescription:
        return {
            **self._term(term),
            "domain": self._names(objects(self._graph, term, RDFS.domain)),
            "range": self._names(objects(self._graph, term, RDFS.range)),
            "acyclic": is_set(self._graph, term, DOXA.acyclic),
        }

    def of_action(self, action: ActionClass) -> ActionDescription:
        roots = dict.fromkeys(s for s in action.form.shapes if s in self._shapes.targets)
        return {
            **self._identity(action.term),
            "proposer": DOXA(action.proposer),
            "scope": DOXA(action.scope),
            "needs_approval": action.needs_approval,
            "tools": list(action.tools),
            "lookup": action.is_lookup,
            "returns": action.returns and show(action.returns, self._prefixes),
            "fields": self._fields(action.form),
            "rules": [rule for root in roots for rule in self._rules(root)],
            "schema": action_schema(action, self._prefixes),
            "arguments": fields_schema(action, self._prefixes),
        }

    def _identity(self, term: Term) -> Named:
        return {
            "name": show(term, self._prefixes),
            "iri": text_of(term),
            "pack": self._pack.name,
            "description": description_of(self._graph, [term]),
        }

    def _term(self, term: Term) -> TermDescription:
        kind, age = (value(self._graph, term, p) for p in (DOXA.kind, DOXA.maxAge))
        return {
            **self._identity(term),
            "kind": kind and DOXA(kind),
            "max_age": age and text_of(age),
        }

    def _fields(self, form: Form, within: tuple[Form, ...] = ()) -> list[FieldDescription]:
        if form in within:
            return []
        return [self._field(field, (*within, form)) for field in form.fields.values()]

    def _field(self, field: Field, within: tuple[Form, ...]) -> FieldDescription:
        choices = (as_json(c) if is_literal(c) else show(c, self._prefixes) for c in field.choices)
        described: FieldDescription = {
            "name": field.name,
            "predicate": show(field.path, self._prefixes),
            "description": field.description,
            "types": self._names([field.datatype] if field.datatype else field.classes),
            "choices": list(choices),
            "min": field.min_count,
            "max": field.max_count,
            "fields": self._fields(field.node, within) if field.node and not field.key else [],
        }
        if field.key:
            described["key"] = [part.name for part in field.key.fields]
        return described

    def _rules(self, root: Term) -> list[RuleDescription]:
        """One rule, or two if only some parts of the shape ask for approval."""
        graph, asking, others = self._graph, list[Term](), list[Term]()
        for shape in filter(self._shapes.active, [root, *objects(graph, root, SH.property)]):
            parts = asking if holds(graph, shape, SH.severity, DOXA.Approval) else others
            parts += [shape, *filter(self._shapes.active, objects(graph, shape, SH.sparql))]
        rule = self._rule(root, others)
        if not asking:
            return [rule]
        approval: RuleDescription = {**self._rule(root, asking), "asks_approval": True}
        return [rule, approval] if rule["messages"] or rule["constraints"] else [approval]

    def _rule(self, root: Term, parts: list[Term]) -> RuleDescription:
        targets, graph = self._shapes.targets[root], self._graph
        terms = targets.classes | targets.nodes | targets.subjects_of | targets.objects_of
        worded = [part for part in parts if holds(graph, part, SH.message, None)]
        messages = [unfilled(objects(graph, part, SH.message)) for part in worded]
        return {
            "shape": show(root, self._prefixes) if is_iri(root) else None,
            "targets": self._names(sorted(terms)),
            "description": description_of(graph, [root]) if root not in terms else "",
            "messages": list(dict.fromkeys(messages)),
            "constraints": [
                demand for p in parts if p not in worded for demand in demands(self._shapes, p)
            ],
            "blocks": self._blocks(root),
        }

    def _blocks(self, shape: Term) -> bool:
        """False if it can only warn. Each property shape has a severity of its own."""
        graph, shapes = self._graph, self._shapes
        return any(
            value(graph, part, SH.severity) not in (SH.Warning, SH.Info)
            for part in filter(shapes.active, [shape, *objects(graph, shape, SH.property)])
            if shapes.uses_sparql(part) or demands(shapes, part)
        )

    def _names(self, terms: Iterable[Term]) -> list[str]:
        return [show(term, self._prefixes) for term in terms if is_iri(term)]


def _named(terms: Iterable[Term], without: Iterable[Term]) -> list[Term]:
    left_out = set(without)
    return [t for t in dict.fromkeys(terms) if is_iri(t) and t not in left_out and t not in DOXA]
