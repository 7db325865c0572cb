"""What shapes let a record or an action hold: its fields, and the key that names it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

from doxa.errors import BadInput, NotFound, unknown
from doxa.packs.ontology import Ontology
from doxa.packs.shapes import all_members, all_objects, counts, lineage_of
from doxa.rdf.graph import Graph, holds, members, objects, reachable, subjects, value
from doxa.rdf.record_names import LAYOUT, record_iri
from doxa.rdf.terms import Term, is_iri, is_literal, text_of
from doxa.rdf.values import value_of
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS, SH, SKOS, local_name, shorten

STAMPS = (DOXA.at, DOXA.day, DOXA.run)
"""Doxa gives these to every action. A shape may test them, but they are not fields."""

_CLASS_TYPES = {RDFS.Class, OWL.Class}
_ALTERNATIVES = (SH["or"], SH.xone)
_REFERENCE_KINDS = (SH.IRI, SH.BlankNode, SH.BlankNodeOrIRI)


@dataclass(frozen=True)
class Field:
    """One property of a node, from all the shapes that name it."""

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
    alias: str | None = None
    """Its `doxa:field`."""
    key: "Key | None" = None
    """That of the class of its values, so that a plain id names one."""
    keyed_by: Term | None = None
    """The property of a nested record that an object's keys are values of."""

    @cached_property
    def name(self) -> str:
        """Its key in plain JSON."""
        return self.alias or local_name(self.path)

    @cached_property
    def names(self) -> set[str]:
        return {self.name, local_name(self.path)}


@dataclass(frozen=True)
class Form:
    """What some node shapes let a node hold."""

    graph: Graph = field(repr=False, compare=False)
    shapes: tuple[Term, ...]
    _nested: "dict[tuple[Term, ...], Form]" = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of_class(cls, graph: Graph, *kinds: Term) -> Self:
        """From the shapes that target a class or a superclass. A class may be its own shape."""
        lineage = dict.fromkeys(above for kind in kinds for above in lineage_of(graph, kind))
        targeting = (shape for kind in lineage for shape in subjects(graph, SH.targetClass, kind))
        return cls(graph, (*lineage, *targeting))

    def nested(self, shapes: tuple[Term, ...]) -> "Form":
        """Fields that nest the same shapes share a form, however deep, so each is read once."""
        return self._nested.setdefault(shapes, Form(self.graph, shapes, self._nested))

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
            if path and is_iri(path) and path not in (RDF.type, *STAMPS, *LAYOUT):
                named[path].append(shape)
        return {
            path: _field(self, path, shapes, [s for s in shapes if s in required])
            for path, shapes in named.items()
        }

    @cached_property
    def spellings(self) -> Mapping[str, Field]:
        """Each field by its path, and by each name that no other field has a better claim to."""
        fields, found = self.fields.values(), dict(self.fields)
        for names in [local_name(f.path) for f in fields], [f.alias for f in fields]:
            taken = Counter(names)
            found |= {n: f for n, f in zip(names, fields, strict=True) if n and taken[n] == 1}
        return found

    @property
    def wraps_a_value(self) -> bool:
        """Whether its one field is `rdf:value`, so that a bare value can stand for the node."""
        return self.fields.keys() == {RDF.value}

    @cached_property
    def targets(self) -> tuple[Term, ...]:
        """The classes that the shapes are written for."""
        graph = self.graph
        implicit = (s for s in self.shapes if {*objects(graph, s, RDF.type)} & _CLASS_TYPES)
        return (*all_objects(graph, self.shapes, SH.targetClass), *implicit)

    @cached_property
    def classes(self) -> tuple[Term, ...]:
        """The types that the shapes ask of the node itself."""
        return all_objects(self.graph, _parts(self.graph, self.shapes), SH["class"])

    @cached_property
    def keys(self) -> "list[Key]":
        return keys_of(self.graph, [*self.classes, *self.targets])

    def _properties(self, shapes: Iterable[Term]) -> list[Term]:
        own = [shape for shape in shapes if value(self.graph, shape, SH.path)]
        return [*own, *all_objects(self.graph, shapes, SH.property)]


