"""Read a pack's `CONSTRUCT` queries as rules. Imports rdflib, so import this only when needed."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import lru_cache, partial
from typing import Any

import rdflib
from rdflib.paths import InvPath, Path, SequencePath
from rdflib.plugins.sparql.algebra import translatePrologue, translateQuery, traverse
from rdflib.plugins.sparql.operators import simplify
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import Prologue

from doxa.errors import Invalid
from doxa.rdf.syntax_trees import syntax_tree
from doxa.rdf.terms import Term
from doxa.reasoner.expressions import UNBOUND, Expression, Unsafe, term_of
from doxa.reasoner.rules import Atom, Condition, Pattern, Rule, is_variable, substitute

_CLOCK = {"?now", "?today"}
_ALLOWED = "triple patterns, FILTER, BIND, UNION, VALUES and FILTER NOT EXISTS"


def parse_rule(name: str, text: str, prefixes: Mapping[str, str]) -> tuple[Rule, ...]:
    """One rule for each triple of the template and each branch of a UNION."""
    return _parse(name, text, tuple(prefixes.items()))


@lru_cache(maxsize=4096)
def _parse(name: str, text: str, prefixes: tuple[tuple[str, str], ...]) -> tuple[Rule, ...]:
    try:
        tree = syntax_tree(text)
        prologue = translatePrologue(tree[0], None, dict(prefixes))
        traverse(tree[1], visitPost=partial(_as_written, prologue))
        query = translateQuery(tree, initNs=dict(prefixes)).algebra
    except Exception as error:  # rdflib raises plain exceptions for an unknown prefix.
        raise Invalid("bad-rule", f"The rule {name} is not valid SPARQL: {error}") from None
    try:
        if query.name != "ConstructQuery" or not query.template or query.datasetClause:
            raise Unsafe("must be a CONSTRUCT with a template and no FROM")
        if any(isinstance(term, rdflib.BNode) for triple in query.template for term in triple):
            raise Unsafe("makes a blank node, and so would never come to an end")
        heads = [_atom(triple) for triple in query.template]
        bodies = _patterns(query.p, set())
        rules = [Rule(name, _forgiving(body, {*head}), head) for body in bodies for head in heads]
        for rule in rules:
            _check_variables(rule.body, rule.head or (), frozenset())
    except Unsafe as reason:
        raise Invalid("unsafe-rule", f"The rule {name} {reason}.") from None
    except ValueError as error:
        raise Invalid("bad-rule", f"The rule {name} has a bad IRI: {error}") from None
    return tuple(rules)


def _as_written(prologue: Prologue, node: Any) -> Any:
    """Keep rdflib from respelling a typed literal, and from dropping `FILTER(false)`."""
    if isinstance(node, CompValue) and node.name == "literal" and node.datatype:
        datatype = str(prologue.absolutize(node.datatype))
        return rdflib.Literal(node.string, datatype=datatype, normalize=False)
    if isinstance(node, CompValue) and node.name == "Filter":
        node["expr"] = CompValue("ConditionalAndExpression", expr=simplify(node.expr), other=[])
    return None


def _patterns(node: CompValue, outer: Set[Term]) -> list[Pattern]:
    """The alternatives of a graph pattern. Inside EXISTS, the `outer` variables are bound."""
    match node.name:
        case "Project" | "ToMultiSet" if node.p and node.p.name != "Project":
            return _patterns(node.p, outer)
        case "BGP":
            return [Pattern(tuple(atom for triple in node.triples for atom in _steps(*triple)))]
        case "Union":
            return _patterns(node.p1, outer) + _patterns(node.p2, outer)
        case "Join":
            left, right = _patterns(node.p1, outer), _patterns(node.p2, outer)
            _check_scopes(left, right, outer)
            _check_scopes(right, left, outer)
            return _both(left, right)
        case "Filter":
            return [
                filtered
                for pattern in _patterns(node.p, outer)
                for filtered in _both([pattern], _filter(node.expr, outer | _bound(pattern)))
            ]
        case "Extend":
            before, bind = _patterns(node.p, outer), [_bind(node.var, node.expr)]
            _check_scopes(before, bind, outer)
            return _both(before, bind)
        case "values":
            rows = ([_bind(v, t) for v, t in row.items() if t != "UNDEF"] for row in node.res)
            return [Pattern((), tuple(bind.conditions[0] for bind in row)) for row in rows]
    raise Unsafe(f"uses more than a rule may: {_ALLOWED}")


def _both(left: list[Pattern], right: list[Pattern]) -> list[Pattern]:
    return [
        Pattern(a.atoms + b.atoms, a.conditions + b.conditions, a.absent + b.absent)
        for a in left
        for b in right
    ]


def _bound(pattern: Pattern) -> set[Term]:
    variables = {term for atom in pattern.atoms for term in atom if is_variable(term)}
    return variables | {c.output for c in pattern.conditions if c.output}


def _mentioned(pattern: Pattern) -> set[Term]:
    inputs = {term for condition in pattern.conditions for term in condition.inputs}
    return _bound(pattern).union(inputs, *map(_mentioned, pattern.absent))


def _check_scopes(group: list[Pattern], beside: list[Pattern], outer: Set[Term]) -> None:
    """A rule's body is one scope, but in SPARQL a group cannot see what is bound beside it."""
    loose = {term for pattern in group for term in _mentioned(pattern) - _bound(pattern) - outer}
    if hidden := loose & {term for pattern in beside for term in _bound(pattern)}:
        raise Unsafe(
            f"uses {min(hidden)} in a FILTER or BIND that cannot see it. "
            "Move that after the pattern that binds it, and into the same braces"
        )


