"""SHACL-SPARQL: a shape's `sh:sparql` constraints and its uses of constraint components."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from doxa.errors import BadInput
from doxa.rdf.graph import objects, value
from doxa.rdf.paths import HERE, Repeat, Step, follow
from doxa.rdf.terms import Term, Triples, is_literal, text_of
from doxa.rdf.values import TRUE
from doxa.rdf.vocabulary import OWL, SH
from doxa.shacl.paths import IllFormed
from doxa.shacl.report import show
from doxa.shacl.shapes import Shapes, instances
from doxa.sparql import algebra, parse_tree
from doxa.sparql.algebra import find
from doxa.sparql.evaluator.expressions import Unsupported, require_repeatable
from doxa.sparql.evaluator.patterns import Pattern, Routes, Row, Scope
from doxa.sparql.evaluator.planner import planned
from doxa.sparql.evaluator.reads import Read

_GIVEN = ("?now", "?today", "?speaker", "?beliefs")
"""The last two have values only when an action is judged."""
_RESERVED = {"?this", "?value", "?path", "?PATH", "?currentShape", "?shapesGraph", *_GIVEN}


@dataclass(frozen=True)
class Constraint:
    component: Term
    source: Term | None
    """The value of `sh:sparql`, unless this is a use of a component."""
    messages: list[Term]
    pattern: Pattern
    arguments: Row
    asks: bool
    """An ASK must hold for each value node. Each solution of a SELECT is a violation."""
    on_node_shape: bool
    reads: list[Read]
    tree: algebra.Tree
    takes_run: bool

    def run(
        self, view: Triples, focus: Term, values: set[Term], given: Mapping[str, Term]
    ) -> tuple[list[Row], set[str]]:
        """The bindings of each violation, and the errors met on the way."""
        fixed = {name: term for name, term in given.items() if self.takes_run or name != "?run"}
        fixed |= {**self.arguments, "?this": focus}
        if self.asks:
            scopes = (Scope(view, fixed | {"?value": node}) for node in values)
            failed = [s for s in scopes if next(self.pattern.solve(s, {}), None) is None]
            return [s.fixed for s in failed if not s.errors], {e for s in failed for e in s.errors}
        scope = Scope(view, fixed)
        rows = list({tuple(row.items()): row for row in self.pattern.solve(scope, {})}.values())
        if any(row.get("?failure") == TRUE for row in rows):
            return [], {"its query reported a failure"}
        defaults = fixed | {"?value": focus} if self.on_node_shape else fixed
        return [defaults | row for row in rows], scope.errors


def constraints_of(shapes: Shapes, shape: Term) -> Iterator[Constraint]:
    """Raises IllFormed."""
    graph = shapes.graph
    for node in filter(shapes.active, objects(graph, shape, SH.sparql)):
        yield _constraint(shapes, shape, SH.SPARQLConstraintComponent, node, {})
    for component in shapes.components_of(shape):
        special = SH.nodeValidator if shapes.path(shape) == HERE else SH.propertyValidator
        validator = value(graph, component, special) or value(graph, component, SH.validator)
        if not validator:
            raise IllFormed(f"{show(component, shapes.prefixes)} has no validator for such a shape")
        given = {
            variable_of(parameter): terms
            for parameter in shapes.parameters(component)
            if (terms := objects(graph, shape, parameter))
        }
        for chosen in product(*given.values()):
            arguments = dict(zip(given, chosen, strict=True))
            yield _constraint(shapes, shape, component, validator, arguments)


def asks_for_run(sparql: str) -> bool:
    """Only `$run` is the action's run. Packs are free to use `?run` for something else."""
    return bool(re.search(r"\$run\b", sparql))


def variable_of(parameter: Term) -> str:
    name = "?" + re.split(r"[^\w.-]", text_of(parameter))[-1]
    if name in _RESERVED:
        raise IllFormed(f"a parameter may not be called {name[1:]}")
    return name


