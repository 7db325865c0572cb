"""Faults in a pack's shapes. SHACL ignores what it does not know, so a slip would pass all data."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from doxa.rdf.graph import Graph, holds, members, objects, subjects
from doxa.rdf.paths import follow
from doxa.rdf.terms import Term, datatype_of, is_blank, is_iri, is_literal, text_of
from doxa.rdf.values import DATATYPES, is_well_formed
from doxa.rdf.vocabulary import ACTION_TYPES, DOXA, OWL, PREFIXES, RDF, RDFS, SH, XSD, nearest_to
from doxa.shacl.components import checks_of
from doxa.shacl.constraints import constraints_of
from doxa.shacl.paths import IllFormed
from doxa.shacl.report import show
from doxa.shacl.shapes import TARGETS, Shapes, instances
from doxa.shacl.views import SUPERCLASSES


def _terms(names: str) -> set[Term]:
    return {SH[name] for name in names.split()}


_COUNTS = _terms("minCount maxCount minLength maxLength qualifiedMinCount qualifiedMaxCount")
_FLAGS = _terms("closed uniqueLang deactivated qualifiedValueShapesDisjoint optional")
_BOUNDS = _terms("minExclusive minInclusive maxExclusive maxInclusive")
_LISTS = _terms("in languageIn ignoredProperties and or xone")
_PAIRS = _terms("equals disjoint lessThan lessThanOrEquals")
_CALLS = _terms("property node not qualifiedValueShape")
_IRIS = _PAIRS | _terms("datatype severity targetSubjectsOf targetObjectsOf")
_SINGLE = _COUNTS | _FLAGS | _terms("path datatype nodeKind severity in languageIn flags")
_NEED_A_PATH = _terms("minCount maxCount uniqueLang lessThan lessThanOrEquals qualifiedValueShape")
_CONSTRAINTS = (_COUNTS | _BOUNDS | _LISTS | _PAIRS | _CALLS) | _terms(
    "class datatype nodeKind pattern hasValue closed uniqueLang sparql"
)
_KEYWORDS = (_CONSTRAINTS | _FLAGS | _IRIS | _SINGLE | set(TARGETS)) | _terms(
    """message name description order group defaultValue inversePath alternativePath zeroOrMorePath
    oneOrMorePath zeroOrOnePath select ask prefixes declare prefix namespace parameter validator
    nodeValidator propertyValidator labelTemplate shapesGraph suggestedShapesGraph"""
)
_NODE_KINDS = _terms("IRI BlankNode Literal BlankNodeOrIRI BlankNodeOrLiteral IRIOrLiteral")
_VALUES = _NODE_KINDS | _terms(
    """Shape NodeShape PropertyShape PropertyGroup Violation Warning Info Severity Parameter
    ConstraintComponent SPARQLConstraint SPARQLAskValidator SPARQLSelectValidator PrefixDeclaration
    ValidationReport ValidationResult"""
)
_EXTENSIONS = _terms(
    """target rule expression values condition construct update subject predicate object returnType
    filterShape nodes union intersection entailment js jsFunctionName jsLibrary jsLibraryURL this
    SPARQLTarget SPARQLTargetType SPARQLRule TripleRule SPARQLFunction JSConstraint JSValidator"""
)


def problems(
    graph: Graph, prefixes: Mapping[str, str] | None = None, files: Mapping[Term, str] = {}
) -> list[str]:
    """Why these shapes cannot be installed. `files` says where each node is described."""
    shapes = Shapes(graph, {**PREFIXES, **(prefixes or {})})
    found = [*_unknown_words(shapes), *_misspelt_targets(shapes), *_bad_values(shapes)]
    faulty = {node for node, _ in found}
    for shape in _every_shape(shapes) - faulty:
        found += [(shape, fault) for fault in _ill_formed(shapes, shape)]
    return sentences(shapes, found, files)


def warnings(
    graph: Graph, prefixes: Mapping[str, str] | None = None, files: Mapping[Term, str] = {}
) -> list[str]:
    """What can be installed, but may let through data that the author meant to refuse."""
    shapes = Shapes(graph, {**PREFIXES, **(prefixes or {})})
    return sentences(shapes, [*_self_fulfilling(shapes), *_doubtful(shapes)], files)


def passed_over(shapes: Shapes, supported: Collection[Term]) -> list[str]:
    """What has no effect in shapes that are run without being installed. Each is said once."""
    graph = shapes.graph
    found = {fault: node for node, fault in _unknown_words(shapes, supported)}
    for shape in sorted(_every_shape(shapes)):
        for child in shapes.children(shape):
            if is_iri(child) and not holds(graph, child, None, None):
                found[f"it calls on {show(child, shapes.prefixes)}, which is not defined"] = shape
    return sentences(shapes, ((node, fault) for fault, node in found.items()), {})


def sentences(
    shapes: Shapes, found: Iterable[tuple[Term, str]], files: Mapping[Term, str]
) -> list[str]:
    """Each fault with its place: the file, the shape and the path."""
    said = ((files.get(node), _place(shapes, node), fault.rstrip(".")) for node, fault in found)
    return sorted({f"{': '.join(filter(None, parts))}." for parts in said})


def _place(shapes: Shapes, node: Term) -> str:
    """The nearest named node above this one, and the nearest path."""
    seen, path = set[Term](), None
    while is_blank(node) and node not in seen:
        seen.add(node)
        path = path or next(filter(is_iri, objects(shapes.graph, node, SH.path)), None)
        node = next((s for s, _, _ in shapes.graph.match(None, None, node)), node)
    name = "A shape without a name" if is_blank(node) else show(node, shapes.prefixes)
    return f"{name}, at {show(path, shapes.prefixes)}" if path else name


def advice(shapes: Shapes, nearest: Term | None) -> str:
    return f"; the nearest name is {show(nearest, shapes.prefixes)}" if nearest else ""


def _unknown_words(shapes: Shapes, supported: Collection[Term] = ()) -> Iterator[tuple[Term, str]]:
    for s, p, o in shapes.graph:
        # A path or a target may well name SHACL's own terms, to check reports or shapes.
        chosen = o if p in (RDF.type, SH.severity, SH.nodeKind) else RDF.nil
        for term, known in (p, _KEYWORDS), (chosen, _VALUES):
            if term in supported:
                continue
            name = show(term, shapes.prefixes)
            if term in _EXTENSIONS:
                yield s, f"the gate runs SHACL Core and SPARQL constraints, and cannot run {name}"
            elif term not in known and is_iri(term) and "w3.org/ns/shacl" in term:
                yield s, f"{name} is not a SHACL term{advice(shapes, nearest_to(term, known))}"
        if p == SH.datatype and o in XSD and o not in DATATYPES:
            yield s, f"{show(o)} is not a datatype{advice(shapes, nearest_to(o, DATATYPES))}"


def _undeclared_targets(shapes: Shapes) -> Iterator[tuple[Term, str, Term | None]]:
    """Each target that no axiom or other constraint names, and a declared name much like it."""
    graph = shapes.graph
    classes = instances(graph, RDFS.Class, OWL.Class, *ACTION_TYPES) | {DOXA.Run}
    classes.update(term for s, _, o in graph.match(None, RDFS.subClassOf, None) for term in (s, o))
    properties = instances(graph, RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty)
    properties.update(objects(graph, None, SH.path))
    for keyword in SH.targetClass, SH.targetSubjectsOf, SH.targetObjectsOf:
        declared = classes if keyword == SH.targetClass else properties
        for shape, _, target in graph.match(None, keyword, None):
            described = any(p not in SH for _, p, _ in graph.match(target, None, None))
            if is_iri(target) and target not in declared and not described:
                fault = f"its target {show(target, shapes.prefixes)} is not declared"
                yield shape, fault, nearest_to(target, filter(is_iri, declared), cutoff=0.8)


def _misspelt_targets(shapes: Shapes) -> Iterator[tuple[Term, str]]:
    for shape, fault, nearest in _undeclared_targets(shapes):
        if nearest:
            yield shape, f"{fault}{advice(shapes, nearest)}. Correct it or declare it"


def _bad_values(shapes: Shapes) -> Iterator[tuple[Term, str]]:
    graph = shapes.graph
    for s, p, o in graph:
        if wanted := _wanted(graph, p, o):
            yield s, f"{show(p)} takes {wanted}"
        if p in _SINGLE and len(objects(graph, s, p)) > 1:
            yield s, f"{show(p)} may be given only once"
        if p in _NEED_A_PATH and not holds(graph, s, SH.path, None):
            yield s, f"{show(p)} needs a shape with an sh:path"


def _wanted(graph: Graph, keyword: Term, given: Term) -> str | None:
    """What a keyword takes, unless this is such a value."""
    datatype = datatype_of(given) if is_literal(given) else None
    if keyword in _COUNTS and not (datatype == XSD.integer and text_of(given).isdecimal()):
        return "a whole number, without quotes"
    if keyword in (*_FLAGS, DOXA.acyclic) and not (
        datatype == XSD.boolean and text_of(given) in ("true", "false")
    ):
        return "true or false, without quotes"
    if keyword in (*_BOUNDS, SH.pattern, SH.message) and not datatype:
        return "a literal"
    if keyword in _BOUNDS and not is_well_formed(given):
        return f"a well-formed value, and {show(given)!r} is no {show(datatype or given)}"
    if keyword in (*_IRIS, SH["class"], SH.targetClass) and datatype:
        return "an IRI, without quotes"
    if keyword in _LISTS and given != RDF.nil and not members(graph, given):
        return "a list in round brackets"
    if keyword == SH.nodeKind and given not in _NODE_KINDS and given not in SH:
        return f"one of {', '.join(sorted(map(show, _NODE_KINDS)))}"
    if keyword == SH.property and not holds(graph, given, SH.path, None):
        return "a shape with an sh:path"
    if keyword == SH.node and holds(graph, given, SH.path, None):
        return "a shape without an sh:path"
    return None


def _every_shape(shapes: Shapes) -> set[Term]:
    declared = instances(shapes.graph, SH.NodeShape, SH.PropertyShape)
    declared.update(s for s, p, _ in shapes.graph if p in _CONSTRAINTS)
    return shapes.below([*declared, *shapes.targets])


def _ill_formed(shapes: Shapes, shape: Term) -> Iterator[str]:
    from pyshacl.errors import ReportableRuntimeError  # Slow to import, like the judge.

    from doxa.shacl.judge import Judge, PreparedShape

    graph = shapes.graph
    has_path = holds(graph, shape, SH.path, None)
    if holds(graph, shape, RDF.type, SH.NodeShape if has_path else SH.PropertyShape):
        yield "a property shape must have an sh:path, and a node shape must not"
    for child in shapes.children(shape):
        if is_iri(child) and not holds(graph, child, None, None):
            nearest = nearest_to(child, filter(is_iri, _every_shape(shapes) - {child}))
            name = show(child, shapes.prefixes)
            yield f"it calls on {name}, which is not defined{advice(shapes, nearest)}"
    try:
        list(constraints_of(shapes, shape))
        list(checks_of(graph, shape))
        PreparedShape(Judge(shapes), shape).components  # noqa: B018
    except ReportableRuntimeError as error:
        yield str(error.message).splitlines()[0]
    except IllFormed as error:
        yield str(error)


def _self_fulfilling(shapes: Shapes) -> Iterator[tuple[Term, str]]:
    """Axioms that give a node the very class that a shape tests it for."""
    graph = shapes.graph
    tested = set(objects(graph, None, SH["class"]))
    for axiom, end in (RDFS.domain, "subject"), (RDFS.range, "value"):
        for predicate, _, kind in graph.match(None, axiom, None):
            for implied in follow(graph, [kind], SUPERCLASSES) & tested:
                name = show(implied, shapes.prefixes)
                yield (
                    predicate,
                    (
                        f"its {show(axiom)} makes each {end} of it a {name}, so sh:class {name} "
                        "cannot refuse one. Remove the axiom and let the shape say it"
                    ),
                )


def _doubtful(shapes: Shapes) -> Iterator[tuple[Term, str]]:
    used = shapes.below(shapes.targets)
    for shape in _every_shape(shapes):
        if is_iri(shape) and shape in shapes.below(shapes.children(shape)):
            yield shape, "it calls on itself, and such a shape is followed only a few levels deep"
        if shape not in used and is_iri(shape) and shapes.active(shape):
            yield shape, "it has no target and no shape calls on it, so it checks nothing"
    for shape, fault, nearest in _undeclared_targets(shapes):
        if not nearest:
            yield shape, f"{fault}. Check its spelling"
    for kind in subjects(shapes.graph, RDF.type, DOXA.ActionClass):
        above = follow(shapes.graph, [kind], SUPERCLASSES)
        if not any(targets.classes & above for targets in shapes.targets.values()):
            yield kind, "no shape targets this action class, so each such action is refused"
