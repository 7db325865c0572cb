"""The types of entity and relation that the installed packs declare, read from their shapes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

from doxa.packs.ontology import Ontology
from doxa.packs.shapes import all_members, all_objects, counts, lineage_of
from doxa.rdf.graph import Graph, members, objects, reachable, subjects, value
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.vocabulary import DOXA, MEM, RDF, RDFS, SH, local_name, shorten

ENUM = "_enum"


@dataclass(frozen=True)
class Field:
    name: str
    predicate: Term
    datatypes: frozenset[Term] = frozenset()
    classes: frozenset[Term] = frozenset()
    """What a reference may point to. Empty for any other field."""
    choices: tuple[str, ...] = ()
    required: bool = False
    is_list: bool = False


@dataclass(frozen=True)
class EntityType:
    name: str
    term: Term
    lineage: frozenset[Term]
    """The class and its superclasses."""
    fields: Mapping[Term, Field]
    """By predicate."""

    @cached_property
    def keys(self) -> Mapping[str, Field]:
        """Each field by its name, and each enum also with and without `_enum`."""
        fields = self.fields.values()
        stems = {field.name.removesuffix(ENUM): field for field in fields if field.choices}
        return stems | {stem + ENUM: f for stem, f in stems.items()} | {f.name: f for f in fields}


@dataclass(frozen=True)
class RelationType:
    name: str
    predicate: Term
    fact: Term
    """The predicate that every spelling of this relation implies."""
    sources: frozenset[Term]
    targets: frozenset[Term]
    details: EntityType
    """The type of the node that holds a relation's properties."""

    def fits(self, source: EntityType, target: EntityType) -> bool:
        ends = (self.sources, source), (self.targets, target)
        return all(not classes or classes & end.lineage for classes, end in ends)


class EntitySchema:
    def __init__(self, ontology: Ontology) -> None:
        self._graph: Graph = ontology.graph
        self._prefixes = ontology.prefixes
        _, *classes = reachable([MEM.Entity], partial(subjects, self._graph, RDFS.subClassOf))
        self.types = {name: self._type(name, term) for name, term in self._named(classes)}
        self.classes = {kind.term: kind for kind in self.types.values()}
        predicates = subjects(self._graph, RDF.type, DOXA.RelationType)
        self.relations = {name: self._relation(name, p) for name, p in self._named(predicates)}
        self.predicates = {relation.predicate: relation for relation in self.relations.values()}

    def _named(self, terms: Iterable[Term]) -> Iterator[tuple[str, Term]]:
        """Terms go by their local names. Where two share one, the later keeps its prefix."""
        taken: set[str] = set()
        for term in sorted(filter(is_iri, terms), key=lambda term: term not in MEM):
            name = local_name(term)
            yield shorten(term, self._prefixes).strip("<>") if name in taken else name, term
            taken.add(name)

    def _type(self, name: str, term: Term) -> EntityType:
        graph, lineage = self._graph, lineage_of(self._graph, term)
        shapes: dict[Term, list[Term]] = {}
        for kind in lineage:
            for node_shape in (kind, *subjects(graph, SH.targetClass, kind)):
                for shape in objects(graph, node_shape, SH.property):
                    if (path := value(graph, shape, SH.path)) and is_iri(path):
                        shapes.setdefault(path, []).append(shape)
        fields = {p: self._field(key, p, shapes[p]) for key, p in self._named(shapes)}
        return EntityType(name, term, frozenset(lineage), fields)

    def _field(self, name: str, predicate: Term, shapes: list[Term]) -> Field:
        options = (o for cell in self._said(shapes, SH["in"]) for o in members(self._graph, cell))
        return Field(
            name,
            predicate,
            datatypes=frozenset(self._said(shapes, SH.datatype)),
            classes=frozenset(self._said(shapes, SH["class"])),
            choices=tuple(dict.fromkeys(map(text_of, options))),
            required=any(counts(self._graph, shapes, SH.minCount)),
            is_list=1 not in counts(self._graph, shapes, SH.maxCount),
        )

    def _relation(self, name: str, predicate: Term) -> RelationType:
        def classes(target: Term) -> frozenset[Term]:
            return frozenset(self._said(subjects(self._graph, target, predicate), SH["class"]))

        return RelationType(
            name,
            predicate,
            fact=value(self._graph, predicate, DOXA.spells) or predicate,
            sources=classes(SH.targetSubjectsOf),
            targets=classes(SH.targetObjectsOf),
            details=self._type(name, value(self._graph, predicate, DOXA.details) or MEM.Relation),
        )

    def _said(self, shapes: list[Term], keyword: Term) -> tuple[Term, ...]:
        """The values of a keyword in these shapes, and in those under `sh:or` and `sh:node`."""
        graph = self._graph
        parts = reachable(
            shapes, lambda s: all_members(graph, [s], SH["or"]) + objects(graph, s, SH.node)
        )
        return all_objects(graph, parts, keyword)


@lru_cache(maxsize=8)
def entity_schema(ontology: Ontology) -> EntitySchema:
    return EntitySchema(ontology)
