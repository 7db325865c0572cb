"""A short cut through plainly spelt N-Triples, the form that large dumps come in.

A parser checks every term on every line. Splitting the lines, and having pyoxigraph check each
distinct term once, is quicker. Anything else is left to the parser.
"""

from collections.abc import Callable
from io import BytesIO
from sys import intern

import pyoxigraph as ox

from doxa.rdf.screening import LONGEST_TERM, REMEMBERED_TERMS
from doxa.rdf.terms import NO_GRAPH, Quad, Term

_END = b" .\n"


class PlainLines:
    """Reads one document, and remembers the terms that it has met in each place of a line."""

    def __init__(self, fresh_blank: Callable[[str], Term]) -> None:
        self._fresh_blank = fresh_blank
        self._known: tuple[dict[bytes, Term], ...] = ({}, {}, {})

    def split(self, lines: bytes) -> list[Quad] | None:
        """The triples, or `None` unless each line is just what pyoxigraph would have written."""
        if len(lines) > LONGEST_TERM:
            return None
        for terms in self._known:
            if len(terms) > REMEMBERED_TERMS:
                terms.clear()
        subjects, predicates, objects = self._known
        quads: list[Quad] = []
        last_subject, s = None, ""
        try:
            for line in BytesIO(lines):
                first, _, rest = line.partition(b" ")
                second, _, third = rest.partition(b" ")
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
        return quads

    def _resource(self, text: str) -> Term:
        if text[0] != "_":
            return _iri(text)
        if not (text[1] == ":" and text.isascii() and text[2:].isalnum()):
            _check_by_parsing(text)
        return self._fresh_blank(text)

    def _object(self, rest_of_line: bytes) -> Term:
        if rest_of_line[-3:] != _END:
            raise ValueError(rest_of_line)
        text = rest_of_line[:-3].decode()
        if text[0] != '"':
            return self._resource(text)
        if str(ox.Literal(text[1:-1])) != text:
            _check_by_parsing(text)
        return intern(text)


def _iri(text: str) -> Term:
    if text[0] != "<" or text[-1] != ">":
        raise ValueError(text)
    ox.NamedNode(text[1:-1])
    return intern(text)


def _check_by_parsing(text: str) -> None:
    [quad] = ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES)
    node = quad.object
    if str(node) != text or (isinstance(node, ox.Literal) and node.direction):
        raise ValueError(text)
