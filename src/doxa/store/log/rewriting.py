"""Work out the log as it would stand had some quads never been written.

Commits keep their numbers, times and speakers. From the first that changes they get new hashes:
an old one would let anyone test a guess at what was erased.
"""

import zlib
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from doxa.rdf.terms import Quad, to_nquads
from doxa.store.log.commits import Chunk, Commit, Entry, Record, Rewrite, seal
from doxa.store.log.log import Log

_PAGE = 1000

Revise = Callable[[str, list[Quad]], list[Quad]]
"""Takes the part and the quads of each chunk in turn, and returns the quads that it is to hold."""


def rewritten(log: Log, last: int, revise: Revise) -> Rewrite:
    """Verify the log first, or the new hashes would vouch for damage."""
    rewrite, previous = Rewrite([], []), log.store_id
    for start in range(0, last, _PAGE):
        end = min(start + _PAGE, last)
        grouped = groupby(log.chunks(start, end), key=lambda row: row[0])
        for commit, (_, rows) in zip(log.commits(start, end), grouped, strict=True):
            chunks, counts = [], Counter[str]()
            for number, position, chunk in rows:
                old = list(chunk.quads())
                if (new := revise(chunk.part, old)) != old:
                    chunk = _chunk(chunk.part, new)
                    rewrite.chunks.append((number, position, chunk))
                chunks.append(chunk)
                counts[chunk.part] += len(new)
            if rewrite.chunks:
                digest = seal(previous, commit.number, commit.time, commit.speaker, chunks)
                sizes = counts["added"], counts["removed"], counts["reaffirmed"]
                rewrite.commits.append(Commit(number, digest, commit.time, commit.speaker, *sizes))
            previous = digest if rewrite.chunks else commit.hash
    return rewrite


def entry_for(
    rewrite: Rewrite, head: str, number: int, time: str, speaker: str, records: list[Record]
) -> Entry:
    """A rewrite comes with a commit of no quads, by which every node notices it."""
    chunks, previous = (
        [_chunk("removed", [])],
        rewrite.commits[-1].hash if rewrite.commits else head,
    )
    commit = Commit(number, seal(previous, number, time, speaker, chunks), time, speaker, 0, 0, 0)
    return Entry(commit, chunks, records, rewrite)


def _chunk(part: str, quads: list[Quad]) -> Chunk:
    """An empty one is kept, since the format gives every commit a chunk."""
    return Chunk(part, zlib.compress(to_nquads(quads).encode(), level=1))
