"""Splits an update into operations. pyoxigraph checks the text, but never carries it out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, cast

from doxa.rdf.terms import NO_GRAPH, Quad, Term
from doxa.settings import Settings
from doxa.sparql.guard import check_without_service, within_limits
from doxa.sparql.names import Names
from doxa.sparql.operations import Clear, Create, Modify, Operation, Transfer
from doxa.sparql.parser.cursor import Cursor
from doxa.sparql.query import Query, parse_query
from doxa.sparql.syntax import check_update, clean, error_at
from doxa.sparql.template import read_template
from doxa.sparql.tokens import Token, closing, tokenize

_VERBS = ("INSERT", "DELETE", "WITH", "CREATE", "CLEAR", "DROP", "ADD", "COPY", "MOVE")
_IN_A_LINE = re.compile(".")


def parse_update(
    text: str, settings: Settings, *, prefixes: Mapping[str, str], base: str | None = None
) -> list[Operation]:
    text = clean(text)
    names = Names(text, dict(prefixes), base)
    readers: list[_Reader] = []
    loads: list[Token] = []
    # pyoxigraph knows no prologue after a `;`, and should never see LOAD, so both are read here.
    hidden: list[list[Token]] = []
    for tokens in _split(within_limits(text, tokenize(text, prefixes), settings)):
        if declarations := names.read_prologue(tokens):
            hidden.append(tokens[:declarations])
        if not (body := tokens[declarations:]):
            continue
        reader = _Reader(body, replace(names, prefixes=dict(names.prefixes)), settings)
        if body[0].text == "LOAD":
            loads += [] if reader.load_is_silent() else body[:1]
            hidden.append(body)
        elif body[0].text in _VERBS:
            readers.append(reader)
        else:
            reason = f"an operation begins with {', '.join(_VERBS[:-1])} or {_VERBS[-1]}"
            if body[0].text in ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"):
                reason += "; send this as a query"
            raise error_at(text, body[0].start, reason)
    check_without_service(check_update, _hide(text, hidden), names.prefixes, names.base)
    if loads:
        reason = "LOAD would open a connection or a file; upload to /store, or use `doxa load`"
        raise error_at(text, loads[0].start, reason, "load-refused")
    return [reader.operation() for reader in readers]


def _split(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """Each operation, with its prologue and the `;` that ends it."""
    operation: list[Token] = []
    for token in tokens:
        operation.append(token)
        if token.text == ";" and token.depth == 0:
            yield operation
            operation = []
    yield operation


def _hide(text: str, stretches: list[list[Token]]) -> str:
    """`text` with spaces for these tokens, so that the rest keeps its lines and columns."""
    parts: list[str] = []
    position = 0
    for tokens in stretches:
        start, end = tokens[0].start, tokens[-1].end
        parts += text[position:start], _IN_A_LINE.sub(" ", text[start:end])
        position = end
    return "".join([*parts, text[position:]])


class _Reader(Cursor):
    """Reads one operation from left to right."""

    def __init__(self, tokens: list[Token], names: Names, settings: Settings) -> None:
        super().__init__(tokens, names)
        self._settings = settings

    def operation(self) -> Operation:
        operation: Operation
        if verb := self.accept("CREATE", "CLEAR", "DROP", "ADD", "COPY", "MOVE"):
            operation = self._management(verb, silent=bool(self.accept("SILENT")))
        else:
            operation = self._modify()
        self._finish()
        return operation

    def load_is_silent(self) -> bool:
        self.expect("LOAD")
        silent = self.accept("SILENT")
        self.iri()
        if self.accept("INTO"):
            self.expect("GRAPH")
            self.iri()
        self._finish()
        return bool(silent)

    def _management(self, verb: str, silent: bool) -> Operation:
        if verb == "CREATE":
            return Create(self._graph(), silent)
        if verb in ("CLEAR", "DROP"):
            target = self.accept("DEFAULT", "NAMED", "ALL") or self._graph()
            return Clear(target, silent, drop=verb == "DROP")
        source = self._graph()
        self.expect("TO")
        return Transfer(cast(Literal["ADD", "COPY", "MOVE"], verb), source, self._graph(), silent)

    def _modify(self) -> Modify:
        with_graph = self.iri() if self.accept("WITH") else None
        delete: tuple[Quad, ...] = ()
        insert: tuple[Quad, ...] = ()
        if self.accept("DELETE"):
            if self.accept("DATA"):
                return Modify(delete=self._template(self._block()))
            if self.accept("WHERE"):
                block = self._block()
                return Modify(delete=self._template(block), where=self._select("", block))
            delete = self._template(self._block(), with_graph)
        if self.accept("INSERT"):
            if self.accept("DATA"):
                return Modify(insert=self._template(self._block()))
            insert = self._template(self._block(), with_graph)
        dataset = ""
        while self.accept("USING"):
            dataset += f"FROM {self.accept('NAMED')} {self.iri()} "
        self.expect("WHERE")
        return Modify(delete, insert, self._select(dataset, self._block()), with_graph)

    def _template(self, block: list[Token], graph: Term | None = None) -> tuple[Quad, ...]:
        return read_template(block[1:-1], self.names, graph or NO_GRAPH)

    def _select(self, dataset: str, block: list[Token]) -> Query:
        names = self.names
        text = f"SELECT * {dataset}WHERE {names.text[block[0].start : block[-1].end]}"
        return parse_query(text, self._settings, prefixes=names.prefixes, base=names.base)

    def _block(self) -> list[Token]:
        start = self.index
        self.expect("{")
        self.index = closing(self.tokens, start) + 1
        return self.tokens[start : self.index]

    def _graph(self) -> Term:
        if self.accept("DEFAULT"):
            return NO_GRAPH
        self.accept("GRAPH")
        return self.iri()

    def _finish(self) -> None:
        if self.index < len(self.tokens):
            self.expect(";")
