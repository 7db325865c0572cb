"""Replay commits on a clone of the past, and note what each does to one speaker's view."""

import time
from datetime import UTC, datetime

from doxa.access.audiences import Audience
from doxa.access.speakers import Speaker, Tier
from doxa.errors import Forbidden, NotFound
from doxa.features.beliefs.history import as_json
from doxa.features.changes.results import Changes, ViewChange
from doxa.rdf.vocabulary import ENTITY
from doxa.reasoner.negation import Net
from doxa.store.log.commits import Commit
from doxa.store.log.log import ERASURE, erasure_key
from doxa.store.views.history import borrowed_past, move
from doxa.store.views.reading import Reading
from doxa.store.views.replica import Replica
from doxa.txn.jobs import always_current

_PART_OF_DEADLINE = 0.25
"""A page ends after this much of a read's time, so that a long backlog never runs into it."""
_DEMOTED = "You ceased to be an admin or agent here. What that hid from you is not listed."
_ERASED = "This commit erased data from the past, so what it took cannot be listed."


@always_current
def page(reading: Reading, after: int | None, limit: int) -> Changes:
    """Without `after`, it gives only the commit to start from."""
    settings, last = reading.settings, reading.commit if after is None else after
    _require_within_reach(reading, last)
    deadline = time.monotonic() + settings.query_timeout * _PART_OF_DEADLINE
    found, size = list[ViewChange](), 0
    while last < reading.commit and len(found) < limit and size < settings.max_followed_triples:
        last += 1
        if change := _change_in(reading, _commit(reading, last)):
            found.append(change)
            size += len(change["added"]) + len(change["removed"])
        if time.monotonic() > deadline:
            break
    return {"changes": found, "next": last, "more": last < reading.commit}


def _require_within_reach(reading: Reading, after: int) -> None:
    """A user's reach is short, or history would undo every deletion and change of visibility."""
    if not 0 <= after <= reading.commit:
        raise _unknown(reading, after)
    if after < reading.commit and not reading.speaker.is_staff:
        # The log's times go on while the clock is stopped.
        age = datetime.now(UTC) - datetime.fromisoformat(_commit(reading, after + 1).time)
        if age.total_seconds() > reading.settings.changes_window:
            raise Forbidden(
                "too-far-back",
                f"Commit {after + 1} is older than {reading.settings.cite('changes_window')} "
                "seconds, so only an admin or agent may follow from it. Read your view afresh, "
                "and follow from the Doxa-Commit of that answer.",
            )


def _change_in(reading: Reading, commit: Commit) -> ViewChange | None:
    most, net, gap = reading.settings.max_followed_triples, Net(), None
    if is_small := commit.added + commit.removed <= most:
        net, gap = _replay(reading, commit.number)
    if not is_small or len(net) > most:
        limit = reading.settings.cite("max_followed_triples")
        net, gap = Net(), f"This commit changed too many triples to list ({limit})."
    if not commit.size and reading.log.record(ERASURE, erasure_key(commit.number)):
        gap = _ERASED
    if not (net or gap):
        return None
    change: ViewChange = {
        "commit": commit.number,
        "time": commit.time,
        "speaker": commit.speaker if commit.speaker and reading.speaker.is_staff else None,
        "added": as_json(net.gained),
        "removed": as_json(net.lost),
    }
    if gap:
        change["incomplete"] = gap
    return change


def _replay(reading: Reading, commit: int) -> tuple[Net, str | None]:
    """The view is the one that the speaker had then, but never wider than their tier is today."""
    today = reading.speaker

    def audience(tier: Tier) -> Audience:
        return Speaker(min(tier, today.tier), today.id if tier else "").audience

    with borrowed_past(reading.replica, commit - 1) as past:
        old = _tier_in(past, reading)
        net = _advance(past, audience(old), commit)
        new = _tier_in(past, reading)
        if audience(old) != audience(new):
            left, joined = past.graphs_of(audience(old)), past.graphs_of(audience(new))
            net.then(Net(lost=past.triples_in(left - joined)))
            net.then(Net(gained=past.triples_in(joined - left)))
    is_unlisted = old >= Tier.AGENT > new and not today.is_staff
    return net, _DEMOTED if is_unlisted else None


def _advance(past: Replica, audience: Audience, commit: int) -> Net:
    """A triple that moves between the graphs of a view is neither gained nor lost."""
    graphs = past.graphs_of(audience)
    delta = move(past, commit)
    net = Net(lost={quad[:3] for quad in delta.removed if quad[3] in graphs})
    net.then(Net(gained={quad[:3] for quad in delta.added if quad[3] in graphs}))
    on_absence = past.refresh_negation(audience)
    if begun := past.graphs_of(audience) - graphs:  # The first rule about absence has come.
        on_absence = Net(gained=past.triples_in(begun))
    net.then(on_absence)
    return net


def _tier_in(past: Replica, reading: Reading) -> Tier:
    """Before their Person was made a speaker was anonymous, even if another had the same id."""
    id, people = reading.speaker.id, past.people
    if not id:
        return reading.speaker.tier
    is_same = ENTITY[id] in people and people.bearer(id) == reading.people.bearer(id)
    return people.tier_of(ENTITY[id]) if is_same else Tier.ANONYMOUS


def _commit(reading: Reading, number: int) -> Commit:
    if found := reading.log.commit(number):
        return found
    raise _unknown(reading, number)


def _unknown(reading: Reading, number: int) -> NotFound:
    return NotFound(
        "unknown-commit", f"There is no commit {number}. Give `after` from 0 to {reading.commit}."
    )
