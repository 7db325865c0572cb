"""Read a pack's `CONSTRUCT` queries as rules. Imports rdflib, so import this only when needed."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.paths import InvPath, Path, SequencePath
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.operators import EBV
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue, value
from rdflib.plugins.sparql.sparql import FrozenBindings, Prologue, QueryContext, SPARQLError

from doxa.errors import Invalid
from doxa.rdf.terms import Term, canonical, iri, is_typed, literal, to_node
from doxa.rdf.vocabulary import XSD
from doxa.reasoner.rules import Atom, Condition, Pattern, Rule, is_variable, substitute

_CLOCK = {"?now", "?today"}
_UNREPEATABLE = {f"Builtin_{name}" for name in ("NOW", "RAND", "UUID", "STRUUID", "BNODE")}
_CASTS = {
    XSD[name] for name in ["boolean", "dateTime", "decimal", "double", "float", "integer", "string"]
}
_FAILURES = (SPARQLError, ArithmeticError, AttributeError, TypeError, ValueError, re.error)
_ALLOWED = "triple patterns, FILTER, BIND, UNION, VALUES and FILTER NOT EXISTS"


class _Unsafe(Exception):
    pass


def parse_rule(name: str, text: str, prefixes: Mapping[str, str]) -> tuple[Rule, ...]:
    """One rule for each triple of the template and each branch of a UNION."""
    return _parse(name, text, tuple(prefixes.items()))


@lru_cache(maxsize=4096)
def _parse(name: str, text: str, prefixes: tuple[tuple[str, str], ...]) -> tuple[Rule, ...]:
    try:
        query = translateQuery(parseQuery(text), initNs=dict(prefixes)).algebra
    except Exception as error:  # rdflib raises plain exceptions for an unknown prefix.
        raise Invalid("bad-rule", f"The rule {name} is not valid SPARQL: {error}") from None
    try:
        if query.name != "ConstructQuery" or not query.template or query.datasetClause:
            raise _Unsafe("must be a CONSTRUCT with a template and no FROM")
        if any(isinstance(term, rdflib.BNode) for triple in query.template for term in triple):
            raise _Unsafe("makes a blank node, and so would never come to an end")
        heads = [_atom(triple) for triple in query.template]
        rules = [Rule(name, body, head) for body in _patterns(query.p, set()) for head in heads]
        for rule in rules:
            _check_variables(rule.body, rule.head or (), frozenset())
    except _Unsafe as reason:
        raise Invalid("unsafe-rule", f"The rule {name} {reason}.") from None
    return tuple(rules)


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
            return _both(_patterns(node.p1, outer), _patterns(node.p2, outer))
        case "Filter":
            return [
                filtered
                for pattern in _patterns(node.p, outer)
                for filtered in _both([pattern], _filter(node.expr, outer | _bound(pattern)))
            ]
        case "Extend":
            return _both(_patterns(node.p, outer), [_bind(node.var, node.expr)])
        case "values":
            rows = ([_bind(v, t) for v, t in row.items() if t != "UNDEF"] for row in node.res)
            return [Pattern((), tuple(bind.conditions[0] for bind in row)) for row in rows]
    raise _Unsafe(f"uses more than a rule may: {_ALLOWED}")


def _both(left: list[Pattern], right: list[Pattern]) -> list[Pattern]:
    return [
        Pattern(a.atoms + b.atoms, a.conditions + b.conditions, a.absent + b.absent)
        for a in left
        for b in right
    ]


def _bound(pattern: Pattern) -> set[Term]:
    variables = {term for atom in pattern.atoms for term in atom if is_variable(term)}
    return variables | {c.output for c in pattern.conditions if c.output}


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
    evaluate = _Expression.of(expression)
    return [Pattern((), (Condition(evaluate.is_true, evaluate.inputs),))]


def _apart(pattern: Pattern, outer: Set[Term]) -> Pattern:
    """Give new names to the variables that belong to one EXISTS, before it joins the body."""
    names = {variable: _term(rdflib.BNode()) for variable in _bound(pattern) - outer - _CLOCK}

    def rename(part: Pattern) -> Pattern:
        conditions = (
            Condition(function, tuple(names.get(t, t) for t in inputs), out and names.get(out, out))
            for function, inputs, out in part.conditions
        )
        atoms = (substitute(atom, names) for atom in part.atoms)
        return Pattern(tuple(atoms), tuple(conditions), tuple(map(rename, part.absent)))

    return rename(pattern)


def _bind(variable: rdflib.Variable, expression: Any) -> Pattern:
    evaluate = _Expression.of(expression)
    return Pattern((), (Condition(evaluate.result, evaluate.inputs, _term(variable)),))


def _steps(s: Any, path: Any, o: Any) -> Iterator[Atom]:
    if isinstance(path, InvPath):
        yield from _steps(o, path.arg, s)
    elif isinstance(path, SequencePath):
        stops = [s, *(rdflib.BNode() for _ in path.args[1:]), o]
        for start, step, end in zip(stops, path.args, stops[1:], strict=False):
            yield from _steps(start, step, end)
    elif isinstance(path, Path):
        raise _Unsafe("has a path with *, +, ?, | or !. Use a transitive property or a UNION")
    else:
        yield _atom((s, path, o))


def _atom(triple: Any) -> Atom:
    s, p, o = map(_term, triple)
    return s, p, o


def _term(node: Any) -> Term:
    if isinstance(node, rdflib.Variable | rdflib.BNode):
        return f"?{node}"
    return _constant(node)


def _constant(node: Any) -> Term:
    if isinstance(node, rdflib.Literal):
        if node.language:
            return f"{literal(str(node))}@{node.language.lower()}"
        return canonical(literal(str(node), node.datatype and iri(node.datatype)))
    return f"_:{node}" if isinstance(node, rdflib.BNode) else iri(node)


def _check_variables(pattern: Pattern, head: tuple[Term, ...], outer: frozenset[Term]) -> None:
    bound = {*outer, *(term for atom in pattern.atoms for term in atom)}
    for condition in pattern.conditions * len(pattern.conditions):
        if condition.output and bound.issuperset(condition.inputs):
            bound.add(condition.output)
    used = [*head, *(term for condition in pattern.conditions for term in condition.inputs)]
    if _CLOCK & {*used, *bound}:
        raise _Unsafe("reads the clock, so its conclusions would change without a write")
    if unbound := [term for term in used if is_variable(term) and term not in bound]:
        raise _Unsafe(f"uses {unbound[0]}, which no triple pattern outside NOT EXISTS binds")
    for inner in pattern.absent:
        _check_variables(inner, (), frozenset(bound))


@dataclass(frozen=True, eq=False)
class _Expression:
    tree: Any
    inputs: tuple[Term, ...]

    @classmethod
    def of(cls, tree: Any) -> "_Expression":
        return cls(tree, tuple(dict.fromkeys(_variables(tree))))

    def is_true(self, *terms: Term) -> bool:
        try:
            return bool(EBV(self._evaluate(terms)))
        except _FAILURES:
            return False

    def result(self, *terms: Term) -> Term | None:
        try:
            return _constant(self._evaluate(terms))
        except _FAILURES:
            return None

    def _evaluate(self, terms: tuple[Term, ...]) -> Any:
        bindings = zip(map(rdflib.Variable, self.inputs), map(_node, terms), strict=True)
        result = value(FrozenBindings(_context(), bindings), self.tree)
        if isinstance(result, SPARQLError):
            raise result
        return result


@cache
def _context() -> QueryContext:
    context = QueryContext()
    context.prologue = Prologue()
    return context


@lru_cache(maxsize=65536)
def _node(term: Term) -> rdflib.term.Identifier:
    node = to_node(term)
    if isinstance(node, ox.Literal):
        datatype = node.datatype.value if is_typed(term) else None
        return rdflib.Literal(node.value, node.language, datatype, normalize=False)
    return rdflib.BNode(node.value) if isinstance(node, ox.BlankNode) else rdflib.URIRef(node.value)


def _variables(tree: Any) -> Iterator[Term]:
    if isinstance(tree, rdflib.Variable):
        yield _term(tree)
    elif isinstance(tree, CompValue):
        if tree.name in _UNREPEATABLE:
            raise _Unsafe(f"calls {tree.name[8:]}(), which differs from one run to the next")
        if tree.name == "Function" and iri(tree.iri) not in _CASTS:
            raise _Unsafe(f"calls {iri(tree.iri)}, which is not a function of SPARQL 1.1")
        if tree.name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
            raise _Unsafe("has EXISTS inside an expression. Give it a FILTER of its own")
        for key, child in dict.items(tree):
            if key != "_vars":
                yield from _variables(child)
    elif isinstance(tree, list):
        for child in tree:
            yield from _variables(child)
