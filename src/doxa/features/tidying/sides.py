"""Bring the side indexes up to date, in a child."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from doxa.features.entities.history import Revisions
from doxa.features.entities.listing import Listings
from doxa.features.search.phrases import Phrases
from doxa.features.search.recall.index import RecallIndex
from doxa.store.folder import Folder
from doxa.store.side_index import SideIndex, Stamps
from doxa.store.views.replica import Replica

KINDS: tuple[type[SideIndex], ...] = Stamps, Listings, Revisions, Phrases, RecallIndex
"""Verdicts may need the first, and the last takes longest."""


def catch_up(kinds: Iterable[type[SideIndex]], replica: Replica) -> None:
    commit = replica.index.position.commit
    for kind in kinds:
        replica.context.side(kind).catch_up(commit)
        _mark(replica.context.folder, kind).write_text(str(commit))


def reached(kinds: Iterable[type[SideIndex]], folder: Folder) -> int:
    """A commit that they have all taken in."""
    with suppress(OSError, ValueError):
        return min(int(_mark(folder, kind).read_text()) for kind in kinds)
    return 0


def _mark(folder: Folder, kind: type[SideIndex]) -> Path:
    """Among the side indexes, so that it goes when they do."""
    return (folder.side / kind.file).with_suffix(".reached")