def _forgiving(pattern: Pattern, needed: Set[Term]) -> Pattern:
    """Let a match outlive a failed BIND, unless some triple needs the variable."""
    needed = needed | _in_atoms(pattern)
    outputs = [condition.output for condition in pattern.conditions]
    conditions = (
        condition._replace(function=partial(_or_unbound, condition.function))
        if (output := condition.output) and output not in needed and outputs.count(output) == 1
        else condition
        for condition in pattern.conditions
    )
    absent = (_forgiving(inner, needed | _bound(pattern)) for inner in pattern.absent)
    return Pattern(pattern.atoms, tuple(conditions), tuple(absent))


def _in_atoms(pattern: Pattern) -> set[Term]:
    return {term for atom in pattern.atoms for term in atom}.union(*map(_in_atoms, pattern.absent))


def _or_unbound(function: Callable[..., Term | None], *terms: Term) -> Term:
    return function(*terms) or UNBOUND


def _filter(expression: Any, outer: Set[Term]) -> list[Pattern]:
    match getattr(expression, "name", None):
        case "ConditionalAndExpression":
            patterns = _filter(expression.expr, outer)
            for other in expression.other:
                patterns = _both(patterns, _filter(other, outer))
            return patterns
        case "Builtin_NOTEXISTS":
            return [Pattern((), (), tuple(_patterns(expression.graph, outer)))]
        case "UnaryNot" if getattr(expression.expr, "name", None) == "Builtin_EXISTS":
            return [Pattern((), (), tuple(_patterns(expression.expr.graph, outer)))]
        case "Builtin_EXISTS":
            return [_apart(pattern, outer) for pattern in _patterns(expression.graph, outer)]
    evaluate = Expression.of(expression)
    return [Pattern((), (Condition(evaluate.is_true, evaluate.inputs),))]


def _apart(pattern: Pattern, outer: Set[Term]) -> Pattern:
    """Give new names to the variables that belong to one EXISTS, before it joins the body."""
    names = {variable: term_of(rdflib.BNode()) for variable in _bound(pattern) - outer - _CLOCK}

    def rename(part: Pattern) -> Pattern:
        conditions = (
            Condition(function, tuple(names.get(t, t) for t in inputs), out and names.get(out, out))
            for function, inputs, out in part.conditions
        )
        atoms = (substitute(atom, names) for atom in part.atoms)
        return Pattern(tuple(atoms), tuple(conditions), tuple(map(rename, part.absent)))

    return rename(pattern)


def _bind(variable: rdflib.Variable, expression: Any) -> Pattern:
    evaluate = Expression.of(expression)
    return Pattern((), (Condition(evaluate.result, evaluate.inputs, term_of(variable)),))


def _steps(s: Any, path: Any, o: Any) -> Iterator[Atom]:
    if isinstance(path, InvPath):
        yield from _steps(o, path.arg, s)
    elif isinstance(path, SequencePath):
        stops = [s, *(rdflib.BNode() for _ in path.args[1:]), o]
        for start, step, end in zip(stops, path.args, stops[1:], strict=False):
            yield from _steps(start, step, end)
    elif isinstance(path, Path):
        raise Unsafe("has a path with *, +, ?, | or !. Use a transitive property or a UNION")
    else:
        yield _atom((s, path, o))


def _atom(triple: Any) -> Atom:
    s, p, o = map(term_of, triple)
    return s, p, o


def _check_variables(pattern: Pattern, head: tuple[Term, ...], outer: frozenset[Term]) -> None:
    bound = {*outer, *(term for atom in pattern.atoms for term in atom)}
    for condition in pattern.conditions * len(pattern.conditions):
        if condition.output and bound.issuperset(condition.inputs):
            bound.add(condition.output)
    used = [*head, *(term for condition in pattern.conditions for term in condition.inputs)]
    if _CLOCK & {*used, *bound}:
        raise Unsafe("reads the clock, so its conclusions would change without a write")
    if unbound := [term for term in used if is_variable(term) and term not in bound]:
        raise Unsafe(f"uses {unbound[0]}, which no triple pattern outside NOT EXISTS binds")
    for inner in pattern.absent:
        _check_variables(inner, (), frozenset(bound))
