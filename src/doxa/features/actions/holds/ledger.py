"""The calls that are held, as the log keeps them: each footprint under the id of its verdict."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from doxa.features.actions.holds.footprints import Footprint
from doxa.rdf.terms import Lookup, Term
from doxa.store.log.commits import Record
from doxa.store.log.log import Log
from doxa.txn.draft import Draft

HOLD, CHANGES = "hold", "hold-changes"
"""Kinds of record. The one of the second kind counts changes to holds, and lists the latest."""

_LISTED = 100


def keep_hold(draft: Draft, id: str, footprint: Footprint) -> None:
    draft.keep(Record(HOLD, id, footprint.as_json()))


def release(draft: Draft, id: str) -> None:
    draft.keep(Record(HOLD, id, None))


def changed_in(draft: Draft) -> dict[str, Footprint | None]:
    """The holds that a draft makes, alters or releases."""
    kept = (record for record in draft.records if record.kind == HOLD)
    return {record.key: record.body and Footprint.from_json(record.body) for record in kept}


def announce(draft: Draft) -> None:
    """Tell each child's ledger which holds this draft changes."""
    if changed := list(dict.fromkeys(r.key for r in draft.records if r.kind == HOLD)):
        count, latest = changes(draft.log)
        body = {"count": count + len(changed), "latest": [*latest, *changed][-_LISTED:]}
        draft.keep(Record(CHANGES, "", body))


def changes(log: Log) -> tuple[int, list[str]]:
    record = log.record(CHANGES, "")
    return (record.body["count"], record.body["latest"]) if record else (0, [])


class Ledger:
    """The holds by what they read and write, so that those of no concern to an action cost it
    nothing."""

    def __init__(self, log: Log) -> None:
        self.footprints: dict[str, Footprint] = {}
        self._log, self._count = log, 0
        self._readers = defaultdict[Lookup, set[str]](set)
        self._writers = defaultdict[Lookup, set[str]](set)

    @staticmethod
    def of(log: Log) -> "Ledger":
        """Up to date with the log."""
        ledger = _ledger_of(log)
        ledger._catch_up()
        return ledger

    def reading(self, lookups: Iterable[Lookup]) -> set[str]:
        return _under(self._readers, lookups)

    def writing(self, lookups: Iterable[Lookup]) -> set[str]:
        return _under(self._writers, lookups)

    def counting(self, s: Term, p: Term) -> set[str]:
        """The holds whose effects work out this value."""
        writers = self.writing([(s, p, None)])
        return {id for id in writers if (s, p) not in self.footprints[id].awaited}

    def related_to(self, footprints: Iterable[Footprint]) -> set[str]:
        """The holds that bear on these or that these bear on, directly or through one another."""
        found, pending = set[str](), list(footprints)
        while pending:
            footprint = pending.pop()
            new = (self.writing(footprint.reads) | self.reading(footprint.altered)) - found
            found |= new
            pending += (self.footprints[id] for id in new)
        return found

    def _catch_up(self) -> None:
        count, latest = changes(self._log)
        if not (missed := count - self._count):
            return
        if 0 < missed <= len(latest):
            records = {id: self._log.record(HOLD, id) for id in latest[-missed:]}
        else:
            records = dict.fromkeys(self.footprints) | {r.key: r for r in self._log.records(HOLD)}
        for id, record in records.items():
            self._forget(id)
            if record:
                self._enter(id, Footprint.from_json(record.body))
        self._count = count

    def _enter(self, id: str, footprint: Footprint) -> None:
        self.footprints[id] = footprint
        for index, lookups in (self._readers, footprint.reads), (self._writers, footprint.altered):
            for lookup in lookups:
                index[lookup].add(id)

    def _forget(self, id: str) -> None:
        footprint = self.footprints.pop(id, Footprint())
        for index, lookups in (self._readers, footprint.reads), (self._writers, footprint.altered):
            for lookup in lookups:
                index[lookup].discard(id)
                if not index[lookup]:
                    del index[lookup]


_ledger_of = lru_cache(maxsize=1)(Ledger)


def _under(index: Mapping[Lookup, set[str]], lookups: Iterable[Lookup]) -> set[str]:
    return {id for lookup in lookups for id in index.get(lookup, ())}
