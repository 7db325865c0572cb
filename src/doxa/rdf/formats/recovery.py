"""Read what is sound in faulty Turtle or TriG.

pyoxigraph goes on after an error, but it has given out part of the statement by then, forgets which
graph it was in, and lets an unclosed quote swallow the next lines. So each statement is parsed
alone, and is taken whole or not at all.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, cast

import pyoxigraph as ox

from doxa.rdf.formats.blocks import BlockFile
from doxa.rdf.formats.screening import Faults, Screen, cause_of
from doxa.rdf.formats.statements import DIRECTIVE, Statement, statements
from doxa.rdf.terms import Quad, new_blank

_BLOCK = 4096
_ANONYMOUS = re.compile(rb"\[\s*\]")


class Recovery:
    def __init__(self, text: bytes, syntax: ox.RdfFormat, base: str | None, faults: Faults) -> None:
        self._text = text
        self._syntax = syntax
        self._base = base
        self._faults = faults
        self._screen = Screen(faults)
        self._prefixes: dict[bytes, bytes] = {}
        """The directive that declares each."""
        self._counted, self._line = 0, 1
        self._opening: bytes | None = b""
        """The name and brace of the open graph. None where these could not be read."""
        self._held: list[Quad] = []
        """A graph decides who may read, so quads wait until the next brace confirms theirs."""
        self._held_from = 1
        self._is_sound = True
        """Whether there has been no fault since the last brace."""
        self._depth = 0
        """How many braces are open. In Turtle they hold a formula of N3, which asserts nothing."""

    def quads(self) -> Iterator[Quad]:
        for statement in statements(self._text):
            if directive := DIRECTIVE.match(self._text, statement.start, statement.end):
                self._declare(directive)
            if not (directive and directive["iri"]):
                yield from self._read(statement)
        if self._opening is None and self._syntax.supports_datasets:
            self._drop(len(self._text) - 1)
        elif self._opening:
            self._report_open_graph(len(self._text) - 1)
        yield from self._held

    def _declare(self, directive: re.Match[bytes]) -> None:
        name, line = directive["name"], self._line_at(directive.start())
        text = directive[0].removesuffix(directive["dot"] or b"").removeprefix(b"@")
        parser = ox.parse(text, self._syntax, base_iri=self._base, lenient=True)
        try:
            list(parser)
        except SyntaxError as error:
            # What an earlier one declared must not stand in for it.
            self._prefixes.pop(name, None)
            self._base = None if name is None else self._base
            if directive["iri"]:  # Otherwise it is reported with the rest of its statement.
                self._faults.report(cause_of(error), line)
            return
        self._base = parser.base_iri
        for prefix, iri in parser.prefixes.items():
            self._prefixes[name] = f"PREFIX {prefix}: <{iri}> ".encode()
        if directive[0].startswith(b"@") != bool(directive["dot"]):
            cause = "@prefix and @base end in a full stop, and PREFIX and BASE do not"
            self._faults.report(cause, line, outcome="Kept.")

    def _read(self, statement: Statement) -> Iterator[Quad]:
        line = self._line_at(statement.start)
        start, parsed, cause = self._sound_part(statement)
        if cause:
            if self._is_sound and self._opening == b"":  # The fault may have cost a graph its `{`.
                yield from self._release(line)
            self._is_sound = False
            last = self._line_at(
                statement.start + len(self._text[statement.start : start].rstrip())
            )
            outcome = "Skipped." if last == line else f"Skipped, to the end of line {last}."
            self._faults.report(cause, line, outcome=outcome)
        self._held += self._screen.quads(parsed or (), lambda: self._line_at(start))
        if statement.mark == b"{":
            name = None if parsed is None else self._text[start : statement.end + 1]
            yield from self._cross(statement, name and _ANONYMOUS.sub(new_blank().encode(), name))
        elif self._closes(statement):
            yield from self._cross(statement, b"")

    def _closes(self, statement: Statement) -> bool:
        """In Turtle, a `}` without a `{` is a fault like any other."""
        return statement.mark == b"}" and (self._syntax.supports_datasets or self._depth > 0)

    def _sound_part(self, statement: Statement) -> tuple[int, list[ox.Quad] | None, str | None]:
        """Where the part that parses starts, its quads, and what is wrong before it."""
        before, after, cause = self._opening or b"", statement.mark, None
        if statement.mark == b"{":
            before, after = b"", b"{}"
        elif self._closes(statement):
            after = b"}" if before else b"." if statement.start < statement.end else b""
        elif before and statement.mark:
            after = b".}"
        if (unclosed := statement.unclosed) is not None:
            cause = f"{'an IRI' if self._text[unclosed] == ord('<') else 'a quote'} is not closed"
        for start in (statement.start, *statement.restarts):
            if unclosed is None or unclosed < start:
                try:
                    return start, self._parse(before, start, statement.end, after), cause
                except SyntaxError as error:
                    cause = cause or cause_of(error)
        return statement.end + len(statement.mark), None, cause

    def _parse(self, before: bytes, start: int, end: int, after: bytes) -> list[ox.Quad]:
        """In blocks, so that an attempt costs only as much as lies before its first error."""
        blocks = (self._text[n : min(n + _BLOCK, end)] for n in range(start, end, _BLOCK))
        file = BlockFile(chain([b"".join(self._prefixes.values()) + before], blocks, [after]))
        return list(
            ox.parse(cast(IO[bytes], file), self._syntax, base_iri=self._base, lenient=True)
        )

    def _cross(self, statement: Statement, opening: bytes | None) -> Iterator[Quad]:
        """Pass a brace."""
        if self._opening is None or (statement.mark == b"}" and not self._opening):
            self._drop(statement.end)
        elif self._opening and statement.mark == b"{":
            self._report_open_graph(statement.start - 1)
        yield from self._release(self._line_at(statement.end))
        self._opening, self._is_sound = opening, True
        self._depth += 1 if statement.mark == b"{" else -1

    def _release(self, line: int) -> list[Quad]:
        held, self._held, self._held_from = self._held, [], line
        return held

    def _drop(self, end: int) -> None:
        cause = "a '}' has no '{'" if self._opening == b"" else "a '{' opens no graph"
        lines = f"lines {self._held_from} to {self._line_at(end)}"
        outcome = (
            f"The graph of {lines} is unknown, so they are skipped." if self._held else "Skipped."
        )
        self._faults.report(
            cause, self._line_at(end) if self._opening == b"" else self._held_from, outcome=outcome
        )
        self._held = []

    def _report_open_graph(self, end: int) -> None:
        outcome = f"The graph is taken to end at line {self._line_at(end)}."
        self._faults.report("a '{' has no '}'", self._held_from, outcome=outcome)

    def _line_at(self, position: int) -> int:
        low, high = sorted((self._counted, position))
        lines = self._text.count(b"\n", low, high)
        self._line += lines if position > self._counted else -lines
        self._counted = position
        return self._line
