"""Reason about a change, so that nobody's beliefs stand in the way of another's write.

Where a change would derive too much in beliefs that it adds nothing to, it sets them aside: they
stay asserted, but leave their believer's view. The catalog says so, and so the log replays it.
"""

from doxa.access.graphs import believers_of, set_aside
from doxa.errors import Invalid
from doxa.store.log.commits import Change
from doxa.store.views.entailment import Entailed, Overrun, entail
from doxa.txn.draft import Draft, Edit, Origin


def reason(draft: Draft, edit: Edit, change: Change) -> Entailed:
    """Adds to the edit's change what it does to the catalog. Beliefs that it touches come back."""
    aside = filter(draft.catalog.has_set_aside, believers_of(edit.graphs))
    change.removed.update(map(set_aside, aside))
    own = believers_of({quad[3] for quad in edit.add})
    while True:
        try:
            return entail(draft.replica, change, own, edit.divisible)
        except Overrun as overrun:
            if (entry := set_aside(overrun.believer)) in change.removed:
                change.removed.remove(entry)
            else:
                change.added.add(entry)
        except Invalid:
            # An export holds beliefs that were set aside, and must load again.
            if edit.origin is not Origin.LOAD or own <= {draft.speaker.id}:
                raise
            own &= {draft.speaker.id}
