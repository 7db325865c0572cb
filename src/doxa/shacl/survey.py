"""Judge a whole view by shapes that nobody has vetted, such as published ones.

The gate has no SPARQL targets, since it could not tell which of them a change affects. Here each
is run once, and its nodes become the shape's `sh:targetNode`s.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime

from doxa.errors import BadInput
from doxa.rdf.graph import Graph, holds, objects, value
from doxa.rdf.terms import Term, Triples, is_iri, text_of
from doxa.rdf.values import clock_terms
from doxa.rdf.vocabulary import OWL, RDF, SH
from doxa.shacl import lint
from doxa.shacl.constraints import declared_prefixes, variable_of
from doxa.shacl.gate import Gate
from doxa.shacl.paths import IllFormed
from doxa.shacl.report import CANNOT_JUDGE, Report, Violation, show
from doxa.shacl.shapes import Shapes
from doxa.shacl.views import CachedView
from doxa.sparql import algebra, parse_tree
from doxa.sparql.evaluator.expressions import Unsupported, require_repeatable
from doxa.sparql.evaluator.patterns import Scope
from doxa.sparql.evaluator.planner import planned

_TARGET_WORDS = {SH.target, SH.SPARQLTarget, SH.SPARQLTargetType}


def survey(
    graph: Graph, prefixes: Mapping[str, str], view: Triples, now: datetime
) -> tuple[Report, list[str]]:
    """The report, and a note on each part of the shapes that checked nothing."""
    shapes, failures = Shapes(graph, prefixes), []
    notes = list(_notes(shapes))
    # A shape that is not defined has no constraints, but pySHACL stops at such an sh:property.
    runnable = Graph(t for t in graph if t[1] != SH.property or holds(graph, t[2], None, None))
    for shape, _, target in graph.match(None, SH.target, None):
        if not shapes.active(shape):
            continue
        name, scope = show(shape, prefixes), Scope(CachedView(view), {})
        try:
            for node in _focus_nodes(shapes, target, scope, now):
                runnable.add((shape, SH.targetNode, node))
        except (IllFormed, BadInput, Unsupported) as fault:
            message = f"The target of {name} could not be evaluated: {str(fault).rstrip('.')}."
            failures.append(Violation(shape, CANNOT_JUDGE, shape, message=message))
        if scope.errors:
            notes.append(f"{name}: its target left out rows for an error: {min(scope.errors)}.")
    report = Gate(runnable, prefixes).check_all(view, now)
    return Report.of([*report.violations, *report.warnings, *failures]), notes


def _focus_nodes(shapes: Shapes, target: Term, scope: Scope, now: datetime) -> set[Term]:
    """A target has a query of its own, or gives the parameters of its type's."""
    graph = shapes.graph
    holders = [target, *objects(graph, target, RDF.type)]
    if not (holder := next((h for h in holders if holds(graph, h, SH.select, None)), None)):
        raise IllFormed("neither it nor its type has an sh:select")
    scope.fixed.update({f"?{name}": term for name, term in clock_terms(now).items()})
    for parameter, optional in shapes.parameters(holder).items():
        if given := value(graph, target, parameter):
            scope.fixed[variable_of(parameter)] = given
        elif not optional:
            raise IllFormed(f"it lacks the parameter {show(parameter, shapes.prefixes)}")
    prefixes = {**shapes.prefixes, **declared_prefixes(graph, holder)}
    tree = parse_tree(text_of(min(objects(graph, holder, SH.select))), prefixes)
    if tree.form != "select" or "?this" not in (
        tree.select.variables or algebra.variables_in(tree)
    ):
        raise IllFormed("its query must SELECT ?this")
    if tree.default_graphs or tree.named_graphs or any(algebra.find(algebra.InGraph, tree)):
        raise IllFormed("its query uses GRAPH or FROM, but a target sees no named graphs")
    require_repeatable(tree, "a report")
    pattern, _ = planned(tree.select, dict.fromkeys(scope.fixed))
    return {row["?this"] for row in pattern.solve(scope, {}) if "?this" in row}


def _notes(shapes: Shapes) -> Iterator[str]:
    graph = shapes.graph
    if not (shapes.data_targets or holds(graph, None, SH.target, None)):
        yield "No shape targets any data, so nothing was checked."
    yield from lint.passed_over(shapes, _TARGET_WORDS)
    for imported in sorted(set(filter(is_iri, objects(graph, None, OWL.imports)))):
        if not holds(graph, imported, None, None):
            yield f"The import {imported} was not fetched. Give its file as shapes too."
