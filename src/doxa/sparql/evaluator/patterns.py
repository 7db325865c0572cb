"""The operators that solve a graph pattern, and what solving one reads.

SPARQL drops a row whose filter is an error, which would let a constraint pass. These operators
record each error, and always start from what is bound.

`solve` yields every solution that agrees with its `hint`, and perhaps others. `plan` runs once and
mirrors it: given the variables that are sure to be bound, it fixes the order of joins, notes each
look-up as a `Read`, and returns the variables that its own solutions are sure to bind.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Protocol, TypeAlias

from doxa.rdf.graph import Distinct
from doxa.rdf.paths import Choice, Path, Step, ends, inverse, may_be_empty, steps, then
from doxa.rdf.terms import Term, Triples, canonical, is_iri
from doxa.rdf.values import NoValue
from doxa.rdf.vocabulary import RDF
from doxa.sparql.algebra import is_variable
from doxa.sparql.evaluator.expressions import Evaluate
from doxa.sparql.evaluator.functions import truth
from doxa.sparql.evaluator.reads import Read, reads_along

Row: TypeAlias = dict[str, Term]
"""Terms by variable, with literals as they were written."""

Routes: TypeAlias = Mapping[str, Path | None]
"""Bound variables, each with the way from the focus node to its value if that is known."""


@dataclass
class Scope:
    view: Triples
    fixed: Row
    """Pre-bound variables and, within EXISTS, those of the row being tested."""
    errors: set[str] = field(default_factory=set)
    graphs: Callable[[Term | None, Term | None], Iterable[tuple[Term, Triples]]] = lambda *_: ()
    """The graph of this name, if one is given. Else those that describe this subject, or all."""


class Pattern(Protocol):
    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]: ...

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes: ...


@dataclass
class Formula:
    """An expression, ready to run."""

    evaluate: Evaluate
    patterns: list[Pattern]
    """Those of its EXISTS and NOT EXISTS."""
    variable: str | None
    """Set when the expression is nothing but a variable, which may then be unbound."""

    def term(self, scope: Scope, row: Row) -> Term | None:
        if self.variable:
            return row.get(self.variable) or scope.fixed.get(self.variable)
        try:
            return self.evaluate(scope.fixed | row, scope)
        except NoValue as error:
            scope.errors.add(str(error))
            return None

    def holds(self, scope: Scope, row: Row) -> bool:
        try:
            return truth(self.evaluate(scope.fixed | row, scope))
        except NoValue as error:
            scope.errors.add(str(error))
            return False

    def plan(self, fixed: Routes, bound: Routes, reads: list[Read]) -> None:
        for pattern in self.patterns:
            pattern.plan({**fixed, **bound}, {}, reads)


def agree(row: Row, other: Row) -> bool:
    """The store keeps `19.90` and `19.9` as one term, so they join."""
    return all(
        (theirs := other.get(name, term)) == term or canonical(theirs) == canonical(term)
        for name, term in row.items()
    )


def _merged(routes: Routes, more: Routes) -> Routes:
    return {**routes, **{name: routes.get(name) or route for name, route in more.items()}}


@dataclass
class Link:
    """A triple pattern. Its predicate is a term, a variable or a path."""

    s: str
    p: str | Path
    o: str

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        def known(name: str) -> Term | None:
            return (hint.get(name) or scope.fixed.get(name)) if is_variable(name) else name

        view = Distinct(scope.view)
        names: tuple[str, ...]
        found: Iterator[tuple[Term, ...]]
        if isinstance(self.p, str):
            names = self.s, self.p, self.o
            s, p, o = map(known, names)
            found = view.match(s, p, o) if p is None or is_iri(p) else iter(())
        else:
            names = self.s, self.o
            found = _pairs(view, known(self.s), self.p, known(self.o))
        variables = [(n, name, known(name)) for n, name in enumerate(names) if is_variable(name)]
        for terms in found:
            row = {name: given or terms[n] for n, name, given in variables}
            if all(given or row[name] == terms[n] for n, name, given in variables):
                yield row

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        bound = {**fixed, **hint}
        path = Step(None if self.p[0] == "?" else self.p) if isinstance(self.p, str) else self.p
        start, end = bound.get(self.s), bound.get(self.o)
        if not start and end:
            reads += reads_along(inverse(path), end)
            start = then(end, inverse(path))
        else:
            only = self.o if isinstance(self.p, str) and is_iri(self.o) else None
            reads += [replace(read, only=only) for read in reads_along(path, start)]
            end = end or (start and then(start, path))
        if not start and may_be_empty(path):
            reads.append(Read(None, None))
        routes = {self.p: None} if isinstance(self.p, str) else {}
        return {n: r for n, r in {**routes, self.s: start, self.o: end}.items() if is_variable(n)}

    def breadth(self, bound: Routes) -> int:
        """A rank for how many rows this is likely to find."""
        s, o = (not is_variable(name) or name in bound for name in (self.s, self.o))
        if s:
            return 0 if o else 1
        if o:
            return 2 if self.o in bound else 4 if self.p == RDF.type else 3
        return 5


def _pairs(
    view: Triples, s: Term | None, path: Path, o: Term | None
) -> Iterator[tuple[Term, Term]]:
    if o and not s:
        return ((start, o) for start in ends(view, o, inverse(path)))
    starts = {s} if s else set()
    if not s:
        for p in [None] if may_be_empty(path) else {step.predicate for _, step in steps(path)}:
            starts.update(node for t in view.match(None, p, None) for node in (t[0], t[2]))
    return ((start, end) for start in starts for end in ends(view, start, path) if o in (None, end))


@dataclass
class Join:
    parts: list[Pattern]

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        def extend(row: Row, n: int) -> Iterator[Row]:
            if n == len(self.parts):
                yield row
                return
            for more in self.parts[n].solve(scope, hint | row):
                if agree(more, row) and agree(more, hint):
                    yield from extend(row | more, n + 1)

        return extend({}, 0)

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own: Routes = {}

        def breadth(part: Pattern) -> float:
            bound = _merged(hint, own)
            if isinstance(part, Link):
                return part.breadth({**fixed, **bound})
            trial: list[Read] = []
            part.plan(fixed, bound, trial)
            return 1.5 if all(read.route for read in trial) else 4.5

        waiting, self.parts = self.parts, []
        while waiting:
            part = waiting.pop(min(range(len(waiting)), key=lambda n: breadth(waiting[n])))
            own = _merged(own, part.plan(fixed, _merged(hint, own), reads))
            self.parts.append(part)
        return own


@dataclass
class Union:
    options: list[Pattern]

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        return (row for option in self.options for row in option.solve(scope, hint))

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        return reduce(_either, [option.plan(fixed, hint, reads) for option in self.options])


def _either(left: Routes, right: Routes) -> Routes:
    both = ((name, left[name], right[name]) for name in left if name in right)
    return {name: a if a == b else a and b and Choice((a, b)) for name, a, b in both}


@dataclass
class Optional:
    left: Pattern
    right: Pattern
    condition: Formula

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.left.solve(scope, hint):
            joined = (row | more for more in self.right.solve(scope, row) if agree(more, row))
            yield from [both for both in joined if self.condition.holds(scope, both)] or [row]

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.left.plan(fixed, hint, reads)
        self.condition.plan(fixed, _merged(own, self.right.plan(fixed, own, reads)), reads)
        return own


@dataclass
class Minus:
    left: Pattern
    right: Pattern

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.left.solve(scope, hint):
            matches = (other for other in self.right.solve(scope, row) if agree(other, row))
            if not any(other.keys() & (scope.fixed | row) for other in matches):
                yield row

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.left.plan(fixed, hint, reads)
        self.right.plan(fixed, own, reads)
        return own


class Lateral(Minus):
    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.left.solve(scope, hint):
            inner = replace(scope, fixed=scope.fixed | row)
            yield from (row | more for more in self.right.solve(inner, {}))


@dataclass
class Filter:
    inner: Pattern
    condition: Formula

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        rows = self.inner.solve(scope, hint)
        return (row for row in rows if agree(row, hint) and self.condition.holds(scope, row))

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, hint, reads)
        self.condition.plan(fixed, own, reads)
        return own


@dataclass
class Bind:
    inner: Pattern
    name: str
    expression: Formula
    is_handled: bool
    """Whether COALESCE catches every use of the variable, so that an error is no error."""
    guards: list[tuple[set[Term], Formula]]
    """The group's filters, each with those of its variables that a later part may bind."""

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.inner.solve(scope, hint):
            if not agree(row, hint):
                continue
            trial = replace(scope, errors=set())
            if term := self.expression.term(trial, row):
                yield row | {self.name: term}
            elif self.is_handled or not trial.errors:
                yield row
            elif not self._is_filtered_out(scope, row):
                scope.errors |= trial.errors

    def _is_filtered_out(self, scope: Scope, row: Row) -> bool:
        """As `FILTER (?n != 0)` guards `BIND (1 / ?n AS ?part)`, wherever it is written."""
        for unsettled, guard in self.guards:
            trial = replace(scope, errors=set())
            if unsettled <= row.keys() and not guard.holds(trial, row) and not trial.errors:
                return True
        return False

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, hint, reads)
        for formula in self.expression, *(guard for _, guard in self.guards):
            formula.plan(fixed, own, reads)
        return {**own, self.name: {**fixed, **own}.get(self.expression.variable or "")}


@dataclass
class Table:
    rows: list[Row]

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        return iter(self.rows)

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        names = {name for row in self.rows for name in row}
        return dict.fromkeys(name for name in names if all(name in row for row in self.rows))


@dataclass
class InGraph:
    graph: Term
    inner: Pattern
    subjects: list[Term]
    """Of triples that every solution matches."""

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        is_open = is_variable(self.graph)
        given = scope.fixed | hint
        graph, *subjects = (
            given.get(t) if is_variable(t) else t for t in (self.graph, *self.subjects)
        )
        for name, triples in scope.graphs(graph, next(filter(None, subjects), None)):
            named = {self.graph: name} if is_open else {}
            rows = self.inner.solve(replace(scope, view=triples), hint | named)
            yield from (row | named for row in rows if agree(row, named))

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        return self.inner.plan(fixed, hint, reads)
