"""Turns the text of a SPARQL constraint into patterns, by way of rdflib's parser and algebra."""

from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import MAX_PREC, localcontext
from typing import Any

from rdflib import RDF, paths
from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.operators import not_
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.term import BNode, Identifier, Literal, URIRef, Variable

from doxa.gate import patterns
from doxa.gate.adapter import from_rdflib, to_rdflib
from doxa.gate.expressions import CASTS, EvaluationError, apply, compare, is_numeric, truth
from doxa.gate.paths import IllFormed
from doxa.gate.patterns import Expression, Pattern, Row, Scope
from doxa.gate.subtotals import WEIGHT, set_apart, summed_by
from doxa.rdf.paths import HERE, Chain, Choice, Path, Repeat, Step, inverse
from doxa.rdf.syntax_trees import syntax_tree

_Evaluate = Callable[[Scope, Row], Any]

_REFUSED = {
    "ServiceGraphPattern": "uses SERVICE, and the gate never opens a connection",
    "GraphGraphPattern": "uses GRAPH, but a constraint sees one view and no named graphs",
    "DatasetClause": "uses FROM, but a constraint sees one view and no named graphs",
    "MinusGraphPattern": "uses MINUS, which SHACL forbids; write FILTER NOT EXISTS",
    "InlineData": "uses VALUES, which SHACL forbids; write FILTER (… IN (…))",
    "ValuesClause": "uses VALUES, which SHACL forbids; write FILTER (… IN (…))",
    "Builtin_NOW": "uses NOW(), so its verdicts could not be replayed; write $now or $today",
    **{
        f"Builtin_{name}": f"uses {name}(), so its verdicts could not be replayed"
        for name in ("RAND", "UUID", "STRUUID", "BNODE")
    },
}


def parse(
    text: str, form: str, prefixes: Mapping[str, str], prebound: Collection[str], path: Path
) -> Pattern:
    """Read a SELECT or an ASK, in which `$PATH` stands for `path`. Raises IllFormed."""
    try:
        with localcontext(prec=MAX_PREC):
            prologue, query = tree = syntax_tree(text)
        if query.name != f"{form.title()}Query":
            raise IllFormed(f"its query must be of the form {form}")
        known = {
            **prefixes,
            **{each.prefix or "": each.iri for each in prologue if each.name == "PrefixDecl"},
        }
        tree[1] = traverse(query, visitPre=lambda node: _screen(node, prebound, known))
        return _Translator(path).pattern(translateQuery(tree).algebra.p)
    except IllFormed:
        raise
    except Exception as error:  # rdflib raises no narrower type.
        raise IllFormed(f"its query is not valid SPARQL: {error}") from None


def _screen(node: Any, prebound: Collection[str], prefixes: Mapping[str, str]) -> URIRef | None:
    """Refuse what a constraint may not say, and expand prefixed names.

    rdflib's own expansion forgets a prefix when a second one names the same namespace.
    """
    if isinstance(node, Variable) and str(node) == "shapesGraph":
        raise IllFormed("its query uses $shapesGraph, which the gate does not bind")
    if not isinstance(node, CompValue):
        return None
    if node.name in _REFUSED:
        raise IllFormed(f"its query {_REFUSED[node.name]}")
    if (bound := node.var if node.name == "Bind" else node.evar) and _name(bound) in prebound:
        raise IllFormed(f"its query assigns to ${bound}, which is pre-bound")
    if node.name == "SubSelect" and not any(
        each.evar or str(each.var) == "this" for each in node.projection or ()
    ):
        raise IllFormed("its query has a subquery that does not select $this by name")
    if node.name == "Filter":  # rdflib would drop a bare `FILTER (false)`.
        node["expr"] = not_(not_(node.expr))
    if node.name != "pname":
        return None
    if (prefix := node.prefix or "") not in prefixes:
        raise IllFormed(f"its query uses the prefix {prefix}: without declaring it")
    return URIRef(str(prefixes[prefix]) + (node.localname or "").replace("\\", ""))


def _name(node: Identifier) -> str:
    """A term, or the name of a variable. In a pattern, a blank node is a variable."""
    if isinstance(node, Variable | BNode):
        return f"?{node}" if isinstance(node, Variable) else f"?_:{node}"
    return from_rdflib(node)


