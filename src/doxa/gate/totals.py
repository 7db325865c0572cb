"""What a constraint may ask of a view that keeps running totals."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from typing import NamedTuple

from doxa.rdf.graph import holds, objects
from doxa.rdf.terms import Term, Triple, Triples, datatype_of, is_typed, literal, text_of
from doxa.rdf.vocabulary import XSD

_EXACT = Context(prec=MAX_PREC)
_NUMERALS = {
    XSD.integer: re.compile(r"[+-]?[0-9]+"),
    XSD.decimal: re.compile(r"[+-]?[0-9]+(\.[0-9]+)?"),
}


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
        numeral = _NUMERALS.get(datatype_of(value)) if is_typed(value) else None
        if not (numeral and numeral.fullmatch(text_of(value))):
            return cls(size=1, strays=1)
        return cls(Decimal(text_of(value)), 1, decimals=int(datatype_of(value) == XSD.decimal))

    @property
    def term(self) -> Term:
        digits = f"{self.amount.normalize(_EXACT):f}"
        return literal(digits, XSD.decimal if self.decimals else XSD.integer)

    def __add__(self, other: "Total") -> "Total":
        return self._plus(other, 1)

    def __sub__(self, other: "Total") -> "Total":
        return self._plus(other, -1)

    def _plus(self, other: "Total", sign: int) -> "Total":
        return Total(
            _EXACT.fma(other.amount, sign, self.amount),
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
        values = objects(view, node, self.measure)
        premises += [(node, self.measure, value) for value in values]
        return sum(map(Total.of, values), Total()), premises


class Totalling(ABC):
    @abstractmethod
    def total(self, wanted: Sum) -> Total | None:
        """None if the values have to be read one by one."""
