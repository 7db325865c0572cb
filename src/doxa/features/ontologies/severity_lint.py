"""Find each `sh:severity` that would not do what it says.

A result has the severity of the shape that holds the failed constraint. None is inherited, and a
shape that another merely calls on gives no results of its own.
"""

from collections.abc import Iterable, Iterator

from doxa.packs.pack import Pack
from doxa.rdf.graph import holds, objects, reachable, subjects, value
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import DOXA, SH
from doxa.shacl.report import show
from doxa.shacl.shapes import TARGETS, Shapes

_SEVERITIES = (SH.Violation, SH.Warning, SH.Info, DOXA.Approval)
_VALIDATORS = (SH.validator, SH.nodeValidator, SH.propertyValidator)
_NO_RESULTS = {
    *TARGETS,
    *(SH.property, SH.path, SH.severity, SH.message, SH.deactivated, SH.prefixes, SH.declare),
    *(SH.name, SH.description, SH.order, SH.group, SH.defaultValue),
}
"""What a shape can say without having a constraint of its own."""


def warnings(pack: Pack, shapes: Shapes) -> Iterator[tuple[Term, str]]:
    # The shapes that give results: those with a target, and their property shapes.
    reporting = set(reachable(shapes.targets, lambda shape: _properties(shape, shapes)))
    of_data = set(reachable(shapes.data_targets, lambda shape: _properties(shape, shapes)))
    for node, _, severity in pack.graph.match(None, SH.severity, None):
        if not shapes.active(node):
            continue
        name = f"sh:severity {show(severity, shapes.prefixes)}"
        if severity not in _SEVERITIES:
            yield node, f"{name} refuses as sh:Violation does. To warn, use sh:Warning or sh:Info"
        if severity == DOXA.Approval and node in of_data:
            yield node, f"{name} refuses here, since only an action's own shapes can make it wait"
        for deciding, remedy in _overruled_by(node, shapes, reporting):
            if any(_severity(shape, shapes) != severity for shape in deciding):
                yield node, f"{name} is ignored {remedy}"


def _overruled_by(
    node: Term, shapes: Shapes, reporting: set[Term]
) -> Iterator[tuple[Iterable[Term], str]]:
    """The shapes whose severity counts in place of this node's, and what to do about that."""
    graph = shapes.graph
    if node in reporting:
        if not _has_constraint(node, shapes):
            yield (
                [s for s in _properties(node, shapes) if not holds(graph, s, SH.severity, None)],
                "here, since property shapes do not inherit it. Put it on each sh:property",
            )
        return
    yield (
        subjects(graph, SH.sparql, node),
        "inside sh:sparql. Put it on the shape that has the sh:sparql",
    )
    owners = {s for part in (*_VALIDATORS, SH.parameter) for s in subjects(graph, part, node)}
    yield (
        [s for s in reporting if {node, *owners}.intersection(shapes.components_of(s))],
        "in a constraint component. Put it on each shape that uses the component",
    )
    yield (
        [s for s in reporting if node in shapes.below(_called(s, shapes))],
        "in a shape that is reached only through sh:node, sh:and, sh:or, sh:xone, sh:not or "
        "sh:qualifiedValueShape. Put it on the shape that calls on this one",
    )


def _properties(shape: Term, shapes: Shapes) -> list[Term]:
    return list(filter(shapes.active, objects(shapes.graph, shape, SH.property)))


def _called(shape: Term, shapes: Shapes) -> set[Term]:
    return shapes.children(shape).difference(_properties(shape, shapes))


def _has_constraint(shape: Term, shapes: Shapes) -> bool:
    said = {p for _, p, _ in shapes.graph.match(shape, None, None)} - _NO_RESULTS
    return any(p in SH or p == DOXA.acyclic for p in said) or shapes.uses_sparql(shape)


def _severity(shape: Term, shapes: Shapes) -> Term:
    return value(shapes.graph, shape, SH.severity) or SH.Violation
