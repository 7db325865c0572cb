"""The namespaces that Doxa knows without being told, and short names for terms."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from doxa.rdf.terms import Term, is_iri, text_of


class Namespace:
    """`RDF.type` and `RDF["type"]` are both the term `<…#type>`."""

    def __init__(self, base: str) -> None:
        self._base = base

    def __getitem__(self, name: str) -> Term:
        return f"<{self._base}{name}>"

    def __getattr__(self, name: str) -> Term:
        if name.startswith("_"):
            raise AttributeError(name)
        term = self.__dict__[name] = self[name]
        return term

    def __contains__(self, term: Term) -> bool:
        return term.startswith(self._base, 1) and is_iri(term)

    def __call__(self, term: Term) -> str:
        """The name of one of this namespace's terms: `RDF(RDF.type)` is `"type"`."""
        return term[len(self._base) + 1 : -1]

    def __str__(self) -> str:
        return self._base


RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
SH = Namespace("http://www.w3.org/ns/shacl#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
PROV = Namespace("http://www.w3.org/ns/prov#")
SCHEMA = Namespace("https://schema.org/")
SCHEMA_HTTP = Namespace("http://schema.org/")
DOXA = Namespace("urn:doxa:vocab:")
MEM = Namespace("urn:doxa:memory:")
ENTITY = Namespace("urn:doxa:entity:")
ACTION = Namespace("urn:doxa:action:")

PREFIXES: Mapping[str, str] = {
    "rdf": str(RDF),
    "rdfs": str(RDFS),
    "owl": str(OWL),
    "xsd": str(XSD),
    "sh": str(SH),
    "skos": str(SKOS),
    "prov": str(PROV),
    "schema": str(SCHEMA),
    "doxa": str(DOXA),
    "mem": str(MEM),
    "e": str(ENTITY),
}

RUN = Namespace("urn:doxa:run:")
TOOL = Namespace("urn:doxa:tool:")
"""As an action's type, it stands for the class that has this `doxa:tool`."""
ACTION_TYPES = (DOXA.ActionClass, DOXA.Lookup)
"""Either makes a class an action class."""

INTEGERS = frozenset(
    XSD[name]
    for name in (
        *("integer", "long", "int", "short", "byte"),
        *("unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
        *("positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger"),
    )
)
FRACTIONS = frozenset([XSD.decimal, XSD.double, XSD.float])
NUMBERS = INTEGERS | FRACTIONS

_LOCAL_NAME = re.compile(r"\w([\w.-]*[\w-])?")


def with_https(term: Term) -> Term | None:
    """The other name of a term in `http://schema.org/`."""
    return SCHEMA[SCHEMA_HTTP(term)] if term in SCHEMA_HTTP else None


def with_http(term: Term) -> Term | None:
    return SCHEMA_HTTP[SCHEMA(term)] if term in SCHEMA else None


def local_name(term: Term) -> str:
    """The last part of an IRI."""
    return re.split("[#/:]", text_of(term).rstrip("#/:"))[-1]


def nearest_to(term: Term, known: Iterable[Term], cutoff: float = 0.6) -> Term | None:
    """The known term whose local name is most like this one's, if any is like it."""
    by_name = {local_name(other).lower(): other for other in sorted(known)}
    close = get_close_matches(local_name(term).lower()[:200], by_name, n=1, cutoff=cutoff)
    return by_name[close[0]] if close else None


def shorten(term: Term, prefixes: Mapping[str, str] = PREFIXES) -> str:
    """A term as a prefixed name where one fits, and otherwise as it is."""
    if is_iri(term):
        for prefix, base in prefixes.items():
            if term.startswith(base, 1) and _LOCAL_NAME.fullmatch(
                term, len(base) + 1, len(term) - 1
            ):
                return f"{prefix}:{term[len(base) + 1 : -1]}"
    return term