def _constraint(
    shapes: Shapes, shape: Term, component: Term, node: Term, arguments: Row
) -> Constraint:
    graph, path = shapes.graph, shapes.path(shape)
    direct = component == SH.SPARQLConstraintComponent
    asks = [] if direct else objects(graph, node, SH.ask)
    texts = [*objects(graph, node, SH.select), *asks]
    if len(texts) != 1 or not is_literal(texts[0]):
        wanted = "sh:select" if direct else "sh:select or sh:ask"
        raise IllFormed(f"its SPARQL constraint needs exactly one {wanted}, as a string")

    arguments = arguments | {"?currentShape": shape}
    takes_run = asks_for_run(text_of(texts[0]))
    prebound: Routes = {
        **dict.fromkeys([*_GIVEN, *arguments, *(["?run"] if takes_run else [])]),
        "?this": HERE,
        **({"?value": path} if asks else {}),
    }
    prefixes = {**shapes.prefixes, **declared_prefixes(graph, node)}
    try:
        tree = parse_tree(text_of(texts[0]), prefixes)
        _screen(tree, "ask" if asks else "select", prebound, has_path=path != HERE)
        pattern, reads = planned(tree.select, prebound, {"?PATH": path})
    except BadInput as error:
        raise IllFormed(f"its query is not valid SPARQL: {error}") from None
    except Unsupported as reason:
        raise IllFormed(f"its query {reason}") from None
    return Constraint(
        component,
        source=node if direct else None,
        messages=objects(graph, node, SH.message) or objects(graph, component, SH.message),
        pattern=pattern,
        arguments=arguments,
        asks=bool(asks),
        on_node_shape=path == HERE,
        reads=reads,
        tree=tree,
        takes_run=takes_run,
    )


def _screen(tree: algebra.Tree, form: str, prebound: Routes, has_path: bool) -> None:
    """Refuse what a constraint may not say."""
    if tree.form != form:
        raise Unsupported(f"must be of the form {form.upper()}")
    if tree.default_graphs or tree.named_graphs or any(find(algebra.InGraph, tree)):
        raise Unsupported("uses GRAPH or FROM, but a constraint sees one view and no named graphs")
    if other := {clause.keyword for clause in find(algebra.Clause, tree)} - {"OPTIONAL"}:
        raise Unsupported(f"uses {min(other)}, which SHACL forbids; write FILTER NOT EXISTS")
    if any(find(algebra.Values, tree)):
        raise Unsupported("uses VALUES, which SHACL forbids; write FILTER (… IN (…))")
    if "?shapesGraph" in (variables := algebra.variables_in(tree)):
        raise Unsupported("uses $shapesGraph, which the gate does not bind")
    if "?PATH" in variables and not has_path:
        raise Unsupported("uses $PATH, but the shape has no sh:path")
    if assigned := prebound.keys() & {bind.variable for bind in find(algebra.Bind, tree)}:
        raise Unsupported(f"assigns to ${min(assigned)[1:]}, which is pre-bound")
    for subquery in find(algebra.Select, tree.select.group):
        computed = (bind.variable for bind in find(algebra.Bind, subquery))
        if {"?this", *computed}.isdisjoint(subquery.variables or ()):
            raise Unsupported("has a subquery that does not select $this by name")
    require_repeatable(tree, "the gate")


def declared_prefixes(graph: Triples, node: Term) -> dict[str, str]:
    """What `sh:prefixes` leads to and, failing that, what any ontology declares."""
    named = follow(graph, objects(graph, node, SH.prefixes), Repeat(Step(OWL.imports), "*"))
    return {
        text_of(prefix): text_of(namespace)
        for holder in (*sorted(instances(graph, OWL.Ontology) if named else ()), *sorted(named))
        for declaration in objects(graph, holder, SH.declare)
        for prefix in objects(graph, declaration, SH.prefix)
        for namespace in objects(graph, declaration, SH.namespace)
    }
