"""Triples in memory, laid out for joining whole sets at a time.

Each class has a table of its members, and each other predicate a table of its triples.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse, repeat
from operator import itemgetter
from typing import Any, TypeAlias

from doxa.rdf.terms import Term, Triple
from doxa.reasoner.rules import TYPE, Atom, is_variable

Name: TypeAlias = tuple[Term, Term] | Term | None
"""`(rdf:type, class)`, a predicate, or None for the table of all triples."""
Rows: TypeAlias = Collection[Any]
RowSet: TypeAlias = set[Any]


def name_of(atom: Atom) -> Name:
    _, p, o = atom
    if p == TYPE:
        return None if o[0] == "?" else (p, o)
    return None if p[0] == "?" else p


def columns_of(atom: Atom) -> tuple[Term, ...]:
    """The terms of an atom that its table's rows hold."""
    return atom[:1] if isinstance(name_of(atom), tuple) else atom


def open_columns(name: Name, columns: Iterable[int]) -> tuple[int, ...]:
    """Those of some columns in which a table's rows can differ."""
    return tuple(n for n in columns if n != 1 or name is None)


def to_triples(name: Name, rows: Rows) -> Collection[Triple]:
    return list(zip(rows, repeat(TYPE), repeat(name[1]))) if isinstance(name, tuple) else rows


def to_rows(triples: Iterable[Triple]) -> dict[Name, list[Any]]:
    tables: dict[Name, list[Any]] = defaultdict(list)
    for triple in triples:
        tables[triple[1]].append(triple)
    members = defaultdict(list)
    for s, _, o in tables.pop(TYPE, ()):
        members[o].append(s)
    return {**tables, **{(TYPE, name): rows for name, rows in members.items()}}


class Table:
    """A set of rows. An index is built when it is first asked for, and kept current after."""

    def __init__(self, rows: Iterable[Any] = ()) -> None:
        self.rows: RowSet = set(rows)
        self._indexes: dict[tuple[int, ...], dict[Any, list[Any]]] = {}

    def index(self, columns: tuple[int, ...]) -> dict[Any, list[Any]]:
        if columns not in self._indexes:
            self._indexes[columns] = defaultdict(list)
            self._extend(columns, self.rows)
        return self._indexes[columns]

    def lacking(self, rows: Rows) -> Rows:
        """Those of some rows that are not here."""
        if not self.rows:
            return rows
        if isinstance(rows, set):
            return rows - self.rows
        return list(filterfalse(self.rows.__contains__, rows))

    def add(self, new: Rows) -> Rows:
        """Add rows that are lacking. Returns them, each once."""
        size = len(self.rows)
        self.rows.update(new)
        if len(self.rows) < size + len(new):
            new = dict.fromkeys(new)
        for columns in self._indexes:
            self._extend(columns, new)
        return new

    def remove(self, old: RowSet) -> None:
        self.rows -= old
        for columns, index in self._indexes.items():
            for key in set(map(itemgetter(*columns), old)):
                index[key] = [row for row in index[key] if row not in old]

    def _extend(self, columns: tuple[int, ...], rows: Rows) -> None:
        index, key = self._indexes[columns], itemgetter(*columns)
        for row in rows:
            index[key(row)].append(row)


class Tables:
    def __init__(self) -> None:
        self._tables: dict[Name, Table] = {}

    def __getitem__(self, name: Name) -> Table:
        if name not in self._tables:
            # Only rules with an open predicate or class pay for the table of all triples.
            self._tables[name] = Table(self._all() if name is None else ())
        return self._tables[name]

    def add(self, name: Name, new: Rows) -> Rows:
        new = self[name].add(new)
        if None in self._tables:
            self[None].add(to_triples(name, new))
        return new

    def remove(self, name: Name, old: RowSet) -> None:
        self[name].remove(old)
        if None in self._tables:
            self[None].remove(set(to_triples(name, old)))

    def candidates(self, atom: Atom) -> Rows:
        """The rows that could match an atom."""
        name = name_of(atom)
        if isinstance(name, str) and not is_variable(atom[2]):
            return self[name].index((2,)).get(atom[2], ())
        return self[name].rows

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        if s and p and not o and p != TYPE:  # Most lookups, so spare them the rest.
            return iter(self[p].index((0,)).get(s, ()))
        atom = (s or "?", p or "?", o or "?")
        name, columns = name_of(atom), columns_of(atom)
        table = self[name]
        if "?" not in columns:
            return iter([atom] if (s if len(columns) == 1 else atom) in table.rows else [])
        known = open_columns(name, [n for n, term in enumerate(columns) if term != "?"])
        rows = table.index(known).get(itemgetter(*known)(columns), ()) if known else table.rows
        return iter(to_triples(name, list(rows)))

    def _all(self) -> Iterator[Triple]:
        for name, table in self._tables.items():
            yield from to_triples(name, table.rows)
