"""Move a replica through the log, and rebuild the past from the nearest state at hand."""

import shutil

from doxa.storage.index import Delta, Index
from doxa.views.entailment import entail
from doxa.views.replica import Replica

# Making a clone costs about as much as applying this many logged quads.
_CLONING = 200


def move(replica: Replica, commit: int) -> Delta:
    """Bring a replica to a later or earlier commit, by one net change."""
    log, here = replica.surroundings.log, replica.index.position.commit
    change = log.change(here, commit) if commit >= here else log.change(commit, here).inverse()
    target = log.commit(commit)
    delta, _, program = entail(replica, change, limited=False)
    position = delta.position._replace(commit=commit, hash=target.hash if target else "")
    delta = delta._replace(position=position)
    replica.apply(delta, program)
    return delta


def replica_at(head: Replica, commit: int) -> Replica:
    """Good until another earlier commit is asked for."""
    if commit == head.index.position.commit:
        return head

    def distance(start: int) -> int:
        return head.surroundings.log.size_between(*sorted((start, commit)))

    from_nothing, from_head = distance(0), distance(head.index.position.commit)
    past, head.past = head.past, None  # A failure halfway must not leave it in use.
    if (
        past is None
        or distance(past.index.position.commit) > min(from_nothing, from_head) + _CLONING
    ):
        if past:
            past.index.close()
        path = head.surroundings.home / "past"
        shutil.rmtree(path, ignore_errors=True)
        if from_head <= from_nothing:
            head.index.clone(path)
        past = Replica(Index(path), head.surroundings)
    if past.index.position.commit != commit:
        move(past, commit)
    head.past = past
    return past
