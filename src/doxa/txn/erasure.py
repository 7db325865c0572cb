"""An erasure as a feature sees it, so that it can take the erased data out of its own records."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from doxa.errors import DoxaError
from doxa.rdf.terms import Term
from doxa.store.log.commits import Record
from doxa.store.log.log import ERASURE, Log


@dataclass
class Erasure:
    people: frozenset[str]
    """The ids of the Persons that go. So does what they said, whatever it is about."""
    covers: Callable[[Term], bool]
    """Whether a node or a graph goes."""
    renamed: Callable[[Term], Term]
    """A graph's name afterwards. Those of the Persons that go become nobody's."""
    shows_in: Callable[[Any], bool]
    """Whether some JSON names a node that goes, or quotes one of its values."""
    records: dict[tuple[str, str], Record] = field(default_factory=dict)
    """Those that change, by kind and key."""
    warnings: list[str] = field(default_factory=list)
    obstacles: list[DoxaError] = field(default_factory=list)
    """What must be dealt with first. A dry run gives these as warnings."""

    def concerns(self, record: Record, *content: Any) -> bool:
        """`content` is the parts of its body that came from a caller, or from the data."""
        return record.speaker in self.people or self.shows_in(list(content))

    def replace(self, record: Record, body: Any) -> None:
        """It keeps its speaker and its time."""
        if body != record.body:
            self.records[record.kind, record.key] = record._replace(body=body)

    def remove(self, record: Record) -> None:
        self.replace(record, None)

    def changes(self, kind: str, key: str) -> bool:
        return (kind, key) in self.records


def erasure_altering(log: Log, commit: int) -> Record | None:
    """The latest erasure that took something from the store as it stood at a commit."""
    erasures = log.records(ERASURE)
    return next(
        (r for r in erasures if (r.body["first_commit"] or int(r.key)) <= commit < int(r.key)), None
    )
