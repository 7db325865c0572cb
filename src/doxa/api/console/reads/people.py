"""Who is looking, and who else there is."""

from typing import NamedTuple

from doxa.access.graphs import is_speaker_graph
from doxa.access.speakers import Speaker
from doxa.api.console.reads.labels import label_of, labels_of
from doxa.api.console.reads.results import Person
from doxa.features.graphs.prefixes import known_prefixes
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import ENTITY, MEM, RDF
from doxa.store.views.reading import Reading


class Viewer(NamedTuple):
    speaker: Speaker
    label: str
    prefixes: dict[str, str]


def viewer(reading: Reading) -> Viewer:
    speaker = reading.speaker
    label = label_of(reading.view, ENTITY[speaker.id]) if speaker.id else "Anonymous"
    return Viewer(speaker, label or speaker.id, known_prefixes(reading))


def as_seen_by(reading: Reading, name: str | None) -> Reading:
    """Admins and agents may read anyone's beliefs, and so the view that those are part of."""
    if not name:
        return reading
    speaker = reading.people.meant_by(reading.speaker, name, "read the beliefs")
    return Reading(reading.replica, speaker, reading.now)


def speaker_labels(reading: Reading, ids: list[str]) -> dict[Term, str]:
    return labels_of(reading.view, (ENTITY[id] for id in ids))


def speakers(reading: Reading) -> list[Person]:
    """Admins first, then agents, then as many users as a page has room for."""
    typed = reading.asserted(None, RDF.type, MEM.Person)
    people = {s for s, _, _, graph in typed if s in ENTITY and is_speaker_graph(graph)}
    tiers = {person: reading.people.tier_of(person) for person in people}
    ranked = sorted(people, key=lambda person: (-tiers[person], person))
    return [
        {
            "id": ENTITY(person),
            "label": label_of(reading.view, person) or ENTITY(person),
            "tier": tiers[person].name.lower(),
        }
        for person in ranked[: reading.settings.console_rows]
    ]
