"""What a constraint may ask of a view that keeps running totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from doxa.rdf.graph import Distinct, holds, objects
from doxa.rdf.terms import Term, Triple, Triples
from doxa.rdf.values import Number, term_of, value_of
from doxa.rdf.values.numbers import EXACT
from doxa.rdf.vocabulary import XSD


@dataclass(frozen=True)
class Total:
    amount: Decimal = Decimal(0)
    size: int = 0
    """How many values it adds up."""
    decimals: int = 0
    strays: int = 0
    """Values that are neither integers nor decimals, and so cannot be added exactly."""

    @classmethod
    def of(cls, value: Term) -> "Total":
        match value_of(value):
            case Number(datatype, Decimal() as amount):
                return cls(amount, 1, decimals=int(datatype == XSD.decimal))
        return cls(size=1, strays=1)

    @property
    def term(self) -> Term:
        return term_of(Number(XSD.decimal if self.decimals else XSD.integer, self.amount))

    def __add__(self, other: "Total") -> "Total":
        return self._plus(other, 1)

    def __sub__(self, other: "Total") -> "Total":
        return self._plus(other, -1)

    def _plus(self, other: "Total", sign: int) -> "Total":
        return Total(
            EXACT.fma(other.amount, sign, self.amount),
            self.size + sign * other.size,
            self.decimals + sign * other.decimals,
            self.strays + sign * other.strays,
        )


class Sum(NamedTuple):
    """Over the nodes that have all these marks, each a predicate and a value."""

    marks: tuple[tuple[Term, Term], ...]
    measure: Term | None
    """The predicate whose values are added. Without one, the nodes are counted."""

    @property
    def patterns(self) -> list[tuple[Term, Term | None]]:
        return [*self.marks, *([(self.measure, None)] if self.measure else [])]

    def share(self, view: Triples, node: Term) -> tuple[Total, list[Triple]]:
        """What one node adds, and the triples that say so."""
        premises = [(node, p, o) for p, o in self.marks]
        if not all(holds(view, *triple) for triple in premises):
            return Total(), []
        if not self.measure:
            return Total(Decimal(1), 1), premises
        values = objects(Distinct(view), node, self.measure)
        premises += [(node, self.measure, value) for value in values]
        return sum(map(Total.of, values), Total()), premises


class Totalling(ABC):
    @abstractmethod
    def total(self, wanted: Sum) -> Total | None:
        """None if the values have to be read one by one."""
