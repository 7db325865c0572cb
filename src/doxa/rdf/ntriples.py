"""A short cut through plainly spelt N-Triples, the form that large dumps come in.

A parser checks every term on every line. Splitting the lines, and having pyoxigraph check each
distinct term once, is quicker. Anything else is left to the parser.
"""

from collections.abc import Callable
from io import BytesIO
from sys import intern

import pyoxigraph as ox

from doxa.rdf.screening import LONGEST_TERM, REMEMBERED_TERMS, is_too_long
from doxa.rdf.terms import NO_GRAPH, Quad, Term

_END = b" .\n"


class PlainLines:
    """Reads one document, and remembers the terms that it has met in each place of a line."""

    def __init__(self, fresh_blank: Callable[[str], Term]) -> None:
        self._fresh_blank = fresh_blank
        self._known: tuple[dict[bytes, Term], ...] = ({}, {}, {})

    def split(self, lines: bytes) -> tuple[list[Quad], int] | None:
        """The triples and the count of lines, or `None` unless each line is plain or empty."""
        if len(lines) > LONGEST_TERM:
            return None
        for terms in self._known:
            if len(terms) > REMEMBERED_TERMS:
                terms.clear()
        subjects, predicates, objects = self._known
        quads: list[Quad] = []
        last_subject, s, empty_lines = None, "", 0
        try:
            for line in BytesIO(lines):
                if line == b"\n":
                    empty_lines += 1
                    continue
                first, second, third = line.split(b" ", 2)
                if first != last_subject:
                    last_subject = first
                    if not (s := subjects.get(first, "")):
                        s = subjects[first] = self._resource(first.decode())
                if not (p := predicates.get(second)):
                    p = predicates[second] = _iri(second.decode())
                if not (o := objects.get(third)):
                    o = objects[third] = self._object(third)
                quads.append((s, p, o, NO_GRAPH))
        except (ValueError, IndexError, SyntaxError):
            return None
        return quads, len(quads) + empty_lines

    def _resource(self, text: str) -> Term:
        if text[0] != "_":
            return _iri(text)
        is_simple = text[1] == ":" and text.isascii() and text[2:].isalnum()
        if not is_simple and _parsed(text) != text:
            raise ValueError(text)
        return self._fresh_blank(text)

    def _object(self, rest_of_line: bytes) -> Term:
        if rest_of_line[-3:] != _END:
            raise ValueError(rest_of_line)
        text = rest_of_line[:-3].decode()
        if text[0] != '"':
            return self._resource(text)
        is_simple = text[-1] == '"' and str(ox.Literal(text[1:-1])) == text
        return intern(text if is_simple else _parsed(text))


def _iri(text: str) -> Term:
    if text[0] != "<" or text[-1] != ">":
        raise ValueError(text)
    ox.NamedNode(text[1:-1])
    return intern(text)


def _parsed(text: str) -> Term:
    """A term as pyoxigraph spells it."""
    [quad] = ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES)
    node = quad.object
    if is_too_long(term := str(node)) or (isinstance(node, ox.Literal) and node.direction):
        raise ValueError(text)
    return term
