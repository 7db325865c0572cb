"""Reading Turtle, TriG, N-Triples and N-Quads, and going on safely after a fault."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, cast

import pyoxigraph as ox

from doxa.errors import TooLarge
from doxa.rdf.formats.blocks import BlockFile, whole_lines
from doxa.rdf.formats.ntriples import PlainLines
from doxa.rdf.formats.recovery import Recovery
from doxa.rdf.formats.screening import Faults, Screen, cause_of
from doxa.rdf.terms import LONGEST_TERM, Quad
from doxa.settings import Settings

_TRIPLE_TERM = b"<<("


def read(
    blocks: Iterable[bytes],
    syntax: ox.RdfFormat,
    base: str | None,
    settings: Settings,
    faults: Faults,
) -> Iterator[Quad]:
    """Turtle or TriG."""
    blocks = _with_few_triple_terms(blocks, settings)
    try:
        if faults.lenient:
            blocks = [text := b"".join(blocks)]
            if not _is_faultless(text, syntax, base):
                yield from Recovery(text, syntax, base, faults).quads()
                return
        file = cast(IO[bytes], BlockFile(blocks))
        yield from Screen(faults).quads(ox.parse(file, syntax, base_iri=base))
    except SyntaxError as error:
        faults.report(cause_of(error), error.lineno)
    except MemoryError as error:
        raise _term_too_long(faults, error) from None


def _is_faultless(text: bytes, syntax: ox.RdfFormat, base: str | None) -> bool:
    try:
        deque(ox.parse(text, syntax, base_iri=base), maxlen=0)
    except (SyntaxError, MemoryError):
        return False
    return True


def read_lines(
    blocks: Iterable[bytes], syntax: ox.RdfFormat, settings: Settings, faults: Faults
) -> Iterator[Quad]:
    """N-Triples or N-Quads."""
    return chain.from_iterable(
        _read_blocks(_with_few_triple_terms(blocks, settings), syntax, faults)
    )


def _read_blocks(
    blocks: Iterable[bytes], syntax: ox.RdfFormat, faults: Faults
) -> Iterator[Iterable[Quad]]:
    """Each block goes the quickest way that can read it."""
    screen = Screen(faults)
    plain = PlainLines(screen.blank)
    first_line = 1
    for lines in whole_lines(blocks):
        quads, count = plain.split(lines) or (None, lines.count(b"\n"))
        if quads is not None:
            yield quads
        elif parsed := _parse_if_faultless(lines, syntax):
            yield screen.quads(parsed)
        else:
            for number, line in enumerate(lines.splitlines(), first_line):
                yield _read_line(line, number, syntax, screen, faults)
        first_line += count


def _parse_if_faultless(lines: bytes, syntax: ox.RdfFormat) -> list[ox.Quad] | None:
    try:
        return None if _TRIPLE_TERM in lines else list(ox.parse(lines, syntax))
    except (SyntaxError, MemoryError):
        return None


def _read_line(
    line: bytes, number: int, syntax: ox.RdfFormat, screen: Screen, faults: Faults
) -> Iterable[Quad]:
    try:
        return screen.quads(list(ox.parse(line, syntax, lenient=faults.lenient)), lambda: number)
    except SyntaxError as error:
        faults.report(cause_of(error), number)
        return ()
    except MemoryError as error:
        raise _term_too_long(faults, error) from None


def _with_few_triple_terms(blocks: Iterable[bytes], settings: Settings) -> Iterator[bytes]:
    r"""Deeply nested triple terms overflow pyoxigraph's stack before they can be refused.

    So all but the first few `<<(` become `<\u003C(`, which is the same text inside a string and
    an error outside one.
    """
    spared = settings.max_nesting
    for block in blocks:
        if b"(" not in block:  # much quicker to rule out
            yield block
            continue
        *first, rest = block.split(_TRIPLE_TERM, spared)
        spared -= len(first)
        yield _TRIPLE_TERM.join([*first, rest if spared else rest.replace(b"<<(", rb"<\u003C(")])


def _term_too_long(faults: Faults, error: MemoryError) -> Exception:
    if "buffer" not in str(error):
        return error
    return TooLarge(
        "too-large",
        f"{faults.name} has a term longer than {LONGEST_TERM:,} bytes. "
        "Look for a missing quote, or shorten the term.",
    )