def _path(node: Any) -> Path:
    match node:
        case paths.InvPath():
            return inverse(_path(node.arg))
        case paths.SequencePath():
            return Chain(tuple(map(_path, node.args)))
        case paths.AlternativePath():
            return Choice(tuple(map(_path, node.args)))
        case paths.MulPath():
            times: Any = node.mod
            return Repeat(_path(node.path), times)
        case paths.NegatedPath() if all(isinstance(each, URIRef) for each in node.args):
            excluded: Any = node.args
            return Step(None, excluding=frozenset(map(from_rdflib, excluded)))
        case URIRef():
            return Step(from_rdflib(node))
    raise IllFormed("its query negates an inverse path; write ^!p in place of !^p")


class _Translator:
    def __init__(self, shape_path: Path) -> None:
        self._shape_path = shape_path

    def pattern(self, node: Any) -> Pattern:
        match node.name:
            case "BGP" | "Join":
                return patterns.Join(list(self._joined(node)))
            case "Union":
                return patterns.Union(self.pattern(node.p1), self.pattern(node.p2))
            case "LeftJoin":
                left, right = self.pattern(node.p1), self.pattern(node.p2)
                return patterns.Optional(left, right, self._expression(node.expr))
            case "Filter":
                return patterns.Filter(self.pattern(node.p), self._expression(node.expr))
            case "Extend":
                name = _name(node.var) if node.var else "?"
                return patterns.Bind(self.pattern(node.p), name, self._expression(node.expr))
            case "AggregateJoin":
                return self._group(node)
            case "ToMultiSet":
                return self.pattern(node.p)
            case "Slice" | "Distinct" | "Reduced" | "Project":
                return self._select(node)
        raise IllFormed("its query has EXISTS outside FILTER and BIND; move it into a BIND")

    def _joined(self, node: Any) -> Iterator[Pattern]:
        if node.name == "Join":
            yield from self._joined(node.p1)
            yield from self._joined(node.p2)
        elif node.name == "BGP":
            for s, p, o in node.triples:
                yield patterns.Link(_name(s), self._predicate(p), _name(o))
        else:
            yield self.pattern(node)

    def _group(self, node: Any) -> Pattern:
        keys = [self._expression(key or Variable("")) for key in node.p.expr or ()]
        inner, aggregates = self.pattern(node.p.p), list(map(self._aggregate, node.A))
        if summed := summed_by(node):
            member, measure = _name(summed[0]), _name(summed[1]) if summed[1] else WEIGHT
            set_apart(inner, member, measure)
            total = self._expression(Variable(measure[1:]))
            for each in aggregates:
                if each.function != "Sample":
                    each.function, each.argument = "Sum", total
        return patterns.Group(inner, keys, aggregates)

    def _predicate(self, node: Any) -> str | Path:
        if node != Variable("PATH"):
            return _name(node) if isinstance(node, Identifier) else _path(node)
        if self._shape_path == HERE:
            raise IllFormed("its query uses $PATH, but the shape has no sh:path")
        return self._shape_path

    def _select(self, node: Any) -> Pattern:
        window, distinct, order = None, False, []
        if node.name == "Slice":
            window = slice(node.start, None if node.length is None else node.start + node.length)
            node = node.p
        if node.name != "Project":
            distinct, node = True, node.p
        names, node = sorted(map(_name, node.PV)), node.p
        if node.name == "OrderBy":
            order = [(self._expression(key.expr), key.order == "DESC") for key in node.expr]
            node = node.p
        return patterns.Select(self.pattern(node), names, order, distinct, window)

    def _aggregate(self, node: Any) -> patterns.Aggregate:
        everything = not isinstance(node.vars, Identifier | CompValue)
        return patterns.Aggregate(
            _name(node.res),
            node.name.removeprefix("Aggregate_"),
            None if everything else self._expression(node.vars),
            bool(node.distinct),
            " " if node.separator is None else str(node.separator),
        )

    def _expression(self, node: Any) -> Expression:
        within: list[Pattern] = []
        variable = _name(node) if isinstance(node, Variable) else None
        return Expression(self._compile(node, within), within, variable)

    def _compile(self, node: Any, within: list[Pattern]) -> _Evaluate:
        if isinstance(node, Variable):
            return _variable(_name(node))
        if isinstance(node, list):
            items = [self._compile(item, within) for item in node]
            return lambda scope, row: [item(scope, row) for item in items]
        if not isinstance(node, CompValue):
            constant = to_rdflib(from_rdflib(node)) if isinstance(node, Literal) else node
            return lambda scope, row: constant

        def each(*nodes: Any) -> list[_Evaluate]:
            return [self._compile(part, within) for part in nodes]

        match node.name:
            case "TrueFilter":
                return lambda scope, row: _BOOLEANS[True]
            case "Builtin_EXISTS" | "Builtin_NOTEXISTS":
                within.append(self.pattern(node.graph))
                return _exists(within[-1], wanted=node.name == "Builtin_EXISTS")
            case "Builtin_BOUND":
                name = _name(node.arg)
                return lambda scope, row: _BOOLEANS[name in row or name in scope.fixed]
            case "Builtin_isNUMERIC":
                [argument] = each(node.arg)
                return lambda scope, row: _BOOLEANS[is_numeric(argument(scope, row))]
            case "Builtin_IF":
                test, yes, no = each(node.arg1, node.arg2, node.arg3)
                return lambda scope, row: (yes if truth(test(scope, row)) else no)(scope, row)
            case "Builtin_COALESCE":
                return _coalesce(each(*node.arg))
            case "UnaryNot":
                [test] = each(node.expr)
                return lambda scope, row: _BOOLEANS[not truth(test(scope, row))]
            case "ConditionalAndExpression" | "ConditionalOrExpression":
                return _connective(each(node.expr, *node.other), "Or" in node.name)
            case "RelationalExpression" if node.op in ("IN", "NOT IN"):
                left, *options = each(node.expr, *([] if node.other == RDF.nil else node.other))
                sign = "=" if node.op == "IN" else "!="
                return _connective([_comparison(sign, left, o) for o in options], node.op == "IN")
            case "RelationalExpression":
                left, right = each(node.expr, node.other)
                return _comparison(node.op, left, right)
            case "Function" if node.iri not in CASTS:
                raise IllFormed(f"its query calls <{node.iri}>, which the gate does not have")
        function, called = node._evalfn.__func__, node.name
        arguments = {
            key: self._compile(part, within) for key, part in node.items() if key != "_vars"
        }
        return lambda scope, row: apply(
            function, called, {key: argument(scope, row) for key, argument in arguments.items()}
        )


