"""Judges chosen focus nodes with pySHACL's constraint components, and with Doxa's for values.

pySHACL builds a shape's components again for each node, and describes each result in prose that
reads more of the data. Here a shape builds them once, and they report straight into `Violation`s.
"""

import logging
import warnings
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any, TypeAlias

from pyshacl.constraints import CONSTRAINT_PARAMETERS_MAP
from pyshacl.errors import ConstraintLoadWarning, ShapeRecursionWarning
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shape import Shape
from pyshacl.shapes_graph import ShapesGraph

from doxa.rdf.graph import objects, value
from doxa.rdf.paths import Path, follow
from doxa.rdf.record_names import LAYOUT
from doxa.rdf.terms import Term, Triples, is_blank, is_iri, text_of
from doxa.rdf.values import TRUE, clock_terms
from doxa.rdf.vocabulary import SH, with_https
from doxa.shacl.adapter import as_rdflib, from_rdflib, to_rdflib
from doxa.shacl.components import KEYWORDS, Check, checks_of
from doxa.shacl.constraints import Constraint, constraints_of
from doxa.shacl.messages import default_message, fill
from doxa.shacl.report import CANNOT_JUDGE, Violation, in_order, show
from doxa.shacl.shapes import Shapes

Result: TypeAlias = tuple[str, Violation, list[Any]]
"""In the places where pySHACL expects a result's text, its node and its triples."""

_CAN_FAIL_WITHOUT_VALUES = {SH.minCount, SH.hasValue, SH.equals, SH.qualifiedMinCount}


@dataclass
class _Run(SHACLExecutor):
    """One check. pySHACL's components hand this on to the shapes that they call."""

    view: Triples = field(kw_only=True)
    given: Mapping[str, Term] = field(kw_only=True)
    failures: set[Violation] = field(default_factory=set)
    """Kept apart from the results, where `sh:not` would turn a failure into a pass."""


class Judge(ShapesGraph):
    system_triples = []  # noqa: RUF012 (pySHACL would write these into the shapes graph)

    def __init__(self, shapes: Shapes) -> None:
        super().__init__(as_rdflib(shapes.graph), logger=logging.getLogger(__name__))
        self.pack_shapes = shapes
        self._prepared: dict[Any, PreparedShape] = {}

    def lookup_shape_from_node(self, node: Any) -> "PreparedShape":
        if node not in self._prepared:
            self._prepared[node] = PreparedShape(self, from_rdflib(node))
        return self._prepared[node]

    def results(
        self,
        view: Triples,
        selected: Mapping[Term, set[Term]],
        now: datetime,
        given: Mapping[str, Term],
    ) -> list[Violation]:
        clock = {f"?{name}": term for name, term in clock_terms(now).items()}
        run, data = _Run(view=view, given={**given, **clock}), as_rdflib(view)
        found: list[Violation] = []
        with warnings.catch_warnings(action="ignore", category=ShapeRecursionWarning):
            for node, roots in _by_node(selected).items():
                for root in roots:
                    try:
                        shape = self.lookup_shape_from_node(to_rdflib(root))
                        found += [v for _, v, _ in shape.validate(run, data, to_rdflib(node))[1]]
                    except MemoryError:
                        raise
                    except Exception as error:
                        message = _failure_message(root, error, self.pack_shapes)
                        run.failures.add(Violation(root, CANNOT_JUDGE, node, message=message))
        return [*found, *run.failures]


