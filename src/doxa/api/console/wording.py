"""How terms, times and rules read on a page."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from doxa.rdf.terms import Term, datatype_of, is_iri, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import ENTITY, NUMBERS, XSD, shorten

_SELF_EVIDENT = {*NUMBERS, XSD.boolean, XSD.date, XSD.dateTime}

RULES = {
    "cax-eqc1": "The two classes are equivalent.",
    "cax-eqc2": "The two classes are equivalent.",
    "cax-sco": "A member of a class belongs to its superclass.",
    "cls-avf": "The class allows only such values.",
    "cls-hv1": "Every member of the class has this value.",
    "cls-hv2": "Whatever has this value belongs to the class.",
    "cls-int1": "It belongs to every class of the intersection.",
    "cls-int2": "A member of an intersection belongs to each of its classes.",
    "cls-svf1": "It has a value of the kind that the class asks for.",
    "cls-svf2": "It has a value, which is all that the class asks for.",
    "cls-uni": "It belongs to one class of the union.",
    "eq-rep-o": "What holds of a thing holds under each of its names.",
    "eq-rep-s": "What holds of a thing holds under each of its names.",
    "eq-schema": "schema.org's terms mean the same with http and with https.",
    "eq-sym": "Sameness holds both ways.",
    "eq-trans": "Both are the same as a third.",
    "prp-dom": "Whatever has this property belongs to its domain.",
    "prp-eqp1": "The two properties are equivalent.",
    "prp-eqp2": "The two properties are equivalent.",
    "prp-fp": "The property has one value, so these are the same.",
    "prp-ifp": "The value identifies one thing, so these are the same.",
    "prp-inv1": "The two properties are inverses.",
    "prp-inv2": "The two properties are inverses.",
    "prp-key": "They have the same key.",
    "prp-rng": "A value of this property belongs to its range.",
    "prp-spo1": "A property implies the one above it.",
    "prp-spo2": "A chain of properties implies this one.",
    "prp-symp": "The property holds both ways.",
    "prp-trp": "The property is transitive.",
    "scm-sco": "A superclass of a superclass is a superclass.",
    "scm-spo": "What is above a higher property is above this one.",
}
"""The OWL 2 RL rules that proofs use most."""


class Value(NamedTuple):
    text: str
    note: str
    """Its language, or a datatype that the text does not give away."""
    is_number: bool


class Names(NamedTuple):
    prefixes: Mapping[str, str]
    labels: Mapping[Term, str]

    def short(self, term: Term) -> str:
        name = shorten(term, self.prefixes)
        return text_of(term) if name == term and is_iri(term) else name

    def label(self, term: Term) -> str:
        return self.labels.get(term) or self.short(term)

    def speaker(self, id: str) -> str:
        return self.labels.get(ENTITY[id]) or id

    def brief(self, term: Term) -> str:
        """For a drawing, where the end of a long IRI says more than its start."""
        if is_literal(term):
            return text_of(term)
        if term in self.labels or shorten(term, self.prefixes) != term:
            return self.label(term)
        return re.split("[#/]", self.short(term).rstrip("#/"))[-1]

    def value(self, literal: Term) -> Value:
        if not is_typed(literal):
            return Value(text_of(literal), literal.rpartition('"')[2], False)
        datatype = datatype_of(literal)
        note = "" if datatype in _SELF_EVIDENT else self.short(datatype)
        return Value(text_of(literal), note, datatype in NUMBERS)


def in_words(name: str) -> str:
    """`shop:RefundDailyLimit` as "Refund daily limit"."""
    local = re.split("[#/:]", name.strip("<>"))[-1]
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_-]", " ", local).capitalize() or name


def blanks(message: str) -> list[tuple[str, bool]]:
    """The parts of a rule's message, and whether each is a `[name]` that a value will fill."""
    parts = re.split(r"\[([A-Za-z_]\w*)\]", message)
    return [(part, place % 2 == 1) for place, part in enumerate(parts)]


def moment(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M:%S} UTC"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
