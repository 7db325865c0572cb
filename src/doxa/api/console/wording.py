"""How terms, times and rules read on a page."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from doxa.rdf.record_names import RECORD, id_of
from doxa.rdf.terms import Term, datatype_of, is_iri, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import ENTITY, NUMBERS, RUN, XSD, shorten

_SELF_EVIDENT = {*NUMBERS, XSD.boolean, XSD.date, XSD.dateTime}
_LANGUAGE = re.compile(r"\s*([a-z]{1,8}(?:-[a-z0-9]{1,8})*)\s*(?:;\s*q=([01](?:\.\d{0,3})?))?\s*")

Languages: TypeAlias = tuple[str, ...]
"""The tags of the languages that a reader knows, the best first."""


class Value(NamedTuple):
    text: str
    note: str
    """Its language, or a datatype that the text does not give away."""
    is_number: bool


class Names(NamedTuple):
    prefixes: Mapping[str, str]
    labels: Mapping[Term, str]

    def short(self, term: Term) -> str:
        """A prefixed name, or else a local one."""
        name = shorten(term, self.prefixes)
        return plain_name(term) if name == term and is_iri(term) else name

    def label(self, term: Term) -> str:
        return self.labels.get(term) or self.short(term)

    def speaker(self, id: str) -> str:
        return self.labels.get(ENTITY[id]) or id

    def brief(self, term: Term) -> str:
        """As plain text, even for a literal."""
        return text_of(term) if is_literal(term) else self.label(term)

    def value(self, literal: Term) -> Value:
        if not is_typed(literal):
            return Value(text_of(literal), literal.rpartition('"')[2], False)
        datatype = datatype_of(literal)
        note = "" if datatype in _SELF_EVIDENT else self.short(datatype)
        return Value(text_of(literal), note, datatype in NUMBERS)


def plain_name(term: Term) -> str:
    """A record's id, or the last part of an IRI. A bare number keeps the part before it."""
    if term in RECORD:
        return id_of(term)
    if term in RUN:
        return f"run {RUN(term)[:8]}"
    if not is_iri(term):
        return text_of(term)
    whole = term[1:-1].rstrip("#/:")
    separators = "#/" if "/" in whole or "#" in whole else ":" if whole.startswith("urn:") else ""
    start = max((whole.rfind(mark) for mark in separators), default=-1) + 1
    if start and whole[start:].isdecimal():
        start = max(whole.rfind(mark, 0, start - 1) for mark in separators) + 1
    return unquote(whole[start:])


def graph_in_words(graph: Term) -> str:
    match graph[1:-1].split(":"):
        case ["urn", "doxa", "default", *_]:
            return "the default graph"
        case ["urn", "doxa", "beliefs", _]:
            return "beliefs"
        case ["urn", "doxa", "graph", _, "public" | "family" as circle]:
            return f"a {circle} graph"
        case ["urn", "doxa", "graph", *_]:
            return "a private graph"
    return f"the graph {plain_name(graph)}"


def languages_in(header: str) -> Languages:
    """Those of an `Accept-Language`."""
    choices = filter(None, map(_LANGUAGE.fullmatch, header.lower().split(",")))
    weights = {choice[1]: float(choice[2] or 1) for choice in choices}
    return tuple(sorted(filter(weights.get, weights), key=lambda tag: -weights[tag]))


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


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
    ending = "" if number == 1 else "es" if noun.endswith(("s", "sh", "ch")) else "s"
    return f"{number:,} {noun}{ending}"