class PreparedShape(Shape):
    def __init__(self, judge: Judge, term: Term) -> None:
        self.term = term
        self.pack_shapes = judge.pack_shapes
        self.path_term = value(self.pack_shapes.graph, term, SH.path)
        path: Any = self.path_term and to_rdflib(self.path_term)
        node: Any = to_rdflib(term)
        super().__init__(judge, node, p=bool(self.path_term), path=path, logger=judge.logger)
        self.route: Path = self.pack_shapes.path(term)
        self.severity_term = value(self.pack_shapes.graph, term, SH.severity) or SH.Violation
        self.templates = objects(self.pack_shapes.graph, term, SH.message)
        self.keywords = [
            p
            for _, p, o in self.pack_shapes.graph.match(term, None, None)
            # Only `true` itself turns sh:uniqueLang on, and not `"1"^^xsd:boolean`.
            if p != SH.sparql and (p != SH.uniqueLang or o == TRUE)
        ]
        self.needs_values = _CAN_FAIL_WITHOUT_VALUES.isdisjoint(self.keywords)

    @cached_property
    def components(self) -> list[Any]:
        """Raises pySHACL's ConstraintLoadError if the shape is ill-formed."""
        kinds: dict[Any, Any] = CONSTRAINT_PARAMETERS_MAP
        keywords = filter(
            kinds.__contains__, (to_rdflib(k) for k in self.keywords if k not in KEYWORDS)
        )
        components = []
        for kind in dict.fromkeys(kinds[keyword] for keyword in keywords):
            with suppress(ConstraintLoadWarning):  # pySHACL too passes over such a constraint.
                component = kind(self)
                name = kind.shacl_constraint_component
                component.make_v_result = partial(self._core_result, name)
                if name == to_rdflib(SH.ClosedConstraintComponent):
                    component.ignored_props |= self._other_names(component.ignored_props)
                components.append(component)
        return components

    def _other_names(self, ignored: set[Any]) -> set[Any]:
        """A closed shape that allows a property of schema.org allows what is inferred from it."""
        graph = self.pack_shapes.graph
        paths = [value(graph, part, SH.path) for part in objects(graph, self.term, SH.property)]
        allowed = filter(None, [*paths, *map(from_rdflib, ignored)])
        return {to_rdflib(name) for name in map(with_https, allowed) if name}

    @cached_property
    def checks(self) -> list[tuple[Term, Check]]:
        return list(checks_of(self.pack_shapes.graph, self.term))

    @cached_property
    def constraints(self) -> list[Constraint]:
        return list(constraints_of(self.pack_shapes, self.term))

    def validate(
        self, executor: Any, target_graph: Any, focus: Any = None, _evaluation_path: Any = None
    ) -> tuple[bool, list[Result]]:
        if self.deactivated:
            return True, []
        run: _Run = executor
        trail = [*(_evaluation_path or ()), self]
        if len(trail) // 2 >= run.max_validation_depth:
            raise RecursionError(f"shapes are nested over {run.max_validation_depth} deep")
        node = from_rdflib(focus)
        values = follow(run.view, [node], self.route)
        results: list[Result] = []
        if values or not self.needs_values:
            value_nodes = {focus: set(map(to_rdflib, values))} if self.components else {}
            for component in self.components:
                _, found = component.evaluate(run, target_graph, value_nodes, [*trail, component])
                results += [result for result in found if not _objects_to_layout(result[1])]
            for name, check in self.checks:
                rows = (
                    {"?this": node} | ({"?value": v} if v else {})
                    for v in check(run.view, node, values)
                )
                results += [("", self._violation(name, row, []), []) for row in rows]
        results += self._sparql_results(run, node, values, trail)
        return not results, [self._finish(result) for result in results]

    def _sparql_results(
        self, run: _Run, focus: Term, values: set[Term], trail: list[Any]
    ) -> list[Result]:
        results: list[Result] = []
        for constraint in self.constraints:
            rows, errors = constraint.run(run.view, focus, values, run.given)
            for row in rows:
                violation = self._violation(constraint.component, row, constraint.messages)
                results.append(("", replace(violation, source_constraint=constraint.source), []))
            if errors:
                run.failures.add(self._failure(focus, min(errors), constraint.source, trail))
        return results

    def _core_result(
        self,
        component: Any,
        datagraph: Any,
        focus_node: Any,
        value_node: Any = None,
        result_path: Any = None,
        constraint_component: Any = None,
        **_: Any,
    ) -> Result:
        nodes = {"?this": focus_node, "?value": value_node, "?path": result_path}
        row = {name: from_rdflib(node) for name, node in nodes.items() if node is not None}
        return "", self._violation(from_rdflib(constraint_component or component), row, []), []

    def _violation(self, component: Term, row: dict[str, Term], templates: list[Term]) -> Violation:
        path = row["?path"] if is_iri(row.get("?path", "_")) else self.path_term
        values = {"?path": path, **row} if path else row
        messages = fill(templates or self.templates, values, self.pack_shapes.prefixes)
        return Violation(
            shape=self.term,
            constraint=component,
            focus=row["?this"],
            path=path,
            value=row.get("?value"),
            message=text_of(messages[0]) if messages else self._default_message(component),
            severity=self.severity_term,
            source_shape=self.term,
            complex_path=self.route if path and is_blank(path) else None,
            messages=messages,
        )

    def _default_message(self, component: Term) -> str:
        return default_message(self.pack_shapes, self.term, component)

    def _finish(self, result: Result) -> Result:
        """Take in the details that `sh:node` gathered, and name a blank shape's result."""
        _, violation, triples = result
        if details := in_order(self._named(detail) for _, _, detail in triples):
            reasons = dict.fromkeys(detail.message for detail in details)
            message = " ".join([violation.message, *([] if violation.messages else reasons)])
            violation = replace(violation, details=details, message=message)
        return "", self._named(violation), []

    def _named(self, violation: Violation) -> Violation:
        if is_blank(violation.shape) and is_iri(self.term):
            return replace(violation, shape=self.term)
        return violation

    def _failure(self, focus: Term, error: str, source: Term | None, trail: list[Any]) -> Violation:
        shapes = trail[::2]
        name = next((shape.term for shape in shapes[::-1] if is_iri(shape.term)), shapes[0].term)
        # It weighs as much as the result that it keeps the gate from reaching.
        callers = (
            c.shape for c in trail[1::2] if c.constraint_name() != "PropertyConstraintComponent"
        )
        return Violation(
            name,
            CANNOT_JUDGE,
            focus,
            message=_failure_message(name, error, self.pack_shapes),
            severity=next(callers, self).severity_term,
            source_shape=self.term,
            source_constraint=source,
        )


def _objects_to_layout(violation: Violation) -> bool:
    return violation.constraint == SH.ClosedConstraintComponent and violation.path in LAYOUT


def _by_node(selected: Mapping[Term, set[Term]]) -> dict[Term, list[Term]]:
    """A node's shapes are judged together, while the view still remembers what is said of it."""
    roots = defaultdict(list)
    for root, nodes in selected.items():
        for node in nodes:
            roots[node].append(root)
    return roots


def _failure_message(shape: Term, error: object, shapes: Shapes) -> str:
    cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
    return f"{show(shape, shapes.prefixes)} could not be evaluated: {cause}."
