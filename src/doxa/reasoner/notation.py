"""The notation in which `owl` writes its tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from doxa.rdf.terms import Term, literal
from doxa.rdf.vocabulary import PREFIXES, RDF, XSD
from doxa.reasoner.rules import Atom, Condition


class Template(NamedTuple):
    """A rule whose axioms are still to be matched."""

    name: str
    axioms: tuple[Atom, ...]
    body: tuple[Atom, ...]
    heads: tuple[Atom | None, ...]
    conditions: tuple[Condition, ...]


class ListTemplate(NamedTuple):
    """Rules that depend on the members of the list that their axioms call `?list`."""

    name: str
    axioms: tuple[Atom, ...]
    expand: Callable[[Sequence[Term]], Iterable[Template]]


def rule(name: str, text: str, *conditions: Condition) -> Template:
    """Read `axioms | facts => conclusions`. Atoms are set apart by ` . `; `false` is a clash."""
    premises, conclusions = text.split("=>")
    axioms, _, body = premises.rpartition("|")
    heads = (None,) if conclusions.strip() == "false" else atoms(conclusions)
    return Template(name, atoms(axioms), atoms(body), heads, conditions)


def step(body: Iterable[Atom], heads: Iterable[Atom | None], *conditions: Condition) -> Template:
    """One rule of a list template."""
    return Template("", (), tuple(body), tuple(heads), conditions)


def when(function: Callable[..., Any], inputs: str) -> Condition:
    return Condition(function, tuple(map(_term, inputs.split())))


def atoms(text: str) -> tuple[Atom, ...]:
    terms = [_term(word) for word in text.split() if word != "."]
    return tuple(zip(terms[::3], terms[1::3], terms[2::3], strict=True))


def _term(word: str) -> Term:
    if word == "a":
        return RDF.type
    if word.isdigit():
        # The store keeps every kind of integer, xsd:nonNegativeInteger too, as xsd:integer.
        return literal(word, XSD.integer)
    if word[0] in "?<":
        return word
    prefix, name = word.split(":")
    return f"<{PREFIXES[prefix]}{name}>"