@dataclass(frozen=True)
class Key:
    """The fields whose values name a record."""

    graph: Graph = field(repr=False, compare=False)
    kind: Term
    """The class that has the `doxa:key`. Its subclasses share it."""

    @cached_property
    def paths(self) -> list[Term]:
        stated = value(self.graph, self.kind, DOXA.key) or RDF.nil
        return members(self.graph, stated) or [stated]

    @cached_property
    def form(self) -> Form:
        return Form.of_class(self.graph, self.kind)

    @cached_property
    def fields(self) -> list[Field]:
        return [self.form.fields.get(path) or Field(path) for path in self.paths]

    def iri(self, values: Iterable[Term]) -> Term:
        return record_iri(self.kind, values)


@dataclass(frozen=True)
class RecordClass:
    term: Term
    form: Form
    key: Key | None

    @staticmethod
    @lru_cache(maxsize=256)
    def named(name: str, ontology: Ontology) -> "RecordClass":
        """By its IRI, its prefixed name or, if no other class has that, its local name."""
        graph = ontology.graph
        declared = (kind for meta in _CLASS_TYPES for kind in subjects(graph, RDF.type, meta))
        known = {*filter(is_iri, declared), *objects(graph, None, SH.targetClass)}
        names = {kind: shorten(kind, ontology.prefixes) for kind in sorted(known)}
        found = [k for k in names if name in (names[k], k, text_of(k), local_name(k))]
        if len(found) > 1:
            choices = " or ".join(names[kind] for kind in found)
            raise BadInput("unknown-class", f"{name} could be {choices}. Give its prefix.")
        if not found:
            advice = unknown("class", name, names.values())
            raise NotFound("unknown-class", f"{advice} Is its pack installed?")
        form = Form.of_class(graph, found[0])
        if not form.fields:
            raise BadInput("unknown-class", f"No shape names a field of {names[found[0]]}.")
        return RecordClass(found[0], form, next(iter(keys_of(graph, found)), None))


def keys_of(graph: Graph, kinds: Iterable[Term]) -> list[Key]:
    """The keys that members of these classes have. Install refuses a class with two."""

    def wider(kind: Term) -> Iterator[Term]:
        yield from all_objects(graph, [kind], RDFS.subClassOf)
        yield from all_objects(graph, [kind], OWL.equivalentClass)
        yield from all_members(graph, [kind], OWL.intersectionOf)

    return [Key(graph, k) for k in reachable(kinds, wider) if holds(graph, k, DOXA.key, None)]


def _is_active(graph: Graph, shape: Term) -> bool:
    return True not in map(value_of, objects(graph, shape, SH.deactivated))


def _parts(graph: Graph, shapes: Iterable[Term], *lists: Term) -> list[Term]:
    """These shapes, and those that they apply to the same node."""

    def parts_of(shape: Term) -> list[Term]:
        if value(graph, shape, SH.path):
            return []
        return objects(graph, shape, SH.node) + all_members(graph, [shape], SH["and"], *lists)

    return reachable(shapes, parts_of)


def _field(form: Form, path: Term, shapes: list[Term], required: list[Term]) -> Field:
    """Counts and choices come only from `required`, the shapes that are not mere alternatives."""
    graph = form.graph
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
    node = form.nested(nested) if nested and not datatypes else None
    keys = list({*keys_of(graph, classes), *(node.keys if node else ())})
    key = keys[0] if len(keys) == 1 else None
    own_key = key.paths if key and len(key.paths) == 1 else ()
    return Field(
        path=path,
        datatype=datatypes[0] if len(datatypes) == 1 else None,
        classes=classes,
        min_count=max(counts(graph, required, SH.minCount), default=0),
        max_count=min(counts(graph, required, SH.maxCount), default=None),
        choices=choices,
        is_reference=is_reference,
        node=node,
        description=description_of(graph, [*shapes, path]),
        shapes=tuple(shapes),
        required=tuple(required),
        alias=next(map(text_of, all_objects(graph, shapes, DOXA.field)), None),
        key=key,
        keyed_by=next(iter([*all_objects(graph, shapes, DOXA.keyedBy), *own_key]), None),
    )


def description_of(graph: Graph, nodes: list[Term]) -> str:
    for predicate in SH.description, RDFS.comment, SKOS.definition:
        if texts := all_objects(graph, nodes, predicate):
            return " ".join(text_of(texts[0]).split())
    return ""
