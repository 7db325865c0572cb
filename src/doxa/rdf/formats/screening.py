"""What a parsed quad must be before Doxa takes it, and what becomes of one that is not."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.rdf.terms import LONGEST_TERM, NO_GRAPH, Quad, Term, is_too_long, literal, new_blank

# The grammar of N-Triples, which is wider than the tags that BCP 47 allows.
_WRITABLE_TAG = re.compile(r"[a-zA-Z]+(-[a-zA-Z0-9]+)*")
_PARSER_POSITION = re.compile(r"^Parser error (at|between) line [^:]*: ")
REMEMBERED_TERMS = 200_000


@dataclass(frozen=True)
class Faults:
    """Refuses at the first fault or, when lenient, warns of each."""

    name: str
    lenient: bool
    warn: Callable[[str], None]
    offers_lenience: bool = True

    def report(
        self,
        cause: str,
        line: int | None = None,
        *,
        code: str = "syntax-error",
        outcome: str = "Skipped.",
    ) -> None:
        place = f"{self.name}, line {line}" if line else self.name
        message = f"{place}: {cause.rstrip('.')}."
        if not self.lenient:
            where = {"line": line} if line else {}
            if self.offers_lenience:
                message += " Correct it, or use --lenient to load what parses."
            raise BadInput(code, message, **where)
        self.warn(f"{message} {outcome}")


class _InvalidTerm(Exception):
    """A term that cannot be stored. Its arguments are a code and a cause."""


class Screen:
    """Turns pyoxigraph's quads into Doxa's, for one document.

    A lenient parser checks no IRI or language tag, so each distinct term is checked here.
    """

    def __init__(self, faults: Faults, *, drops_directions: bool = False) -> None:
        self._faults = faults
        self._drops_directions = drops_directions
        self._line: Callable[[], int | None] = lambda: None
        self._terms: dict[str, Term] = {}
        self._salt = new_blank().encode()
        self._reported_tags: set[str] = set()

    def quads(
        self, parsed: Iterable[ox.Quad], line: Callable[[], int | None] = lambda: None
    ) -> Iterator[Quad]:
        """`line` tells where the parser is, if that is known."""
        self._line = line
        known, admit = self._terms.get, self._admit
        for quad in parsed:
            s, p, o, g = quad.subject, quad.predicate, quad.object, quad.graph_name
            try:
                yield (
                    known(str(s)) or admit(s),
                    known(str(p)) or admit(p),
                    known(str(o)) or admit(o),
                    NO_GRAPH if type(g) is ox.DefaultGraph else known(str(g)) or admit(g),
                )
            except _InvalidTerm as invalid:
                code, cause = invalid.args
                self._faults.report(f"{cause}, in {str(quad)[:300]}", self._line(), code=code)

    def blank(self, label: str) -> Term:
        """The fresh blank node for one of the document's own. None needs remembering."""
        return f"_:b{blake2b(label.encode(), digest_size=12, key=self._salt).hexdigest()}"

    def _admit(self, node: Any) -> Term:
        term = spelling = str(node)
        if isinstance(node, ox.NamedNode):
            _check_iri(node.value)
        elif isinstance(node, ox.BlankNode):
            term = self.blank(spelling)
        elif isinstance(node, ox.Literal):
            term = self._literal(node)
        else:
            raise _InvalidTerm("unsupported-rdf", "Doxa holds RDF 1.1, which has no triple terms")
        if is_too_long(term):
            raise _InvalidTerm("too-large", f"a term is longer than {LONGEST_TERM:,} bytes")
        if len(self._terms) > REMEMBERED_TERMS:
            self._terms.clear()
        term = self._terms[spelling] = sys.intern(term)
        return term

    def _literal(self, node: ox.Literal) -> Term:
        tag = node.language
        if tag is None:
            _check_iri(node.datatype.value)
            return str(node)
        if node.direction and not self._drops_directions:
            raise _InvalidTerm(
                "unsupported-rdf", "Doxa holds RDF 1.1, which has no text directions"
            )
        if node.direction:
            self._faults.warn(f"{self._faults.name}: {str(node)[:300]} loses its direction.")
        if not tag:  # xml:lang="" switches an outer language off
            return literal(node.value)
        try:
            return str(ox.Literal(node.value, language=tag))
        except ValueError as error:
            cause = f"{tag!r} is not a valid language tag ({error})"
        if not _WRITABLE_TAG.fullmatch(tag):
            raise _InvalidTerm("syntax-error", cause)
        if tag not in self._reported_tags:
            self._reported_tags.add(tag)
            self._faults.report(cause, self._line(), outcome="Kept, wherever it is used.")
        return f"{literal(node.value)}@{tag.lower()}"


def cause_of(error: SyntaxError) -> str:
    """A parser's error, without its position."""
    if "UTF-8" in error.msg:
        return "this is not UTF-8, the encoding that the file must be saved in"
    if "code point '<'" in error.msg:
        return "an IRI lacks its '>', or this is a triple term, which RDF 1.1 does not have"
    cause = _PARSER_POSITION.sub("", error.msg)[:300]
    return f"invalid language tag ({cause})" if "subtag" in cause else cause


def iri_fault(text: str) -> str | None:
    """Why this is not an absolute IRI, if it is not."""
    try:
        ox.NamedNode(text)
    except ValueError as error:
        if text.startswith("_:"):
            return f"{text[:200]!r} is a blank node, where RDF needs an IRI"
        if ":" not in text:
            return f"{text[:200]!r} is a relative IRI, and there is no base to resolve it against"
        return f"{text[:200]!r} is not a valid IRI ({error})"
    return None


def _check_iri(text: str) -> None:
    if cause := iri_fault(text):
        raise _InvalidTerm("syntax-error", cause)
