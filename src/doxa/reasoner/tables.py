"""Triples in memory, laid out for joining whole sets at a time.

Each class has a table of its members, and each other predicate a table of pairs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, TypeAlias

from doxa.rdf.terms import Term, Triple
from doxa.reasoner.rules import TYPE, Atom

Name: TypeAlias = tuple[Term, Term] | Term | None
"""`(rdf:type, class)`, a predicate, or None for the table of all triples."""
Rows: TypeAlias = set[Any]


def name_of(atom: Atom) -> Name:
    _, p, o = atom
    if p == TYPE:
        return None if o[0] == "?" else (p, o)
    return None if p[0] == "?" else p


def columns_of(atom: Atom) -> tuple[Term, ...]:
    """The terms of an atom that its table's rows hold."""
    name = name_of(atom)
    return atom if name is None else atom[:1] if isinstance(name, tuple) else atom[::2]


def to_triples(name: Name, rows: Iterable[Any]) -> list[Triple]:
    if isinstance(name, tuple):
        return [(s, TYPE, name[1]) for s in rows]
    return list(rows) if name is None else [(s, name, o) for s, o in rows]


def to_rows(triples: Iterable[Triple]) -> dict[Name, Rows]:
    pairs: dict[Name, Rows] = defaultdict(set)
    members: dict[Term, Rows] = defaultdict(set)
    for s, p, o in triples:
        if p == TYPE:
            members[o].add(s)
        else:
            pairs[p].add((s, o))
    return {**pairs, **{(TYPE, name): rows for name, rows in members.items()}}


class Table:
    """A set of rows. An index is built when it is first asked for, and kept current after."""

    def __init__(self, rows: Iterable[Any] = ()) -> None:
        self.rows: Rows = set(rows)
        self._indexes: dict[tuple[int, ...], dict[Any, list[Any]]] = {}

    def index(self, columns: tuple[int, ...]) -> dict[Any, list[Any]]:
        if columns not in self._indexes:
            self._indexes[columns] = defaultdict(list)
            self._extend(columns, self.rows)
        return self._indexes[columns]

    def add(self, new: Rows) -> None:
        self.rows |= new
        for columns in self._indexes:
            self._extend(columns, new)

    def remove(self, old: Rows) -> None:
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

    def has_rows(self, name: Name) -> bool:
        return name is None or (name in self._tables and bool(self._tables[name].rows))

    def add(self, name: Name, new: Rows) -> None:
        self[name].add(new)
        if None in self._tables:
            self[None].add(set(to_triples(name, new)))

    def remove(self, name: Name, old: Rows) -> None:
        self[name].remove(old)
        if None in self._tables:
            self[None].remove(set(to_triples(name, old)))

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        atom = (s or "?", p or "?", o or "?")
        name, columns = name_of(atom), columns_of(atom)
        table = self[name]
        known = tuple(n for n, term in enumerate(columns) if term != "?")
        if not known:
            return iter(to_triples(name, table.rows))
        key = itemgetter(*known)(columns)
        if len(known) == len(columns):
            return iter([atom] if key in table.rows else [])
        return iter(to_triples(name, table.index(known).get(key, ())))

    def _all(self) -> Iterator[Triple]:
        for name, table in self._tables.items():
            yield from to_triples(name, table.rows)
