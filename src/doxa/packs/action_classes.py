"""What an ontology says of each action class: who may commit it, and which fields it has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from doxa.packs.ontology import Ontology
from doxa.packs.shapes import all_members, all_objects, counts, lineage_of
from doxa.rdf.graph import Graph, objects, reachable, subjects, value
from doxa.rdf.terms import Term, is_iri, is_literal, text_of
from doxa.rdf.values import value_of
from doxa.rdf.vocabulary import DOXA, RDF, RDFS, SH, SKOS, local_name

STAMPS = (DOXA.at, DOXA.day)
"""Doxa gives these to every action. A shape may test them, but they are not fields."""

_ALTERNATIVES = (SH["or"], SH.xone)
_REFERENCE_KINDS = (SH.IRI, SH.BlankNode, SH.BlankNodeOrIRI)


@dataclass(frozen=True)
class Field:
    """One property of an action, or of a node nested in it, from all the shapes that name it."""

    path: Term
    datatype: Term | None = None
    classes: tuple[Term, ...] = ()
    min_count: int = 0
    max_count: int | None = None
    choices: tuple[Term, ...] = ()
    """The members of `sh:in`."""
    is_reference: bool = False
    """Whether its values are nodes, so that a plain string stands for an IRI."""
    node: "Form | None" = None
    """What a nested node may hold, where the shape says `sh:node`."""
    description: str = ""
    shapes: tuple[Term, ...] = field(default=(), repr=False)
    """The property shapes, for what else they say: `sh:minExclusive`, `sh:pattern`."""
    required: tuple[Term, ...] = field(default=(), repr=False)
    """Those of them that can refuse: no alternative, no warning, and none deactivated."""

    @property
    def name(self) -> str:
        """Its key in plain JSON."""
        return local_name(self.path)


@dataclass(frozen=True)
class Form:
    """What some node shapes let a node hold."""

    graph: Graph = field(repr=False, compare=False)
    shapes: tuple[Term, ...]

    @cached_property
    def fields(self) -> Mapping[Term, Field]:
        """By path, in the order written. A shape may call on itself, so mind the depth."""
        active = [shape for shape in self.shapes if _is_active(self.graph, shape)]
        required = {
            shape
            for shape in self._properties(_parts(self.graph, active))
            if _is_active(self.graph, shape)
            and value(self.graph, shape, SH.severity) not in (SH.Warning, SH.Info)
        }
        named = defaultdict[Term, list[Term]](list)
        for shape in self._properties(_parts(self.graph, self.shapes, *_ALTERNATIVES)):
            path = value(self.graph, shape, SH.path)
            if path and is_iri(path) and path not in (RDF.type, *STAMPS):
                named[path].append(shape)
        return {
            path: _field(self.graph, path, shapes, [s for s in shapes if s in required])
            for path, shapes in named.items()
        }

    @cached_property
    def classes(self) -> tuple[Term, ...]:
        """The types that the shapes ask of the node itself."""
        return all_objects(self.graph, _parts(self.graph, self.shapes), SH["class"])

    def _properties(self, shapes: Iterable[Term]) -> list[Term]:
        own = [shape for shape in shapes if value(self.graph, shape, SH.path)]
        return [*own, *all_objects(self.graph, shapes, SH.property)]


@dataclass(frozen=True)
class ActionClass:
    term: Term
    pack: str
    proposer: Term
    """The least tier that may commit it: `doxa:User`, `doxa:Agent` or `doxa:Admin`."""
    scope: Term
    """`doxa:Shared` or `doxa:Beliefs`."""
    needs_approval: bool
    effect: str | None
    """The text of `effects/<name>.ru`. Without it, the effect is to store the action."""
    recognised_by: tuple[str, ...]
    """ASK queries, any of which tells that an action of another type is one of these."""
    description: str
    form: Form

    @property
    def name(self) -> str:
        return local_name(self.term)

    @property
    def fields(self) -> list[Field]:
        return list(self.form.fields.values())

    @cached_property
    def all_fields(self) -> list[Field]:
        """Its own, and those of what may be nested in it."""
        return [field for form in self._forms for field in form.fields.values()]

    @cached_property
    def nested_fields(self) -> dict[str, list[Field]]:
        """By the name of each field, however deep, the fields of a node under it."""
        # Equal forms would each work out their fields, so only the first is asked.
        first, found = {form: form for form in self._forms}, dict[str, list[Field]]()
        for name, node in dict.fromkeys((f.name, f.node) for f in self.all_fields if f.node):
            found.setdefault(name, []).extend(first[node].fields.values())
        return found

    @cached_property
    def _forms(self) -> list[Form]:
        return reachable([self.form], lambda form: (f.node for f in form.fields.values() if f.node))


@lru_cache(maxsize=8)
def action_classes(ontology: Ontology) -> Mapping[Term, ActionClass]:
    graph, found = ontology.graph, {}
    for pack in ontology.packs.values():
        effects = pack.folder("effects", ".ru")
        for term in filter(is_iri, subjects(pack.graph, RDF.type, DOXA.ActionClass)):
            scope = value(graph, term, DOXA.scope) or DOXA.Shared
            usual_proposer = DOXA.User if scope == DOXA.Beliefs else DOXA.Agent
            approval = objects(graph, term, DOXA.needsApproval)
            found[term] = ActionClass(
                term=term,
                pack=pack.name,
                proposer=value(graph, term, DOXA.proposer) or usual_proposer,
                scope=scope,
                needs_approval=any(value_of(flag) is not False for flag in approval),
                effect=effects.get(local_name(term)),
                recognised_by=tuple(map(text_of, objects(graph, term, DOXA.recognisedBy))),
                description=description_of(graph, [term]),
                form=Form(graph, _shapes_of(graph, term)),
            )
    return found


def _shapes_of(graph: Graph, action_class: Term) -> tuple[Term, ...]:
    """Those that target the class or a superclass. A class may be its own shape."""
    kinds = lineage_of(graph, action_class)
    return (*kinds, *(shape for kind in kinds for shape in subjects(graph, SH.targetClass, kind)))


def _is_active(graph: Graph, shape: Term) -> bool:
    return True not in map(value_of, objects(graph, shape, SH.deactivated))


def _parts(graph: Graph, shapes: Iterable[Term], *lists: Term) -> list[Term]:
    """These shapes, and those that they apply to the same node."""

    def parts_of(shape: Term) -> list[Term]:
        if value(graph, shape, SH.path):
            return []
        return objects(graph, shape, SH.node) + all_members(graph, [shape], SH["and"], *lists)

    return reachable(shapes, parts_of)


def _field(graph: Graph, path: Term, shapes: list[Term], required: list[Term]) -> Field:
    """Counts and choices come only from `required`, the shapes that are not mere alternatives."""
    hints = [*shapes, *all_members(graph, shapes, SH["and"], *_ALTERNATIVES)]
    nested = all_objects(graph, hints, SH.node) + all_objects(graph, shapes, SH.qualifiedValueShape)
    datatypes = all_objects(graph, [*hints, *nested], SH.datatype)
    classes = all_objects(graph, hints, SH["class"])
    choices = tuple(all_members(graph, required, SH["in"]))
    examples = (*all_members(graph, hints, SH["in"]), *all_objects(graph, hints, SH.hasValue))
    is_reference = not datatypes and bool(
        classes
        or nested
        or set(all_objects(graph, hints, SH.nodeKind)).intersection(_REFERENCE_KINDS)
        or (examples and not any(map(is_literal, examples)))
    )
    return Field(
        path=path,
        datatype=datatypes[0] if len(datatypes) == 1 else None,
        classes=classes,
        min_count=max(counts(graph, required, SH.minCount), default=0),
        max_count=min(counts(graph, required, SH.maxCount), default=None),
        choices=choices,
        is_reference=is_reference,
        node=Form(graph, nested) if nested and not datatypes else None,
        description=description_of(graph, [*shapes, path]),
        shapes=tuple(shapes),
        required=tuple(required),
    )


def description_of(graph: Graph, nodes: list[Term]) -> str:
    for predicate in SH.description, RDFS.comment, SKOS.definition:
        if texts := all_objects(graph, nodes, predicate):
            return " ".join(text_of(texts[0]).split())
    return ""
