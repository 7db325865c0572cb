"""Canned queries: the `.rq` files under a pack's `queries/`, and their typed parameters.

The comments that open a file describe it:

    # Orders above an amount.
    # @param least decimal = 100   The smallest total to list.
    # @param customer iri?         Only this customer's.
    # @param top integer 1..50 = 10
    # @result rows
    SELECT ?order WHERE { ?order shop:total ?total FILTER (?total >= $least) }
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

from doxa.errors import BadInput, Invalid
from doxa.packs import results
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, Pack
from doxa.rdf.terms import Term, is_iri, literal
from doxa.rdf.values import read
from doxa.rdf.vocabulary import ENTITY, XSD
from doxa.sparql import parse_term

RESULTS = ("rows", "counts", "groups", "path")

OF_A_PATH = {"from_id": "entity", "to_id": "entity", "depth": "integer"}
_RESERVED = ("now", "today", "speaker", "at")
_PARAMETER = re.compile(
    r"""@param \s+ [$?]?(?P<name>\w+) \s+ (?:xsd:)?(?P<type>\w+)(?P<optional>\?)?
    (?: \s+ (?P<least>-?\d+) \.\. (?P<most>-?\d+) )?
    (?: \s*=\s* (?P<default>"[^"]*"|\S+) )?
    (?: \s+ (?P<description>.*) )?""",
    re.VERBOSE | re.ASCII,
)


def _well_formed(datatype: Term, text: str) -> Term:
    text = text.strip().lower()
    if read(text, datatype) is None or (datatype == XSD.boolean and text.isdigit()):
        raise ValueError(text)
    return literal(text, datatype)


def _instant(text: str) -> Term:
    moment = datetime.fromisoformat(text)
    return literal(moment.replace(tzinfo=moment.tzinfo or UTC).isoformat(), XSD.dateTime)


_LITERALS: dict[str, Callable[[str], Term]] = {
    "string": literal,
    **{name: partial(_well_formed, XSD[name]) for name in ("integer", "decimal", "boolean")},
    "date": lambda text: literal(date.fromisoformat(text).isoformat(), XSD.date),
    "dateTime": _instant,
}
TYPES = (*_LITERALS, "iri", "entity")

FindEntity = Callable[[str], Term]


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    description: str = ""
    default: str | None = None
    required: bool = True
    """One that is neither required nor given a default stays unbound when it is left out."""
    bounds: tuple[int, int] | None = None

    def read(self, value: Any, prefixes: Mapping[str, str], find: FindEntity) -> Term:
        """A JSON value, or its text, as a term of this parameter's type."""
        try:
            if not isinstance(value, str | int | float | Decimal):
                raise ValueError(value)
            text = str(value)
            if self.type == "entity":
                return find(text)
            if self.type == "iri" and not is_iri(term := parse_term(text, prefixes)):
                raise ValueError(text)
            if self.bounds and not self.bounds[0] <= Decimal(text) <= self.bounds[1]:
                raise ValueError(text)
            return term if self.type == "iri" else _LITERALS[self.type](text)
        except (ValueError, ArithmeticError, BadInput):
            within = " from {} to {}".format(*self.bounds) if self.bounds else ""
            fault = f"{self.name} takes one {self.type}{within}, not {str(value)[:200]!r}."
            raise Invalid("bad-parameter", fault) from None

    def as_json(self) -> results.Parameter:
        described: results.Parameter = {
            "name": self.name,
            "type": self.type,
            "description": self.description,
            "required": self.required,
            "default": self.default,
        }
        if self.bounds:
            described["minimum"], described["maximum"] = self.bounds
        return described


@dataclass(frozen=True)
class CannedQuery:
    name: str
    pack: str
    text: str
    prefixes: Mapping[str, str]
    description: str
    parameters: Mapping[str, Parameter]
    result: str
    """How a helper lays out the rows: one of `RESULTS`."""

    def values(self, given: Mapping[str, Any], find: FindEntity) -> dict[str, Term]:
        """The term for each parameter, to be passed to `bind`."""
        if unknown := sorted(given.keys() - self.parameters.keys()):
            known = ", ".join(self.parameters) or "none"
            fault = f"{self.name} has no parameter {unknown[0]!r}. It takes {known}."
            raise Invalid("bad-parameter", fault)
        values = {}
        for name, parameter in self.parameters.items():
            value = parameter.default if given.get(name) is None else given[name]
            if value is not None:
                values[name] = parameter.read(value, self.prefixes, find)
            elif parameter.required:
                raise Invalid("bad-parameter", f"{self.name} needs {name} ({parameter.type}).")
        return values

    def as_json(self) -> results.Helper:
        return {
            "name": self.name,
            "pack": self.pack,
            "description": self.description,
            "parameters": [parameter.as_json() for parameter in self.parameters.values()],
            "result": self.result,
            "query": self.text,
        }


@lru_cache(maxsize=8)
def canned_queries(ontology: Ontology) -> Mapping[str, CannedQuery]:
    """By name. Where two packs share one, the later goes by `pack:name`."""
    found: dict[str, CannedQuery] = {}
    for pack in sorted(ontology.packs.values(), key=lambda pack: pack.name != MEMORY):
        for name, query in queries_of(pack, ontology).items():
            found[f"{pack.name}:{name}" if name in found else name] = query
    return found


def queries_of(pack: Pack, ontology: Ontology) -> dict[str, CannedQuery]:
    """One pack's queries. Only their opening comments are read here."""
    prefixes = {**ontology.prefixes, **pack.prefixes}
    texts = pack.folder("queries", ".rq")
    return {name: _read(name, pack.name, text, prefixes) for name, text in texts.items()}


def _read(name: str, pack: str, text: str, prefixes: Mapping[str, str]) -> CannedQuery:
    lines = [line.strip() for line in text.removeprefix("\ufeff").splitlines()]
    opening = takewhile(lambda line: line.upper().startswith(("#", "PREFIX")) or not line, lines)
    prose, parameters, result = [], dict[str, Parameter](), RESULTS[0]
    for number, line in enumerate(opening, 1):
        words = (comment := line.lstrip("#").strip()).split()
        try:
            if words[:1] == ["@result"]:
                result = _one_of(" ".join(words[1:]), RESULTS, "A result")
            elif comment.startswith("@"):
                parameter = _parameter(comment, prefixes)
                if parameters.setdefault(parameter.name, parameter) is not parameter:
                    raise ValueError(f"{parameter.name} is declared twice. Keep one.")
            elif line.startswith("#") and comment:
                prose.append(comment)
        except (ValueError, Invalid) as fault:
            place = f"{pack}/queries/{name}.rq, line {number}"
            raise Invalid("bad-pack", f"{place}: {fault}") from None
    if result == "path" and not all(
        key in parameters and parameters[key].type == kind for key, kind in OF_A_PATH.items()
    ):
        needed = ", ".join(f"{key} ({kind})" for key, kind in OF_A_PATH.items())
        raise Invalid("bad-pack", f"{pack}/queries/{name}.rq: a path takes {needed}.")
    return CannedQuery(name, pack, text, prefixes, " ".join(prose), parameters, result)


def _parameter(comment: str, prefixes: Mapping[str, str]) -> Parameter:
    if not (parts := _PARAMETER.fullmatch(comment)):
        raise ValueError("Write `@param NAME TYPE [= DEFAULT] [description]` or `@result KIND`.")
    if parts["name"] in _RESERVED:
        raise ValueError(f"Doxa sets {parts['name']} itself. Give the parameter another name.")
    default = parts["default"] and parts["default"].strip('"')
    parameter = Parameter(
        parts["name"],
        _one_of(parts["type"], TYPES, "A type"),
        parts["description"] or "",
        default,
        required=default is None and not parts["optional"],
        bounds=(int(parts["least"]), int(parts["most"])) if parts["least"] else None,
    )
    if default is not None:
        parameter.read(default, prefixes, ENTITY.__getitem__)
    return parameter


def _one_of(word: str, choices: tuple[str, ...], what: str) -> str:
    if word not in choices:
        raise ValueError(f"{what} is one of {', '.join(choices)}, not {word!r}.")
    return word
