"""From the algebra to the operators that solve it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from doxa.rdf.paths import Path
from doxa.rdf.terms import Term
from doxa.rdf.values import FALSE, TRUE, NoValue
from doxa.sparql import algebra
from doxa.sparql.algebra import (
    Call,
    Exists,
    Expression,
    Grouping,
    Select,
    find,
    is_variable,
    variables_in,
)
from doxa.sparql.evaluator import patterns
from doxa.sparql.evaluator.expressions import Evaluate, compiled
from doxa.sparql.evaluator.modifiers import Grouped, Projection, Summary
from doxa.sparql.evaluator.patterns import Formula, Join, Link, Pattern, Routes, Scope
from doxa.sparql.evaluator.reads import Read
from doxa.sparql.evaluator.subtotals import WEIGHT, set_apart, summed_by


def planned(
    select: Select, given: Routes, paths: Mapping[Term, Path] = {}
) -> tuple[Pattern, list[Read]]:
    """A pattern, and what it reads. Raises Unsupported.

    `given` has the variables that will be fixed, and `paths` those that stand for a path.
    """
    reads: list[Read] = []
    pattern = _Planner(paths, _handled_in(select)).part(select)
    pattern.plan(given, {}, reads)
    return pattern, reads


class _Planner:
    def __init__(self, paths: Mapping[Term, Path], handled: set[Term]) -> None:
        self._paths, self._handled = paths, handled

    def part(self, part: algebra.Part) -> Pattern:
        match part:
            case algebra.Triple(s, p, o):
                return Link(s, self._paths.get(p, p) if isinstance(p, str) else p, o)
            case algebra.Union(groups):
                return patterns.Union(list(map(self.part, groups)))
            case algebra.InGraph(graph, group):
                triples = (each for each in group.parts if isinstance(each, algebra.Triple))
                subjects = [triple.s for triple in triples if isinstance(triple.p, str)]
                return patterns.InGraph(graph, self.part(group), subjects)
            case algebra.Values(variables, rows):
                cells = (zip(variables, row, strict=True) for row in rows)
                return patterns.Table([{v: term for v, term in row if term} for row in cells])
            case Grouping():
                return self._grouping(part)
            case Select():
                return self._select(part)
        assert isinstance(part, algebra.Group)
        inner = self._parts(part)
        return patterns.Filter(inner, self._all_of(part.filters)) if part.filters else inner

    def _parts(self, group: algebra.Group, beside: tuple[algebra.Part, ...] = ()) -> Pattern:
        """The filters of an OPTIONAL also see what is bound `beside` it."""
        joined: list[Pattern] = []
        for n, part in enumerate(group.parts):
            match part:
                case algebra.Bind(expression, variable):
                    later = {variable, *variables_in([group.parts[n + 1 :], beside])}
                    rest = self._formula(expression), variable in self._handled
                    guards = self._guards(group.filters, later)
                    joined = [patterns.Bind(_join(joined), variable, *rest, guards)]
                case algebra.Clause("OPTIONAL", right):
                    condition = self._all_of(right.filters)
                    inner = self._parts(right, group.parts[:n])
                    joined = [patterns.Optional(_join(joined), inner, condition)]
                case algebra.Clause(keyword, right):
                    kind = patterns.Minus if keyword == "MINUS" else patterns.Lateral
                    joined = [kind(_join(joined), self.part(right))]
                case _:
                    pattern = self.part(part)
                    joined += pattern.parts if isinstance(pattern, Join) else [pattern]
        return _join(joined)

    def _grouping(self, grouping: Grouping) -> Pattern:
        inner, aggregates = self.part(grouping.group), dict(grouping.aggregates)
        if summed := summed_by(grouping):
            member, measure = summed[0], summed[1] or WEIGHT
            inner = set_apart(inner, member, measure)
            for variable, how in aggregates.items():
                if how.function != "SAMPLE":
                    aggregates[variable] = replace(how, function="SUM", argument=measure)
        summaries = [
            Summary(variable, how, self._formula(how.argument) if how.argument else None)
            for variable, how in aggregates.items()
        ]
        is_ordered = any(select.order for select in find(Select, grouping))
        return Grouped(inner, grouping.keys, grouping.joined, summaries, is_ordered)

    def _select(self, select: Select) -> Pattern:
        every = (name for name in variables_in(select.group) if name[0] == "?")
        end = None if select.limit is None else select.offset + select.limit
        return Projection(
            self.part(select.group),
            sorted(set(select.variables or every)),
            [(self._formula(key), descends) for key, descends in select.order],
            select.distinct,
            None if end is None and not select.offset else slice(select.offset, end),
        )

    def _guards(
        self, filters: tuple[Expression, ...], later: set[Term]
    ) -> list[tuple[set[Term], Formula]]:
        conjuncts = (
            f.arguments if isinstance(f, Call) and f.name == "&&" else [f] for f in filters
        )
        tests = (test for tests in conjuncts for test in tests if variables_in(test))
        return [(later.intersection(variables_in(test)), self._formula(test)) for test in tests]

    def _all_of(self, filters: tuple[Expression, ...]) -> Formula:
        return self._formula(Call("&&", filters))

    def _formula(self, expression: Expression) -> Formula:
        within: list[Pattern] = []

        def exists(test: Exists) -> Evaluate:
            within.append(self.part(test.group))
            return _exists(within[-1], test.wanted)

        variable = str(expression) if is_variable(expression) else None
        return Formula(compiled(expression, exists), within, variable)


def _handled_in(select: Select) -> set[Term]:
    uses = Counter(variables_in(select))
    uses.subtract(bind.variable for bind in find(algebra.Bind, select))
    options = (call.arguments[:-1] for call in find(Call, select) if call.name == "COALESCE")
    caught = Counter(option for each in options for option in each if isinstance(option, str))
    return {variable for variable, count in caught.items() if count == uses[variable]}


def _join(parts: list[Pattern]) -> Pattern:
    return parts[0] if len(parts) == 1 else Join(parts)


def _exists(pattern: Pattern, wanted: bool) -> Evaluate:
    def evaluate(row: Mapping[Term, Term], scope: Scope) -> Term:
        inner = replace(scope, fixed=dict(row), errors=set())
        found = next(pattern.solve(inner, {}), None) is not None
        if inner.errors and not found:
            raise NoValue(min(inner.errors))
        return TRUE if found == wanted else FALSE

    return evaluate
