"""The graph patterns of a SPARQL constraint: how each is solved, and what solving it reads.

rdflib's own evaluator drops a row whose filter is an error, and scans a whole predicate when a join
follows another join. These operators record errors, and always start from what is bound.

`solve` yields every solution that agrees with its `hint`, and perhaps others. `plan` runs once and
mirrors it: given the variables that are sure to be bound, it fixes the order of joins, notes each
look-up as a `Read`, and returns the variables that its own solutions are sure to bind.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol, TypeAlias

from rdflib.term import Identifier

from doxa.gate.adapter import from_rdflib, to_rdflib
from doxa.gate.expressions import EvaluationError, aggregate, sort_key, truth
from doxa.gate.selection import Read, reads_along
from doxa.rdf.paths import Choice, Path, Step, ends, inverse, may_be_empty, steps, then
from doxa.rdf.terms import Term, Triples, is_iri
from doxa.rdf.vocabulary import RDF

Row: TypeAlias = dict[str, Term]
"""Terms by variable. A variable is spelt `?name`, so that it cannot be taken for a term."""

Routes: TypeAlias = Mapping[str, Path | None]
"""Bound variables, each with the way from the focus node to its value if that is known."""


@dataclass
class Scope:
    view: Triples
    fixed: Row
    """Pre-bound variables and, within EXISTS, those of the row being tested."""
    errors: set[str] = field(default_factory=set)


class Pattern(Protocol):
    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]: ...

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes: ...


@dataclass
class Expression:
    evaluate: Callable[[Scope, Row], Identifier]
    """Raises EvaluationError."""
    patterns: list[Pattern]
    """Those of its EXISTS and NOT EXISTS."""
    variable: str | None
    """Set when the expression is nothing but a variable, which may then be unbound."""

    def term(self, scope: Scope, row: Row) -> Term | None:
        if self.variable:
            return row.get(self.variable) or scope.fixed.get(self.variable)
        try:
            return from_rdflib(self.evaluate(scope, row))
        except EvaluationError as error:
            scope.errors.add(str(error))
            return None

    def holds(self, scope: Scope, row: Row) -> bool:
        try:
            return truth(self.evaluate(scope, row))
        except EvaluationError as error:
            scope.errors.add(str(error))
            return False

    def plan(self, fixed: Routes, bound: Routes, reads: list[Read]) -> None:
        for pattern in self.patterns:
            pattern.plan({**fixed, **bound}, {}, reads)


def _agree(row: Row, other: Row) -> bool:
    return all(other.get(name, term) == term for name, term in row.items())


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
            return name if name[0] != "?" else hint.get(name) or scope.fixed.get(name)

        names: tuple[str, ...]
        found: Iterator[tuple[Term, ...]]
        if isinstance(self.p, str):
            names = self.s, self.p, self.o
            s, p, o = map(known, names)
            found = scope.view.match(s, p, o) if p is None or is_iri(p) else iter(())
        else:
            names = self.s, self.o
            found = _pairs(scope.view, known(self.s), self.p, known(self.o))
        variables = [(n, name, known(name)) for n, name in enumerate(names) if name[0] == "?"]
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
        return {n: r for n, r in {**routes, self.s: start, self.o: end}.items() if n[0] == "?"}

    def breadth(self, bound: Routes) -> int:
        """A rank for how many rows this is likely to find."""
        s, o = (name[0] != "?" or name in bound for name in (self.s, self.o))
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
                if _agree(more, row) and _agree(more, hint):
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
    left: Pattern
    right: Pattern

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        yield from self.left.solve(scope, hint)
        yield from self.right.solve(scope, hint)

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        left, right = self.left.plan(fixed, hint, reads), self.right.plan(fixed, hint, reads)
        both = ((name, left[name], right[name]) for name in left if name in right)
        return {name: a if a == b else a and b and Choice((a, b)) for name, a, b in both}


@dataclass
class Optional:
    left: Pattern
    right: Pattern
    condition: Expression

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.left.solve(scope, hint):
            joined = (row | more for more in self.right.solve(scope, row) if _agree(more, row))
            yield from [both for both in joined if self.condition.holds(scope, both)] or [row]

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.left.plan(fixed, hint, reads)
        self.condition.plan(fixed, _merged(own, self.right.plan(fixed, own, reads)), reads)
        return own


@dataclass
class Filter:
    inner: Pattern
    condition: Expression

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        rows = self.inner.solve(scope, hint)
        return (row for row in rows if _agree(row, hint) and self.condition.holds(scope, row))

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, hint, reads)
        self.condition.plan(fixed, own, reads)
        return own


@dataclass
class Bind:
    inner: Pattern
    name: str
    expression: Expression

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        for row in self.inner.solve(scope, hint):
            if term := self.expression.term(scope, row):
                yield row | {self.name: term}
            elif self.expression.variable:
                yield row

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, hint, reads)
        self.expression.plan(fixed, own, reads)
        return {**own, self.name: {**fixed, **own}.get(self.expression.variable or "")}


@dataclass
class Aggregate:
    name: str
    function: str
    argument: Expression | None
    """`None` is the `*` of `COUNT(*)`."""
    distinct: bool
    separator: str

    def over(self, scope: Scope, rows: list[Row]) -> Term | None:
        if self.argument:
            terms = [term for row in rows if (term := self.argument.term(scope, row))]
            if self.function == "Sample" and len(set(terms)) == 1:  # As each key of a group is.
                return terms[0]
            values = [
                to_rdflib(term) for term in (dict.fromkeys(terms) if self.distinct else terms)
            ]
        else:
            size = len({frozenset(row.items()) for row in rows}) if self.distinct else len(rows)
            values = [to_rdflib(RDF.nil)] * size
        try:
            result = aggregate(self.function, values, self.separator)
        except EvaluationError as error:
            scope.errors.add(str(error))
            return None
        return None if result is None else from_rdflib(result)


@dataclass
class Group:
    inner: Pattern
    keys: list[Expression]
    aggregates: list[Aggregate]

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        hint = {key.variable: hint[key.variable] for key in self.keys if key.variable in hint}
        groups = defaultdict[tuple[Term | None, ...], list[Row]](
            list, {} if self.keys else {(): []}
        )
        for row in _in_order(self.inner.solve(scope, hint)):
            if _agree(row, hint):
                groups[tuple(key.term(scope, row) for key in self.keys)].append(row)
        for rows in groups.values():
            yield {each.name: term for each in self.aggregates if (term := each.over(scope, rows))}

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        keys = {key.variable for key in self.keys}
        own = self.inner.plan(fixed, {name: hint[name] for name in hint if name in keys}, reads)
        for expression in *self.keys, *(each.argument for each in self.aggregates):
            if expression:
                expression.plan(fixed, own, reads)
        # rdflib passes a key on as a sample of it, which is bound as no keyed group is empty.
        return {
            each.name: own.get(each.argument.variable or "")
            for each in self.aggregates
            if keys and each.function == "Sample" and each.argument
        }


@dataclass
class Select:
    inner: Pattern
    names: list[str]
    order: list[tuple[Expression, bool]]
    """Each key, and whether it descends."""
    distinct: bool
    window: slice | None

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        rows = self.inner.solve(scope, {n: hint[n] for n in self._hinted() if n in hint})
        if self.window:
            rows = self._sorted(scope, rows)
        rows = ({name: row[name] for name in self.names if name in row} for row in rows)
        if self.distinct:
            rows = iter({tuple(row.items()): row for row in rows}.values())
        return islice(rows, self.window.start, self.window.stop) if self.window else rows

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, {n: hint[n] for n in self._hinted() if n in hint}, reads)
        for key, _ in self.order:
            key.plan(fixed, own, reads)
        return {name: own[name] for name in self.names if name in own}

    def _hinted(self) -> list[str]:
        return [] if self.window else self.names

    def _sorted(self, scope: Scope, rows: Iterator[Row]) -> Iterator[Row]:
        ordered = _in_order(rows)
        for key, descends in reversed(self.order):
            terms = (key.term(scope, row) for row in ordered)
            keys = [sort_key(to_rdflib(term) if term else None) for term in terms]
            places = sorted(range(len(keys)), key=keys.__getitem__, reverse=descends)
            ordered = [ordered[n] for n in places]
        return iter(ordered)


def _in_order(rows: Iterator[Row]) -> list[Row]:
    """So that LIMIT and GROUP_CONCAT give the same answer however a store orders its triples."""
    return sorted(rows, key=lambda row: sorted(row.items()))
