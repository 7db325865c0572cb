"""A short cut through plainly spelt N-Triples, the form that large dumps come in.

A parser checks every term on every line. Splitting the lines, and having pyoxigraph check each
distinct term once, is quicker. Anything else is left to the parser.
"""

import sys
from collections.abc import Callable

import pyoxigraph as ox

from doxa.rdf.screening import LONGEST_TERM, REMEMBERED_TERMS
from doxa.rdf.terms import NO_GRAPH, Quad, Term


class PlainTerms(dict[str, Term]):
    """Raises ValueError or SyntaxError unless a key is a term, spelt as pyoxigraph spells it."""

    def __init__(self, fresh_blank: Callable[[str], Term]) -> None:
        self._fresh_blank = fresh_blank

    def __missing__(self, text: str) -> Term:
        node: object
        if text[0] == "<":
            node = ox.NamedNode(text[1:-1])
        elif text[0] == '"' and text[-1] == '"' and "\\" not in text:
            node = ox.Literal(text[1:-1])
        else:
            [quad] = ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES)
            node = quad.object
            if isinstance(node, ox.Literal) and node.direction:
                raise ValueError(text)
        if str(node) != text:
            raise ValueError(text)
        term = self[text] = self._fresh_blank(text) if text[0] == "_" else sys.intern(text)
        return term


def split_plain_lines(lines: bytes, terms: PlainTerms) -> list[Quad] | None:
    """The triples, or `None` unless each line is just what pyoxigraph would have written."""
    if len(lines) > LONGEST_TERM:
        return None
    if len(terms) > REMEMBERED_TERMS:
        terms.clear()
    quads = []
    try:
        *statements, rest = lines.decode().split(" .\n")
        for statement in statements:
            s, p, o = statement.split(" ", 2)
            if p[0] != "<" or s[0] == '"':
                return None
            quads.append((terms[s], terms[p], terms[o], NO_GRAPH))
    except (ValueError, IndexError, SyntaxError):
        return None
    return None if rest else quads
