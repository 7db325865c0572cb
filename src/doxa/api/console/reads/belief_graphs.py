"""A belief state as a graph, at any of the commits that shaped it.

The packs say what there is to draw. A node's statuses are the belief document's lists that name
it. An edge is a belief that joins two resources, unless it only records the speaker's own actions.
"""

from doxa.access.graphs import beliefs_graph
from doxa.api.console.reads.belief_steps import step_at, steps_of
from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.people import as_seen_by, speakers
from doxa.api.console.reads.results import Belief, BeliefGraph, Beliefs, Node, Person
from doxa.api.console.wording import Languages
from doxa.features.beliefs.documents import BeliefFormat
from doxa.packs.forms import description_of
from doxa.rdf.graph import objects
from doxa.rdf.terms import Term, Triple, canonical, is_literal
from doxa.rdf.vocabulary import ACTION, DOXA, ENTITY, RDF
from doxa.store.views.freshness import Freshness
from doxa.store.views.reading import Reading
from doxa.store.views.results import statement


def belief_graph(
    reading: Reading, speaker: str | None, at: str | None, languages: Languages = ()
) -> Beliefs:
    """`latest` is the graph as it stands, by which every earlier step is laid out."""
    others = _believers(reading) if reading.speaker.is_staff else []
    if not speaker and others and all(other["id"] != reading.speaker.id for other in others):
        speaker = others[0]["id"]
    present = as_seen_by(reading, speaker)
    believer, latest = present.speaker, _graph(present)
    shown, graph = present, latest
    if at:
        past = reading.at(at)
        shown = Reading(past.replica, believer, past.now)
        graph = _graph(shown)
    steps = steps_of(reading, believer.id) if reading.speaker.is_staff else []
    taken = [step for step in steps if step <= shown.commit]
    step = step_at(shown, believer.id, taken[-1]) if taken else None
    people = filter(None, (believer.id, step and step["by"]))
    terms = [*(ENTITY[id] for id in people), *(node["term"] for node in graph["nodes"])]
    return {
        **graph,
        "speaker": believer.id,
        "believers": others,
        "state": beliefs_graph(believer.id),
        "commit": shown.commit,
        "steps": steps,
        "step": step,
        "latest": {"nodes": latest["nodes"], "edges": latest["edges"]} if at else None,
        "labels": labels_of(shown.view, terms, languages),
    }


def _believers(reading: Reading) -> list[Person]:
    """Those who hold beliefs, and then those who once did."""
    found = [person for person in speakers(reading) if steps_of(reading, person["id"], 1)]
    return sorted(found, key=lambda person: not reading.has_graph(beliefs_graph(person["id"])))


def _graph(reading: Reading) -> BeliefGraph:
    ontology, view, state = reading.ontology, reading.view, beliefs_graph(reading.speaker.id)
    believed = sorted(quad[:3] for quad in reading.asserted(None, None, None, state))
    lists = {p: set(objects(view, state, p)) for p in BeliefFormat(ontology).lists}
    about_world = [
        (s, p, o)
        for s, p, o in believed
        if s != state and s not in ACTION and ontology.kinds.get(p) != DOXA.Controllable
    ]
    edges = [(s, p, o) for s, p, o in about_world if p != RDF.type and not is_literal(o)]
    # In the order in which the packs bring them up, so that a pack's main edge shapes the picture.
    rank = {s: place for place, s in enumerate(dict.fromkeys(s for s, _, _ in ontology.graph))}
    edges.sort(key=lambda edge: rank.get(edge[1], len(rank)))

    found = {end for s, _, o in edges for end in (s, o)}.union(*lists.values())
    limit, rows = reading.settings.console_nodes, reading.settings.console_rows
    drawn = set(sorted(found)[:limit])
    freshness = Freshness(reading, reading.speaker.audience)
    stale = {(s, p, o) for s, p, o in about_world if freshness.is_stale((s, p, canonical(o)))}
    stale_subjects = {s for s, _, _ in stale}
    own = [(p, o) for s, p, o in believed if s == state and p not in lists]

    def fact(triple: Triple) -> Belief:
        return {**statement(triple), "stale": triple in stale}

    def node(term: Term) -> Node:
        return {
            "term": term,
            "statuses": [p for p, members in lists.items() if term in members],
            "marks": [p for p, o in own if o == term],
            "stale": term in stale_subjects,
        }

    return {
        "statuses": [
            {"term": p, "count": len(members), "meaning": description_of(ontology.graph, [p])}
            for p, members in lists.items()
        ],
        "nodes": [node(term) for term in sorted(drawn)],
        "edges": [fact(edge) for edge in edges if {edge[0], edge[2]} <= drawn][:rows],
        "left_out": len(found) - len(drawn),
        "facts": [fact(triple) for triple in about_world[:rows]],
        "more": len(about_world) > rows,
        "stale": len(stale),
    }
