"""The operators that work on all of a pattern's solutions: grouping, order and projection."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from doxa.rdf import values
from doxa.rdf.terms import Term, canonical, is_literal
from doxa.rdf.values import NoValue
from doxa.sparql.algebra import Aggregate
from doxa.sparql.evaluator.aggregates import aggregate, count
from doxa.sparql.evaluator.patterns import Formula, Pattern, Routes, Row, Scope, agree
from doxa.sparql.evaluator.reads import Read


@dataclass
class Summary:
    """An aggregate, and the variable that takes its value."""

    variable: Term
    how: Aggregate
    argument: Formula | None

    def over(self, scope: Scope, rows: list[Row]) -> Term | None:
        if not self.argument:
            distinct = {_by_value(row) for row in rows} if self.how.distinct else rows
            return count(len(distinct))
        terms = [term for row in rows if (term := self.argument.term(scope, row))]
        try:
            if self.how.function in ("MIN", "MAX") and all(map(is_literal, terms)):
                for term in terms[1:]:  # Or a limit would pass over an amount sent as text.
                    values.order(terms[0], term)
            return aggregate(self.how, terms)
        except NoValue as error:
            scope.errors.add(str(error))
            return None


@dataclass
class Grouped:
    inner: Pattern
    keys: tuple[Term, ...]
    joined: frozenset[Term]
    summaries: list[Summary]
    is_ordered: bool
    """Whether a subquery has put the rows in an order, which GROUP_CONCAT then keeps."""

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        hint = {key: hint[key] for key in self.keys if key in hint}
        groups = defaultdict[tuple[Term | None, ...], list[Row]](
            list, {} if self.keys else {(): []}
        )
        found = self.inner.solve(scope, hint)
        for row in found if self.is_ordered else _in_order(found):
            if agree(row, hint):
                groups[tuple(self._key(key, row.get(key)) for key in self.keys)].append(row)
        for rows in groups.values():
            known = scope.fixed | rows[0] if rows else {}
            yield {key: known[key] for key in self.keys if key in known} | {
                each.variable: term for each in self.summaries if (term := each.over(scope, rows))
            }

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, {key: hint[key] for key in self.keys if key in hint}, reads)
        for each in self.summaries:
            if each.argument:
                each.argument.plan(fixed, own, reads)
        return {key: own[key] for key in self.keys if key in own}

    def _key(self, variable: Term, term: Term | None) -> Term | None:
        return term and (canonical if variable in self.joined else values.identity)(term)


@dataclass
class Projection:
    inner: Pattern
    variables: list[Term]
    order: list[tuple[Formula, bool]]
    """Each key, and whether it descends."""
    distinct: bool
    window: slice | None

    def solve(self, scope: Scope, hint: Row) -> Iterator[Row]:
        rows = self.inner.solve(scope, {n: hint[n] for n in self._hinted() if n in hint})
        if self.window or self.order:
            rows = self._sorted(scope, rows)
        rows = ({name: row[name] for name in self.variables if name in row} for row in rows)
        if self.distinct:
            rows = iter({_by_value(row): row for row in rows}.values())
        return islice(rows, self.window.start, self.window.stop) if self.window else rows

    def plan(self, fixed: Routes, hint: Routes, reads: list[Read]) -> Routes:
        own = self.inner.plan(fixed, {n: hint[n] for n in self._hinted() if n in hint}, reads)
        for key, _ in self.order:
            key.plan(fixed, own, reads)
        return {name: own[name] for name in self.variables if name in own}

    def _hinted(self) -> list[Term]:
        return [] if self.window else self.variables

    def _sorted(self, scope: Scope, rows: Iterator[Row]) -> Iterator[Row]:
        ordered = _in_order(rows)
        for key, descends in reversed(self.order):
            keys = [values.sort_key(key.term(scope, row)) for row in ordered]
            places = sorted(range(len(keys)), key=keys.__getitem__, reverse=descends)
            ordered = [ordered[n] for n in places]
        return iter(ordered)


def _by_value(row: Row) -> frozenset[tuple[Term, Term]]:
    return frozenset((name, canonical(term)) for name, term in row.items())


def _in_order(rows: Iterator[Row]) -> list[Row]:
    """So that LIMIT and GROUP_CONCAT give the same answer however a store orders its triples."""
    return sorted(rows, key=lambda row: sorted(row.items()))
