"""The Oxigraph store that queries run on: asserted graphs, layers, and some notes of its own."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import pyoxigraph as ox

from doxa.rdf.formats.results import Result
from doxa.rdf.terms import (
    NO_GRAPH,
    Lookup,
    Quad,
    Term,
    Triple,
    canonical,
    canonical_forms,
    from_nquads,
    from_quad,
    is_typed,
    literal,
    text_of,
    to_node,
    to_nquads,
    to_quads,
)
from doxa.sparql import Query
from doxa.store.index.bulk_write import write_in_bulk
from doxa.store.index.lookup_cache import LookupCache
from doxa.store.index.tombstones import Tombstones
from doxa.store.log.commits import Change, in_memory_order

VERSION = 3
"""Raise this when the layout or the rules change, and older indexes are rebuilt at start-up."""

OUTDATED = "outdated"
"""Stands for the hash of an index of another version, so that it matches no commit."""

SCRATCH = ("<urn:doxa:scratch:", "<urn:doxa:snapshot:")
"""Graphs that a child fills in its own clone when a read needs them."""

WHOLE = "whole"
"""A watch hears of a scan of a graph as `(WHOLE, graph, None)` too, or of all with None for it."""

_MARKER = "<urn:doxa:index:position>"
_PIECE = "<urn:doxa:index:piece>"
_PIECE_LENGTH = 1_000_000
"""pyoxigraph takes no term over 16 MB, so a list of quads is stored in pieces."""
_WRITTEN = "<urn:doxa:index:written>"
_LARGE = 20_000
_CHARACTERS_PER_QUAD = 1000
_FEW_LITERALS = 100
_QUAD_BYTES, _UNFLUSHED_BYTES = 400, 8_000_000
"""Left alone, RocksDB keeps writes in memory until one of its eleven tables holds 128 MB."""


class Position(NamedTuple):
    """The commit that an index reflects."""

    commit: int = 0
    hash: str = ""
    size: int = 0
    """The number of triples in the layers."""


class Delta(NamedTuple):
    """Quads that the index lacks and gains, and quads that it holds and loses."""

    added: Collection[Quad]
    removed: Collection[Quad]
    position: Position

    @property
    def size(self) -> int:
        """In quads, of which a few long ones weigh as much as many short ones."""
        if (count := len(self.added) + len(self.removed)) > _LARGE:
            return count
        characters = sum(map(len, chain(*self.added, *self.removed)))
        return max(count, characters // _CHARACTERS_PER_QUAD)

    def then(self, later: "Delta") -> "Delta":
        net = Change(set(self.added), set(self.removed))
        net.then(Change(set(later.added), set(later.removed)))
        return Delta(net.added, net.removed, later.position)

    @property
    def is_large(self) -> bool:
        """A large delta is written in bulk, which is not atomic, so only ever to a clone."""
        return self.size > _LARGE


class Index:
    def __init__(self, path: Path | None) -> None:
        """Without a path it is in memory, and must not be cloned."""
        self.path = cast(Path, path)
        self._store = ox.Store(path)
        self.position = Position()
        self._tombstones = Tombstones()
        self._unflushed = 0
        self._lookups = LookupCache()
        self._described: dict[Term, bool] = {}
        self._asked: set[Lookup] | None = None
        self._markers = list(self.quads(None, _MARKER, None, _MARKER))
        self._finish_interrupted_delta()
        for graph in self.graphs():
            if graph.startswith(SCRATCH):
                self.drop(graph)

    def close(self) -> None:
        del self._store

    # Reading

    def quads(
        self, s: Term | None, p: Term | None, o: Term | None, graph: Term | None = None
    ) -> Iterator[Quad]:
        """Matching quads, with literals in canonical form."""
        if (s and s[0] == '"') or (p and p[0] != "<"):
            return iter(())
        o = o and canonical(o)
        if graph != _WRITTEN:
            self.note((s, p, o))
        if not (s or p or o):
            self.note((WHOLE, graph, None))
        return self._lookups.answer((s, p, o, graph), self._scan)

    def describes(self, node: Term) -> bool:
        """False if no quad has this subject. A load asks it of each node, several times."""
        if (known := self._described.get(node)) is None:
            known = node[0] != '"' and any(self._store.quads_for_pattern(to_node(node), None, None))  # type: ignore[arg-type]
            self._described[node] = known
        return known

    @contextmanager
    def watching(self) -> Iterator[set[Lookup]]:
        """Gathers the lookups made meanwhile, but for those that a watch inside it gathers."""
        outer, self._asked = self._asked, set()
        try:
            yield self._asked
        finally:
            self._asked = outer

    def note(self, lookup: Lookup) -> None:
        """Tell the watch of a lookup, as whatever answers one from memory must."""
        if self._asked is not None:
            self._asked.add(lookup)

    def _scan(
        self, s: Term | None, p: Term | None, o: Term | None, graph: Term | None
    ) -> Iterator[Quad]:
        found = self._store.quads_for_pattern(
            to_node(s) if s else None,  # type: ignore[arg-type]
            to_node(p) if p else None,  # type: ignore[arg-type]
            to_node(o) if o else None,
            None if graph is None else _graph_node(graph),
        )
        # Turning terms into text is most of a lookup's cost, so the known ones are not turned.
        return (
            (
                s or str(q.subject),
                p or str(q.predicate),
                o or str(q.object),
                _graph_term(q) if graph is None else graph,
            )
            for q in found
        )

    def everything(self) -> Iterator[Quad]:
        return map(from_quad, self._store)

    def graphs(self) -> list[Term]:
        """The named graphs, and some that have been emptied."""
        return list(map(str, self._store.named_graphs()))

    def has_graph(self, graph: Term) -> bool:
        return self._store.contains_named_graph(_graph_node(graph))

    def is_empty(self, graph: Term) -> bool:
        return next(self._scan(None, None, None, graph), None) is None

    def query(self, query: Query, default: Iterable[Term], named: Iterable[Term]) -> Result:
        return query.run(self._store, default, named)

    # Oxigraph rewrites literals. Where a value was written in any form but the canonical one,
    # a note for each of its forms says: <hash of the triple> <its graph> "the form".

    def forms(self, quad: Quad) -> list[Term]:
        """The ways in which the object of a stored quad was written."""
        if not is_typed(quad[2]):
            return [quad[2]]
        notes = self.quads(_note_subject(quad[:3]), quad[3], None, _WRITTEN)
        return sorted(text_of(form) for _, _, form, _ in notes) or [quad[2]]

    def was_rewritten(self, triple: Triple) -> bool:
        return is_typed(triple[2]) and any(self.quads(_note_subject(triple), None, None, _WRITTEN))

    def written(self, quad: Quad) -> list[Quad]:
        """The asserted quads that have the value of this one, however it is spelt."""
        return [
            (found[0], found[1], form, found[3])
            for found in self.quads(*quad)
            for form in self.forms(found)
        ]

    def to_stored(
        self, added: Collection[Quad], removed: Collection[Quad]
    ) -> tuple[list[Quad], list[Quad]]:
        """The quads to store and to take out, for a change to quads as written."""
        sides = in_memory_order(added), in_memory_order(removed)
        literals = {quad[2] for quads in sides for quad in quads if is_typed(quad[2])}
        if not literals:
            return sides
        many = len(literals) > _FEW_LITERALS
        rewritten = canonical_forms(literals) if many else {t: canonical(t) for t in literals}
        spellings: dict[Quad, tuple[set[Term], set[Term]]] = defaultdict(lambda: (set(), set()))
        for side, quads in enumerate(sides):
            for s, p, o, g in quads:
                if o in literals:
                    spellings[s, p, rewritten.get(o, o), g][side].add(o)
        store, take_out = ([q for q in quads if q[2] not in literals] for quads in sides)
        occupied = set(filter(self.has_graph, {quad[3] for quad in spellings}))
        for quad, (new, old) in spellings.items():
            may_stand = quad[3] in occupied and (not many or self.describes(quad[0]))
            before = {q[2] for q in self.written(quad)} if may_stand else set()
            was, now = _spell_out(quad, before), _spell_out(quad, (before - old) | new)
            store += now - was
            take_out += was - now
        return store, take_out

    # Writing

    def apply(self, delta: Delta) -> None:
        """Apply a delta to a clone, which is thrown away if its process dies halfway."""
        self.position = delta.position
        self.remove(delta.removed)
        self.add(delta.added)
        self._sweep(delta)

    def apply_atomically(self, delta: Delta) -> None:
        """Oxigraph has no transactions, but adds a batch of quads whole. So the batch carries a new
        marker and a list of what is still to be removed. The old marker goes once that is done."""
        marker = (_MARKER, _MARKER, literal(json.dumps([VERSION, delta.position])), _MARKER)
        pieces = _in_pieces(to_nquads(delta.removed))
        self._add_at_once([*delta.added, marker, *pieces])
        self.remove([*delta.removed, *(old for old in self._markers if old != marker), *pieces])
        self._markers, self.position = [marker], delta.position
        self._sweep(delta)

    def _sweep(self, delta: Delta) -> None:
        """A large delta needs none, since the clone that it is staged on is flushed."""
        if delta.is_large:
            return
        self._unflushed += sum(_QUAD_BYTES + len(q[2]) for q in (*delta.added, *delta.removed))
        is_piled_up = self._tombstones.pile_up(delta.removed, delta.position.size)
        if is_piled_up or self._unflushed > _UNFLUSHED_BYTES:
            self._store.flush()
            self._unflushed = 0

    def add(self, quads: Collection[Quad]) -> None:
        if len(quads) > _LARGE:
            self._described.clear()
            write_in_bulk(self._store, quads)
            self._lookups.clear()
        else:
            self._add_at_once(quads)

    def _add_at_once(self, quads: Collection[Quad]) -> None:
        self._described.clear()
        self._lookups.forget(quads)
        self._store.extend(to_quads(quads))

    def remove(self, quads: Collection[Quad]) -> None:
        self._lookups.forget(quads)
        for quad in to_quads(quads):
            self._store.remove(quad)

    def drop(self, graph: Term) -> None:
        self._lookups.clear()
        self._store.remove_graph(_graph_node(graph))

    def compact(self) -> None:
        """Merge the files that bulk writes leave, each of which a lookup has to search."""
        self._store.optimize()

    def clone(self, path: Path) -> None:
        """Make a copy that shares this index's files by hard links."""
        if not self._markers or _state(self._markers[0])[1] != self.position:
            self.apply_atomically(Delta((), (), self.position))
        self._store.backup(path)

    def _finish_interrupted_delta(self) -> None:
        if not self._markers:
            return
        *older, latest = sorted(self._markers, key=_state)
        version, position = _state(latest)
        self.position = position if version == VERSION else position._replace(hash=OUTDATED)
        pieces = sorted(self.quads(None, _PIECE, None, _MARKER))
        listed = "".join(text_of(piece[2]) for piece in pieces) if older else ""
        self.remove([*from_nquads(listed), *older, *pieces])
        self._markers = [latest]


