"""What a view says of one resource."""

from collections.abc import Iterable
from itertools import islice

from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.people import as_seen_by
from doxa.api.console.reads.results import Fact, Resource
from doxa.api.console.wording import Languages
from doxa.errors import NotFound
from doxa.features.entities import lookup
from doxa.features.graphs.prefixes import known_prefixes
from doxa.rdf.graph import holds
from doxa.rdf.record_names import LAYOUT
from doxa.rdf.terms import Term, Triple, is_iri, is_literal
from doxa.rdf.vocabulary import DOXA, ENTITY, OWL, RDF, RDFS
from doxa.sparql import parse_term
from doxa.store.views.freshness import Freshness
from doxa.store.views.identity import ENTITY_ID
from doxa.store.views.reading import Reading
from doxa.store.views.results import statement

_REFLEXIVE = (RDFS.subClassOf, RDFS.subPropertyOf, OWL.equivalentClass, OWL.equivalentProperty)


def entity(reading: Reading, name: str, speaker: str | None, languages: Languages) -> Resource:
    """An id that names no visible entity may still be mentioned by other data."""
    own, reading, name = reading.speaker, as_seen_by(reading, speaker), lookup.id_in(name)
    if found := lookup.find(reading, name):
        home = found.home
        described = _describe(reading, found.term, languages)
        described["entity"] = {"id": found.id, "owner": home.owner, "visibility": home.visibility}
        described["has_history"] = found.is_writable_by(own)
        return described
    if ENTITY_ID.fullmatch(name):
        return _describe(reading, ENTITY[name], languages)
    raise unknown_resource(name)


def resource(reading: Reading, name: str, speaker: str | None, languages: Languages) -> Resource:
    reading = as_seen_by(reading, speaker)
    return _describe(reading, term_named(reading, name), languages)


def term_named(reading: Reading, name: str) -> Term:
    """By an IRI, a prefixed name or a blank node's label."""
    if name.startswith("_:") and name[2:].isalnum():
        return name
    if is_literal(term := parse_term(name, known_prefixes(reading))):
        raise unknown_resource(name)
    return term


def _describe(reading: Reading, term: Term, languages: Languages) -> Resource:
    view, limit = reading.view, reading.settings.console_rows

    def first(triples: Iterable[Triple]) -> list[Triple]:
        return list(islice((t for t in triples if not _is_truism(t) or view.sources(t)), limit + 1))

    outgoing = first(view.match(term, None, None))
    incoming = first(triple for triple in view.match(None, None, term) if triple[1] != RDF.type)
    member_count = sum(1 for _ in view.match(None, RDF.type, term))
    is_predicate = is_iri(term) and holds(view, None, term, None)
    if not (outgoing or incoming or is_predicate or member_count):
        raise unknown_resource(term)
    freshness = Freshness(reading, view.audience)

    def is_layout(s: Term, p: Term) -> bool:
        """A place in an array points at what it holds, as the record itself does."""
        return p in LAYOUT or (p == RDF.value and s != term and holds(view, s, DOXA.of, None))

    def facts(triples: list[Triple]) -> list[Fact]:
        return [
            {
                **statement(written),
                "inferred": not view.sources(triple),
                "layout": is_layout(*triple[:2]),
                "stale": freshness.is_stale(triple),
            }
            for triple in sorted(triples[:limit])
            for written in view.spellings(triple)
        ]

    shown = [term, *(part for triple in outgoing + incoming for part in triple)]
    return {
        "resource": term,
        "is_predicate": is_predicate,
        "member_count": member_count,
        "outgoing": facts(outgoing),
        "incoming": facts(incoming),
        "more": max(len(outgoing), len(incoming)) > limit,
        "labels": labels_of(view, [*shown, ENTITY[reading.speaker.id]], languages),
    }


def _is_truism(triple: Triple) -> bool:
    """What OWL says of every class or property."""
    s, p, o = triple
    return p in _REFLEXIVE and (s in (o, OWL.Nothing) or o == OWL.Thing)


def unknown_resource(name: str) -> NotFound:
    return NotFound("unknown-resource", f"Nothing that you can see mentions {name}.")
