"""A short cut through plainly spelt N-Triples, the form that large dumps come in.

A parser checks every term on every line. Splitting the lines, and checking each distinct term once,
is quicker. Anything else is left to the parser.
"""

import re
from collections.abc import Callable
from io import BytesIO

import pyoxigraph as ox

from doxa.rdf.formats.screening import REMEMBERED_TERMS
from doxa.rdf.terms import LONGEST_TERM, NO_GRAPH, Quad, Term, is_too_long

_PATH = "[A-Za-z0-9_./-]*+"
SURELY_VALID = re.compile(rf'<https?://{_PATH}(?:#{_PATH})?>|"[ !#-\[\]-~]*+"')
"""The commonest terms, which pyoxigraph need not be asked about."""

_END = b" .\n"


class PlainLines:
    """Reads one document. Its lines tend to begin as the one before did, and to end as an earlier
    one did, so it remembers both."""

    def __init__(self, fresh_blank: Callable[[str], Term]) -> None:
        self._fresh_blank = fresh_blank
        self._terms: dict[str, Term] = {}
        self._endings: dict[bytes, tuple[Term, Term]] = {}

    def split(self, lines: bytes) -> tuple[list[Quad], int] | None:
        """The triples and the count of lines, or `None` unless each line is plain or empty."""
        if len(lines) > LONGEST_TERM:
            return None
        for known in self._terms, self._endings:
            if len(known) > REMEMBERED_TERMS:
                known.clear()
        try:
            return self._split(lines)
        except (ValueError, IndexError, SyntaxError):
            return None

    def _split(self, lines: bytes) -> tuple[list[Quad], int]:
        terms, endings, admit = self._terms, self._endings, self._admit
        quads: list[Quad] = []
        beginning, s, empty_lines = b"\n\n", "", 0  # No line begins so.
        for line in BytesIO(lines):
            if (rest := line.removeprefix(beginning)) == line:  # Another subject, or none.
                if line == b"\n":
                    empty_lines += 1
                    continue
                first, _, rest = line.partition(b" ")
                beginning, s = first + b" ", first.decode()
                if (s := terms.get(s) or admit(s))[0] == '"':
                    raise ValueError(line)
            if not (ending := endings.get(rest)):
                p, _, o = rest[:-3].decode().partition(" ")
                if p[0] != "<" or rest[-3:] != _END:
                    raise ValueError(line)
                ending = endings[rest] = terms.get(p) or admit(p), terms.get(o) or admit(o)
            p, o = ending
            quads.append((s, p, o, NO_GRAPH))
        return quads, len(quads) + empty_lines

    def _admit(self, text: str) -> Term:
        term = self._terms[text] = text if SURELY_VALID.fullmatch(text) else self._checked(text)
        return term

    def _checked(self, text: str) -> Term:
        if text[0] == '"':
            is_simple = text[-1] == '"' and str(ox.Literal(text[1:-1])) == text
            return text if is_simple else _parsed(text)
        if text[0] != "_":
            return _iri(text)
        is_simple = text[1] == ":" and text.isascii() and text[2:].isalnum()
        if not is_simple and _parsed(text) != text:
            raise ValueError(text)
        return self._fresh_blank(text)


def _iri(text: str) -> Term:
    if text[0] != "<" or text[-1] != ">":
        raise ValueError(text)
    ox.NamedNode(text[1:-1])
    return text


def _parsed(text: str) -> Term:
    """A term as pyoxigraph spells it."""
    [quad] = ox.parse(f"<a:> <a:> {text} .", ox.RdfFormat.N_TRIPLES)
    node = quad.object
    if is_too_long(term := str(node)) or (isinstance(node, ox.Literal) and node.direction):
        raise ValueError(text)
    return term