def _state(marker: Quad) -> tuple[int, Position]:
    version, position, *_ = json.loads(text_of(marker[2]))
    return version, Position(*position)


def _in_pieces(text: str) -> list[Quad]:
    return [
        (f"<urn:doxa:index:{n:015}>", _PIECE, literal(text[n : n + _PIECE_LENGTH]), _MARKER)
        for n in range(0, len(text), _PIECE_LENGTH)
    ]


def _graph_node(graph: Term) -> ox.NamedNode | ox.DefaultGraph:
    return to_node(graph) if graph else ox.DefaultGraph()  # type: ignore[return-value]


def _graph_term(quad: ox.Quad) -> Term:
    name = str(quad.graph_name)
    return name if name[0] == "<" else NO_GRAPH


def _note_subject(triple: Triple) -> Term:
    digest = hashlib.blake2b(" ".join(triple).encode(), digest_size=16)
    return f"<urn:doxa:index:{digest.hexdigest()}>"


def _spell_out(quad: Quad, forms: set[Term]) -> set[Quad]:
    """What the index holds for a canonical quad that was written in these forms."""
    if forms <= {quad[2]}:
        return {quad} if forms else set()
    subject = _note_subject(quad[:3])
    return {quad, *((subject, quad[3], literal(form), _WRITTEN) for form in forms)}
