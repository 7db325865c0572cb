"""What a view says of one resource, what it holds at all, and why a triple is in it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.people import as_seen_by
from doxa.api.console.reads.results import Fact, LabelledExplanation, Members, Overview, Resource
from doxa.errors import BadInput, NotFound
from doxa.features.entities import lookup
from doxa.features.graphs import reasons
from doxa.packs.entity_schema import entity_schema
from doxa.rdf.graph import holds, subjects
from doxa.rdf.terms import Term, Triple, is_iri, is_literal
from doxa.rdf.vocabulary import ENTITY, OWL, RDF, RDFS
from doxa.sparql import parse_term
from doxa.store.views.freshness import Freshness
from doxa.store.views.identity import ENTITY_ID
from doxa.store.views.reading import Reading
from doxa.store.views.results import Proof, statement


def entity(reading: Reading, name: str, speaker: str | None) -> Resource:
    """An id that names no visible entity may still be mentioned by other data."""
    reading = as_seen_by(reading, speaker)
    if found := lookup.find(reading, name):
        home = found.home
        about = {"id": found.id, "owner": home.owner, "visibility": home.visibility}
        return _describe(reading, found.term) | {"entity": about}
    if ENTITY_ID.fullmatch(name):
        return _describe(reading, ENTITY[name])
    raise _unknown(name)


def resource(reading: Reading, name: str, speaker: str | None) -> Resource:
    reading = as_seen_by(reading, speaker)
    term = name if name.startswith("_:") and name[2:].isalnum() else None
    term = term or parse_term(name, reading.ontology.prefixes)
    if is_literal(term):
        raise _unknown(name)
    return _describe(reading, term)


def named(reading: Reading, words: str) -> Term | None:
    """The resource that a search names outright: by its id, IRI or prefixed name."""
    if found := lookup.find(reading, words.strip()):
        return found.term
    with suppress(BadInput):
        term, view = parse_term(words, reading.ontology.prefixes), reading.view
        if is_iri(term) and (holds(view, term, None, None) or holds(view, None, None, term)):
            return term
    return None


def _describe(reading: Reading, term: Term) -> Resource:
    view, limit = reading.view, reading.settings.console_rows
    outgoing = list(islice(view.match(term, None, None), limit + 1))
    incoming = list(islice(view.match(None, None, term), limit + 1))
    is_predicate = is_iri(term) and holds(view, None, term, None)
    if not (outgoing or incoming or is_predicate):
        raise _unknown(term)
    freshness = Freshness(reading, view.audience)

    def facts(triples: list[Triple]) -> list[Fact]:
        return [
            {
                **statement(written),
                "inferred": not view.sources(triple),
                "stale": freshness.is_stale(triple),
            }
            for triple in sorted(triples[:limit])
            for written in view.spellings(triple)
        ]

    ends = (end for s, _, o in outgoing + incoming for end in (s, o))
    return {
        "resource": term,
        "is_predicate": is_predicate,
        "outgoing": facts(outgoing),
        "incoming": facts(incoming),
        "more": max(len(outgoing), len(incoming)) > limit,
        "labels": labels_of(view, [*ends, ENTITY[reading.speaker.id]]),
    }


def _unknown(name: str) -> NotFound:
    return NotFound("unknown-resource", f"Nothing that you can see mentions {name}.")


def overview(reading: Reading, samples: int) -> Overview:
    """The packs' classes that have members, and a few of each. Entity types come first."""
    view, limit = reading.view, reading.settings.console_rows
    types = [entity_type.term for entity_type in entity_schema(reading.ontology).types.values()]
    declared = [c for kind in (OWL.Class, RDFS.Class) for c in subjects(view, RDF.type, kind)]
    classes: list[Members] = []
    for term in dict.fromkeys([*types, *sorted(filter(is_iri, declared))]):
        members = (s for s, _, _ in view.match(None, RDF.type, term) if is_iri(s))
        data = (s for s in islice(members, limit + 1) if s not in reading.ontology.terms)
        if found := sorted(data):
            count, more = min(len(found), limit), len(found) > limit
            classes.append(
                {"class": term, "members": found[:samples], "count": count, "more": more}
            )
        if len(classes) * samples >= limit:
            break
    return {
        "classes": classes,
        "labels": labels_of(view, (member for c in classes for member in c["members"])),
    }


def explanation(
    reading: Reading, s: str, p: str, o: str, speaker: str | None
) -> LabelledExplanation:
    reading = as_seen_by(reading, speaker)
    answer = reasons.explain(reading, s, p, o)
    terms = [*_terms_in(answer["proof"]), ENTITY[reading.speaker.id]]
    return {**answer, "labels": labels_of(reading.view, terms)}


def _terms_in(proof: Proof | None) -> Iterator[Term]:
    pending = [proof] if proof else []
    while pending:
        step = pending.pop()
        yield from (step["s"], step["o"])
        if speaker := step.get("speaker"):
            yield ENTITY[speaker]
        pending += step.get("premises", ())
