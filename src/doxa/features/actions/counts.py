"""Count verdicts without reading them: a side index of running totals."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from doxa.features.actions.results import VERDICT
from doxa.store.log.commits import Record
from doxa.store.side_index import SideIndex
from doxa.store.workers.children import off_the_clock
from doxa.txn.draft import expiring

HORIZON = ("expired", VERDICT)
"""A record of the time of the latest verdict that was removed for its age."""

_BATCH = 500
_LASTING, _EXPIRING = "lasting", "expiring"
"""Together they are all verdicts. Each speaker has a list too, which is `by` and their id."""

_ADD = """INSERT INTO totals SELECT id, ?1, 1 + coalesce(
    (SELECT n FROM totals WHERE series = id ORDER BY time DESC, n DESC LIMIT 1), 0)
    FROM series WHERE list = ?2 AND feature = ?3"""
_BETWEEN = """SELECT feature, 1
    + (SELECT n FROM totals WHERE series = id AND time <= ?2 ORDER BY time DESC, n DESC LIMIT 1)
    - (SELECT n FROM totals WHERE series = id AND time >= ?1 ORDER BY time, n LIMIT 1)
    FROM series WHERE list = ?3"""


class Feature(NamedTuple):
    """One thing that is counted of the verdicts on one type of action."""

    type: str | None
    conforms: bool
    facet: str
    """`outcome`, `shape` or `field`."""
    name: str


class VerdictCounts(SideIndex):
    """A series numbers the verdicts of a list that have a feature. So a count between two times is
    the difference of two numbers. It follows the log by time, which rises with each write."""

    file = "verdicts-1.sqlite"
    tables: ClassVar = [
        "CREATE TABLE series (id INTEGER PRIMARY KEY, list, feature, UNIQUE (list, feature))",
        """CREATE TABLE totals (series INTEGER, time TEXT, n INTEGER,
            PRIMARY KEY (series, time, n)) WITHOUT ROWID""",
        "CREATE TABLE latest AS SELECT '' AS time, '' AS key",
    ]

    def between(self, since: str, until: str, speaker: str | None) -> Counter[Feature]:
        """Of one speaker's verdicts, or of everyone's."""
        with off_the_clock(self._notify):
            while self._count_some():
                pass
        lists = [_LASTING if speaker is None else f"by {speaker}"]
        lists += [] if speaker else [_EXPIRING]
        counts = Counter[str]()
        # Up to the horizon a series has gaps, and the few verdicts that are left are read.
        if horizon := self._log.record(*HORIZON):
            self._forget_until(horizon.body)
            spared = self._log.records(VERDICT, speaker, since, min(until, horizon.body))
            counts.update(row[2] for record in spared for row in _rows(record) if row[1] in lists)
        for name in lists:
            for feature, count in self._database.run(_BETWEEN, (since, until, name)):
                counts[feature] += count or 0
        return Counter({Feature(*json.loads(feature)): n for feature, n in counts.items() if n > 0})

    def _forget_until(self, time: str) -> None:
        self._database.run(
            "DELETE FROM totals WHERE series IN (SELECT id FROM series) AND time <= ?", (time,)
        )

    def _count_some(self) -> bool:
        """Whether there may be more."""
        database = self._database
        with database.transaction():
            [(time, key)] = database.run("SELECT time, key FROM latest")
            if batch := self._log.records_after(VERDICT, time, key, _BATCH):
                rows = [row for record in batch for row in _rows(record)]
                series = {row[1:] for row in rows}
                database.run_many("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?)", series)
                database.run_many(_ADD, rows)
                database.run("UPDATE latest SET time = ?, key = ?", (batch[-1].time, batch[-1].key))
                self._forget_expired()
        return len(batch) == _BATCH

    def _forget_expired(self) -> None:
        """The oldest go first, so what is left of a series is still numbered without a gap."""
        for oldest in self._log.records_after(expiring(VERDICT), "", "", 1):
            self._database.run(
                """DELETE FROM totals
                WHERE series IN (SELECT id FROM series WHERE list = ?) AND time < ?""",
                (_EXPIRING, oldest.time),
            )
            self._database.run(
                """DELETE FROM series
                WHERE list = ? AND NOT EXISTS (SELECT 1 FROM totals WHERE series = id)""",
                (_EXPIRING,),
            )


def _rows(record: Record) -> Iterator[tuple[str, str, str]]:
    """A verdict counts once for each shape and each field that it faults."""
    body, verdict = record.body, record.body["verdict"]
    facets = {("outcome", "committed" if verdict["committed"] else "uncommitted")}
    facets |= {("shape", v["shape"]) for v in verdict["violations"]}
    facets |= {("field", v["path"]) for v in verdict["violations"] if v["path"]}
    for name in [_EXPIRING] if body.get("expires") else [_LASTING, f"by {record.speaker}"]:
        for facet in facets:
            yield record.time, name, json.dumps(Feature(body["type"], verdict["conforms"], *facet))
