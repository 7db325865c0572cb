"""The commits that changed a speaker's beliefs, whoever made them."""

import re
import zlib
from typing import ClassVar

from doxa.access.graphs import beliefs_graph
from doxa.api.console.reads.results import Step
from doxa.features.actions.audit import described
from doxa.features.actions.results import VERDICT
from doxa.features.beliefs.history import as_json
from doxa.rdf.terms import Quad
from doxa.rdf.vocabulary import ACTION
from doxa.store.log.commits import Chunk
from doxa.store.side_index import SideIndex
from doxa.store.views.reading import Reading
from doxa.store.views.results import Statement

_BELIEVED = re.compile(rb" <urn:doxa:beliefs:([^:<>\s]+)> \.\n")
"""How a belief's line of N-Quads ends."""


class BeliefSteps(SideIndex):
    file = "belief-steps-1.sqlite"
    tables: ClassVar = [
        """CREATE TABLE steps (believer TEXT, number INTEGER,
            PRIMARY KEY (believer, number)) WITHOUT ROWID"""
    ]

    def take(self, number: int, chunk: Chunk) -> None:
        believers = set(_BELIEVED.findall(zlib.decompress(chunk.data)))
        rows = [(believer.decode(), number) for believer in believers]
        self._database.run_many("INSERT OR IGNORE INTO steps VALUES (?, ?)", rows)

    def latest(self, believer: str, commit: int, limit: int) -> list[int]:
        self.catch_up(commit)
        found = "SELECT number FROM steps WHERE believer = ? AND number <= ? ORDER BY number DESC"
        return [row[0] for row in self._database.run(f"{found} LIMIT ?", (believer, commit, limit))]


def steps_of(reading: Reading, believer: str, limit: int | None = None) -> list[int]:
    """The latest of them, as many as a page has room for, the earliest first."""
    index = reading.replica.context.side(BeliefSteps)
    return sorted(index.latest(believer, reading.commit, limit or reading.settings.console_rows))


def step_at(reading: Reading, believer: str, number: int) -> Step:
    """What the reading's last step changed. Its verdict stands for what it says of actions."""
    state, log = beliefs_graph(believer), reading.log
    (commit,), change = log.commits(number - 1, number), log.change(number - 1, number)
    verdicts = map(described, log.records(VERDICT, believer, commit.time, commit.time))
    accepted = (v for v in verdicts if v["committed"] and v["pins"]["commit"] == number - 1)
    verdict = next(accepted, None)

    def facts(quads: set[Quad]) -> list[Statement]:
        own = (q[:3] for q in quads if q[3] == state and q[0] not in ACTION and q[2] not in ACTION)
        return as_json(sorted(own)[: reading.settings.console_rows])

    return {
        "commit": number,
        "time": commit.time,
        "by": commit.speaker or None,
        "is_reset": reading.replica.index.is_empty(state),
        "verdict": {"id": verdict["id"], "type": verdict["type"]} if verdict else None,
        "added": facts(change.added),
        "removed": facts(change.removed),
        "reaffirmed": facts(change.reaffirmed),
    }
