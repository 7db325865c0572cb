"""What literals mean, by XSD, XPath and SEP-0002. Shapes, rules, effects and queries all use this.

Where those leave a choice or say nothing, a time without a zone is in UTC, and years and durations
have an order. A result is spelt as Oxigraph would store it.
"""

from doxa.rdf.values.arithmetic import calculate, negate
from doxa.rdf.values.casts import CASTS, cast
from doxa.rdf.values.comparison import are_equal, identity, order, sort_key
from doxa.rdf.values.literals import (
    DATATYPES,
    FALSE,
    TRUE,
    NoValue,
    Text,
    Value,
    describe,
    is_well_formed,
    read,
    term_of,
    value_of,
)
from doxa.rdf.values.numbers import Number
from doxa.rdf.values.times import Duration, Moment, clock_terms

__all__ = [
    "CASTS",
    "DATATYPES",
    "FALSE",
    "TRUE",
    "Duration",
    "Moment",
    "NoValue",
    "Number",
    "Text",
    "Value",
    "are_equal",
    "calculate",
    "cast",
    "clock_terms",
    "describe",
    "identity",
    "is_well_formed",
    "negate",
    "order",
    "read",
    "sort_key",
    "term_of",
    "value_of",
]
