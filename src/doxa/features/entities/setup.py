"""Set-up: the time in a store's life when a newcomer may take any role.

It ends for good with the first commit that leaves both an admin and data other than Persons.
"""

from collections.abc import Iterable
from functools import cache

from doxa.access.graphs import is_pack_graph, is_speaker_graph
from doxa.rdf.terms import Quad, Term
from doxa.rdf.vocabulary import MEM
from doxa.store.log.commits import Record
from doxa.store.views.identity import ADMIN_ROLE
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft

_ENDED = ("setup", "ended")


def in_setup(reading: Reading) -> bool:
    return reading.log.record(*_ENDED) is None


def notice_end_of_setup(draft: Draft) -> None:
    added, store = draft.change.added, draft.unrestricted
    if not ((added or draft.is_large) and in_setup(draft) and (present := draft.people.admins())):
        return
    roles = ADMIN_ROLE[1], MEM.Person
    if draft.is_large or any(quad[0] in present and quad[2] in roles for quad in added):
        graphs = (graph for graph in store.graphs() if _holds_data(draft, graph))
        ended = _has_data(draft, (q for g in graphs for q in store.asserted(None, None, None, g)))
    else:
        # There was an admin before this commit, so there was no data.
        ended = _has_data(draft, (quad for quad in added if _holds_data(draft, quad[3])))
    if ended:
        draft.keep(Record(*_ENDED, True))


def _holds_data(reading: Reading, graph: Term) -> bool:
    return reading.catalog.audience_of(graph) is not None and not is_pack_graph(graph)


def _has_data(reading: Reading, quads: Iterable[Quad]) -> bool:
    is_person = cache(lambda subject: subject in reading.people)
    return not all(is_speaker_graph(graph) and is_person(s) for s, _, _, graph in quads)
