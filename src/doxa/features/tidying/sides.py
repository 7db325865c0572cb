"""Bring the side indexes up to date, in a child."""

from contextlib import suppress

from doxa.features.entities.history import Revisions
from doxa.features.entities.listing import Listings
from doxa.features.search.phrases import Phrases
from doxa.features.search.recall.index import RecallIndex
from doxa.store.folder import Folder
from doxa.store.side_index import Stamps
from doxa.store.views.replica import Replica

_REACHED = "reached"
"""A file among the side indexes, so that it goes when they do."""


def catch_up(replica: Replica) -> None:
    commit = replica.index.position.commit
    for kind in (Listings, Phrases, RecallIndex, Revisions, Stamps):
        replica.context.side(kind).catch_up(commit)
    (replica.context.folder.side / _REACHED).write_text(str(commit))


def reached(folder: Folder) -> int:
    """A commit that they have all taken in."""
    with suppress(OSError, ValueError):
        return int((folder.side / _REACHED).read_text())
    return 0