_BOOLEANS = {True: Literal(True), False: Literal(False)}


def _variable(name: str) -> _Evaluate:
    def evaluate(scope: Scope, row: Row) -> Identifier:
        if term := row.get(name) or scope.fixed.get(name):
            return to_rdflib(term)
        shown = "an aggregate" if name.startswith("?__agg") else name
        raise EvaluationError(f"{shown} has no value; test it with BOUND or COALESCE first")

    return evaluate


def _comparison(sign: str, left: _Evaluate, right: _Evaluate) -> _Evaluate:
    return lambda scope, row: _BOOLEANS[compare(sign, left(scope, row), right(scope, row))]


def _exists(pattern: Pattern, wanted: bool) -> _Evaluate:
    def evaluate(scope: Scope, row: Row) -> Identifier:
        inner = Scope(scope.view, scope.fixed | row)
        found = next(pattern.solve(inner, {}), None) is not None
        if inner.errors and not found:
            raise EvaluationError(min(inner.errors))
        return _BOOLEANS[found == wanted]

    return evaluate


def _connective(operands: list[_Evaluate], decisive: bool) -> _Evaluate:
    """`||` or `&&`: one decisive operand settles it, even if another is an error."""

    def evaluate(scope: Scope, row: Row) -> Identifier:
        errors = []
        for operand in operands:
            try:
                if truth(operand(scope, row)) == decisive:
                    return _BOOLEANS[decisive]
            except EvaluationError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return _BOOLEANS[not decisive]

    return evaluate


def _coalesce(options: list[_Evaluate]) -> _Evaluate:
    def evaluate(scope: Scope, row: Row) -> Any:
        for option in options:
            try:
                return option(scope, row)
            except EvaluationError:
                continue
        raise EvaluationError("no argument of COALESCE has a value")

    return evaluate
