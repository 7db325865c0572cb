"""SPARQL's aggregates, over the values of one group."""

from collections.abc import Sequence
from decimal import Decimal

from doxa.rdf import values
from doxa.rdf.terms import Term, literal, text_of
from doxa.rdf.values import Duration, NoValue, Number, numbers, value_of
from doxa.rdf.vocabulary import XSD
from doxa.sparql.algebra import Aggregate


def aggregate(how: Aggregate, terms: Sequence[Term]) -> Term | None:
    """None if there is no value to choose. Raises NoValue."""
    if how.distinct:
        terms = list({values.identity(term): term for term in reversed(terms)}.values())[::-1]
    match how.function:
        case "COUNT":
            return count(len(terms))
        case "GROUP_CONCAT":
            return literal(how.separator.join(text_of(values.cast(XSD.string, t)) for t in terms))
        case "SUM":
            return _sum(terms)
        case "AVG":
            return values.calculate("/", _sum(terms), count(len(terms))) if terms else count(0)
        case "MAX":
            return max(terms, key=_rank, default=None)
    return min(terms, key=_rank, default=None)


def count(size: int) -> Term:
    return values.term_of(Number(XSD.integer, Decimal(size)))


def _rank(term: Term) -> tuple[tuple[int, Decimal | str], Term]:
    """Equal values are told apart too, so that the order of the rows makes no difference."""
    return values.sort_key(term), term


def _sum(terms: Sequence[Term]) -> Term:
    found = list(map(value_of, terms))
    if found and all(isinstance(value, Duration) for value in found):
        total = terms[0]
        for term in terms[1:]:
            total = values.calculate("+", total, term)
        return total
    for term, value in zip(terms, found, strict=True):
        if not isinstance(value, Number):
            raise NoValue(f"{values.describe(term)} cannot be added up")
    return values.term_of(numbers.total([n for n in found if isinstance(n, Number)]))
