"""One sweep for records that have outlived `DOXA_KEEP_VERDICTS`, as a feature sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import filterfalse, islice, takewhile

from doxa.store.log.commits import Record
from doxa.txn.draft import Draft, expiring

_BATCH = 500
"""So that a sweep holds the writer only briefly."""


@dataclass
class Expiry:
    draft: Draft
    cutoff: str
    """Records from before this time go."""
    needed: set[str] = field(default_factory=set)
    """The ids of verdicts that stay all the same, with their keys. Features add to it."""
    is_complete: bool = True

    def remove(self, kind: str, is_needed: Callable[[Record], bool]) -> list[Record]:
        """Remove the earliest that are due, and return them."""
        old = takewhile(lambda r: r.time < self.cutoff, self.draft.log.each_record(kind))
        due = list(islice(filterfalse(is_needed, old), _BATCH))
        self.is_complete &= len(due) < _BATCH
        for record in due:
            self.draft.keep(Record(kind, record.key, None))
            if not record.speaker:
                self.draft.keep(Record(expiring(kind), record.key, None))
        return due
