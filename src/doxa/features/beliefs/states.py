"""Read, restore and forget a speaker's beliefs, and list those that have gone stale.

`speaker` names whose beliefs are meant, if not the caller's.
"""

from doxa.access.graphs import beliefs_graph
from doxa.access.speakers import Speaker
from doxa.errors import BadInput
from doxa.features.beliefs.documents import BeliefFormat
from doxa.features.beliefs.history import as_json
from doxa.features.beliefs.results import Stale
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import DOXA
from doxa.results import JsonLd
from doxa.store.views.explanation import Explainer
from doxa.store.views.freshness import Freshness
from doxa.store.views.reading import Reading
from doxa.store.views.results import statement
from doxa.txn.authority import require_writable
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import stage


def read(reading: Reading, speaker: str | None) -> JsonLd:
    believer = _believer(reading, speaker)
    state, view = beliefs_graph(believer.id), reading.replica.view(believer.audience)
    believed = (quad[:3] for quad in reading.asserted(None, None, None, state))
    return BeliefFormat(reading.ontology).write(state, view.as_written, believed)


def restore(draft: Draft, text: bytes, speaker: str | None) -> JsonLd:
    """A document without `@included` says nothing of other nodes, so beliefs about them stay.

    A belief that stands already keeps its age: restoring it is not sensing it.
    """
    state, form = _writable_state(draft, speaker), BeliefFormat(draft.ontology)
    document = parse_json(text, draft.settings)
    derived = {p for p in form.lists if draft.ontology.kinds.get(p) == DOXA.Derived}
    wanted = {(s, p, o, state) for s, p, o in form.read(state, document) if p not in derived}
    standing = set(draft.asserted(None, None, None, state))
    given = {*form.lists, *(p for s, p, _, _ in wanted if s == state)}
    replaced = {q for q in standing if "@included" in document or (q[0] == state and q[1] in given)}
    stage(draft, Edit(Origin.RESTORE, add=wanted - standing, remove=replaced - wanted))
    return read(draft, speaker)


def forget(draft: Draft, speaker: str | None) -> JsonLd:
    state = _writable_state(draft, speaker)
    stage(draft, Edit(Origin.RESTORE, remove=list(draft.asserted(None, None, None, state))))
    return read(draft, speaker)


def stale(reading: Reading, speaker: str | None) -> Stale:
    believer = reading.people.meant_by(reading.speaker, speaker, "list the stale beliefs")
    view, explainer = reading.replica.view(believer.audience), Explainer(reading, believer.audience)
    found = Freshness(reading, believer.audience).all_stale()
    stated = sorted(filter(view.sources, found))
    return {
        "stale": [{**statement(triple), **explainer.origin(triple)} for triple in stated],
        "derived": as_json(found.difference(stated)),
    }


def _writable_state(draft: Draft, name: str | None) -> Term:
    state = beliefs_graph(_believer(draft, name).id)
    require_writable(draft, state)
    return state


def _believer(reading: Reading, name: str | None) -> Speaker:
    believer = reading.people.meant_by(reading.speaker, name, "reach the beliefs")
    if not believer.id:
        raise BadInput("no-speaker", "The operator has no beliefs. Name a speaker.")
    return believer
