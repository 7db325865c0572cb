"""Entities by latest update, all of them or those with given values, from a side index."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple
from urllib.parse import unquote

from doxa.access.graphs import Catalog, is_speaker_graph
from doxa.features.entities import lookup, results
from doxa.features.entities.properties import EXTRA, POSTED
from doxa.features.entities.refusals import invalid
from doxa.features.entities.values import from_term, instant_of
from doxa.packs.entity_schema import ENUM, entity_schema
from doxa.rdf.terms import Quad, Term, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, RDF, local_name
from doxa.store.log.commits import Chunk
from doxa.store.side_index import SideIndex
from doxa.store.views.reading import Reading

_STILL = 2**62
"""The `until` of a row that no commit has ended."""
_ANY = 0
"""The key that every entity has, by its `doxa:updated`."""
_SAMPLE = 500


class Selection(NamedTuple):
    type: str | None = None
    where: Mapping[str, Any] = {}
    limit: int = 100
    offset: int = 0


class Listings(SideIndex):
    """A row for each value of each entity, with who sees it and the commits during which it held.

    Every row repeats its entity's time of update, so that the latest entities with a value are the
    head of one range of an index, however many there are and however many are hidden.
    """

    file = "listings-1.sqlite"
    tables: ClassVar = [
        """CREATE TABLE facts (
            entity TEXT, until INTEGER, quad INTEGER, key INTEGER, circle TEXT, updated INTEGER,
            since INTEGER, PRIMARY KEY (entity, until, quad, key)) WITHOUT ROWID""",
        "CREATE INDEX for_staff ON facts (key, until, updated, entity, since)",
        "CREATE INDEX by_circle ON facts (key, circle, until, updated, entity, since)",
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        if chunk.part == "reaffirmed" or b"<urn:doxa:graph:" not in zlib.decompress(chunk.data):
            return
        quads = sorted(q for q in chunk.quads() if q[0] in ENTITY and is_speaker_graph(q[3]))
        if chunk.part == "removed":
            self._database.run_many(
                f"UPDATE facts SET until = ? WHERE entity = ? AND until = {_STILL} AND quad = ?",
                ((number, ENTITY(quad[0]), _hash(quad)) for quad in quads),
            )
            return
        stamps = {ENTITY(s): _microseconds(o) for s, p, o, _ in quads if p == DOXA.updated}
        self._restamp(number, stamps)
        catalog = Catalog()
        self._database.run_many(
            f"""INSERT OR IGNORE INTO facts VALUES (?1, {_STILL}, ?2, ?3, ?4, coalesce(?5,
                (SELECT updated FROM facts WHERE entity = ?1 AND until = {_STILL}), 0), ?6)""",
            (
                (ENTITY(q[0]), _hash(q), key, audience.circle, stamps.get(ENTITY(q[0])), number)
                for q in quads
                if (audience := catalog.audience_of(q[3]))
                for key in _keys_of(q)
            ),
        )

    def _restamp(self, number: int, stamps: Mapping[str, int]) -> None:
        """End the rows of entities that were updated, and start them again under the new time."""
        rows = [(entity, updated, number) for entity, updated in stamps.items()]
        held = f"entity = ?1 AND until = {_STILL} AND updated != ?2"
        self._database.run_many(
            f"""INSERT INTO facts SELECT entity, ?3, quad, key, circle, updated, since
                FROM facts WHERE {held} AND since < ?3""",
            rows,
        )
        self._database.run_many(f"UPDATE facts SET updated = ?2, since = ?3 WHERE {held}", rows)

    def latest(
        self, keys: Sequence[int], circles: Sequence[str] | None, commit: int, count: int
    ) -> list[tuple[int, str]]:
        """The entities that have every key in one of the circles; or in any, for None.

        Each comes after its time of update.
        """
        self.catch_up(commit)
        first, *others = (
            sorted(keys, key=lambda key: self._frequency(key, circles)) if keys[1:] else keys
        )
        seen = "" if circles is None else "AND circle IN (SELECT value FROM json_each(?5))"
        has_others = f"""(SELECT count(DISTINCT key) FROM facts AS other
            WHERE other.entity = facts.entity AND until > ?2 AND since <= ?2 {seen}
            AND +key IN (SELECT value FROM json_each(?4))) = {len(others)}"""
        ranges = [
            f"""SELECT * FROM (SELECT DISTINCT updated, entity FROM facts {scope} AND key = ?1
                AND {span} AND since <= ?2 AND {has_others if others else "true"}
                ORDER BY updated DESC, entity DESC LIMIT ?3)"""
            for scope in _scopes(circles, 6)
            for span in (f"until = {_STILL}", f"until > ?2 AND until < {_STILL}")
        ]
        statement = f"""SELECT updated, entity, ?4, ?5 FROM ({" UNION ".join(ranges)})
            ORDER BY updated DESC, entity DESC LIMIT ?3"""
        values = first, commit, count, json.dumps(others), json.dumps(circles), *(circles or ())
        return [(row[0], row[1]) for row in self._database.run(statement, values)]

    def _frequency(self, key: int, circles: Sequence[str] | None) -> int:
        """How many entities have a key now, as far as that is quick to tell."""
        ranges = (
            f"SELECT 1 FROM facts {s} AND key = ?1 AND until = {_STILL}"
            for s in _scopes(circles, 2)
        )
        statement = f"SELECT count(*) FROM ({' UNION ALL '.join(ranges)} LIMIT {_SAMPLE})"
        return int(self._database.run(statement, (key, *(circles or ())))[0][0])


def page(reading: Reading, selection: Selection) -> list[results.Entity]:
    keys = set(_wanted(reading, selection.where))
    speaker = reading.speaker
    circles = None if speaker.is_staff else [a.circle for a in speaker.audience.shared.lineage]
    index, end = reading.replica.context.side(Listings), selection.offset + selection.limit
    found = {
        row
        for of_type in _type_keys(reading, selection.type)
        for row in index.latest([*keys, *of_type] or [_ANY], circles, reading.commit, end)
    }
    rows = sorted(found, reverse=True)[selection.offset : end]
    entities = (lookup.visible(reading, ENTITY[name]) for _, name in rows)
    return [lookup.as_json(reading, entity) for entity in entities if entity]


def _type_keys(reading: Reading, name: str | None) -> list[list[int]]:
    """What is asked beside the values: nothing, or in turn a type and each of its subtypes."""
    if name is None:
        return [[]]
    wanted, types = lookup.type_named(reading, name), entity_schema(reading.ontology).types
    return [[_hash([kind.term])] for kind in types.values() if wanted.term in kind.lineage]


def _wanted(reading: Reading, where: Mapping[str, Any]) -> Iterator[int]:
    types = entity_schema(reading.ontology).types.values()
    for name, value in where.items():
        if value is None or value == []:
            raise invalid([f"{name} needs a value to match. Give one, or leave it out."])
        if name.removesuffix(ENUM) == "visibility" and isinstance(value, str):
            value = value.strip().lower()
        is_reference = any(name in kind.keys and kind.keys[name].classes for kind in types)
        for item in value if isinstance(value, list) else [value]:
            entity = lookup.find(reading, item) if is_reference and isinstance(item, str) else None
            yield _key(name, entity.id if entity else item)


def _scopes(circles: Sequence[str] | None, first_parameter: int) -> list[str]:
    if circles is None:
        return ["INDEXED BY for_staff WHERE true"]
    return [
        f"INDEXED BY by_circle WHERE circle = ?{first_parameter + n}" for n in range(len(circles))
    ]


def _keys_of(quad: Quad) -> list[int]:
    _, p, o, _ = quad
    if p == RDF.type:
        return [_hash([o])]
    if p in DOXA or p in POSTED:
        return [_ANY] if p == DOXA.updated else []
    name, value = unquote(EXTRA(p)) if p in EXTRA else local_name(p), from_term(o)
    return [_key(name, item) for item in (value if isinstance(value, list) else [value])]


def _key(name: str, value: Any) -> int:
    return _hash([name.removesuffix(ENUM), repr(_comparable(value))])


def _comparable(value: Any) -> Any:
    """The same for equal numbers, for equal times, and for objects whatever their keys' order."""
    if isinstance(value, dict):
        return {key: _comparable(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_comparable, value))
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        sign, digits, exponent = Decimal(value).as_tuple()
        significant = "".join(map(str, digits)).rstrip("0")
        return (sign, significant, int(exponent) + len(digits)) if significant else 0
    return (instant_of(value) or value) if isinstance(value, str) else value


def _hash(parts: Sequence[str]) -> int:
    digest = hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _microseconds(time: Term) -> int:
    moment = instant_of(text_of(time))
    return round(moment.timestamp() * 1e6) if moment else 0
