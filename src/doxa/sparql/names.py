"""Turns prefixed names and relative IRIs into terms."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.rdf.terms import Term, iri, literal
from doxa.rdf.vocabulary import RDF, XSD
from doxa.sparql.syntax import error_at
from doxa.sparql.tokens import GAP, IRI, PREFIX, STRING, Token, token_at, tokenize

_PREFIXED = re.compile(rf"({PREFIX})(?!//)(.*)", re.DOTALL)
_BARE_IRI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|mailto|tag|tel|did|doi|geo|file):", re.I)
_LITERAL = re.compile(rf"({STRING}){GAP}(?:(@.*)|\^\^{GAP}(.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)")


@dataclass
class Names:
    """The prefixes and base that hold at some place in `text`."""

    text: str
    prefixes: dict[str, str]
    base: str | None

    def read_prologue(self, tokens: Sequence[Token]) -> int:
        """Take in the declarations that open `tokens`, and say how many tokens they were."""
        index = 0
        while True:
            keyword, first, second = (token_at(tokens, index + n) for n in range(3))
            if keyword.text == "PREFIX":
                prefix, _, local = first.text.partition(":")
                if first.kind != "name" or local or second.kind != "iri":
                    raise error_at(self.text, keyword.start, "expected PREFIX name: <IRI>")
                self.prefixes[prefix] = self.resolve(second)[1:-1]
                index += 3
            elif keyword.text == "BASE" and first.kind == "iri":
                self.base = self.resolve(first)[1:-1]
                index += 2
            elif keyword.text == "VERSION" and first.kind == "literal":
                index += 2
            else:
                return index

    def resolve(self, token: Token) -> Term:
        try:
            if token.kind == "iri":
                return absolute(token.text[1:-1], self.base)
            prefix, _, local = token.text.partition(":")
            if prefix in self.prefixes:
                return _expand(self.prefixes[prefix], local)
            reason = f"the prefix {prefix}: is not declared; add PREFIX {prefix}: <…>"
        except (SyntaxError, ValueError):
            reason = f"{token.text[:200]} is not a valid, absolute IRI"
        raise error_at(self.text, token.start, reason)

    def literal(self, token: Token) -> Term:
        """As it was written."""
        if token.kind == "boolean":
            return literal(token.text.lower(), XSD.boolean)
        if not (parts := _LITERAL.fullmatch(token.text)):
            has_exponent, has_point = "e" in token.text.lower(), "." in token.text
            kind = XSD.double if has_exponent else XSD.decimal if has_point else XSD.integer
            return literal(token.text, kind)
        string, tag, datatype = parts.groups()
        try:
            term = _read(string + (tag or ""), {}, None)
        except SyntaxError:
            raise error_at(self.text, token.start, "this is no valid literal") from None
        if not datatype:
            return term
        named = self.resolve(
            token._replace(kind="iri" if datatype[0] == "<" else "name", text=datatype)
        )
        return term if named == XSD.string else f"{term}^^{named}"


def absolute(reference: str, base: str | None) -> Term:
    """Raises SyntaxError or ValueError."""
    with suppress(ValueError):
        return iri(reference)
    if not re.fullmatch(IRI, f"<{reference}>"):
        raise ValueError(reference)
    return _read(f"<{reference}>", {}, base)


def parse_term(text: str, prefixes: Mapping[str, str]) -> Term:
    """One term as a person types it: as in Turtle, or an absolute IRI without its brackets."""
    text = text.strip()
    advice = 'Write <IRI>, prefix:name, "text", "text"@en, "text"^^datatype, a number or a boolean.'
    with suppress(SyntaxError, ValueError):
        name = _PREFIXED.fullmatch(text)
        if text == "a":
            return RDF.type
        if name and name[1][:-1] in prefixes:
            return _expand(prefixes[name[1][:-1]], name[2])
        if _BARE_IRI.match(text):
            return iri(text)
        if name:
            advice = f"The prefix {name[1]!a} is not known. Write the whole IRI, in <…>."
        elif [token.text for token in islice(tokenize(text, prefixes), 2)] == [text]:
            return _read(text, dict(prefixes), None)
    raise BadInput("bad-term", f"{text[:200]!r} is not an RDF term. {advice}")


def _expand(namespace: str, local: str) -> Term:
    return iri(namespace + _ESCAPE.sub(r"\1", local))


def _read(term: str, prefixes: dict[str, str], base: str | None) -> Term:
    declarations = "".join(f"PREFIX {name}: <{namespace}> " for name, namespace in prefixes.items())
    (quad,) = ox.parse(
        f"{declarations}<a:> <a:> {term} .".encode(), ox.RdfFormat.TURTLE, base_iri=base
    )
    return str(quad.object)
