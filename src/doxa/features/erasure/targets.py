"""What a caller's id names, and whether it may be erased."""

from doxa.errors import Conflict, Invalid, NotFound
from doxa.features.entities.homes import RELATION
from doxa.features.erasure.reach import Reach, Survey
from doxa.rdf.record_names import RECORD
from doxa.rdf.terms import Term, given_iri, literal, text_of
from doxa.rdf.vocabulary import ACTION, ENTITY, PREFIXES, shorten
from doxa.store.log.log import ERASURE
from doxa.store.views.identity import ENTITY_ID
from doxa.store.views.reading import Reading

_BUILT_IN = ("urn:doxa:", *(PREFIXES[name] for name in ("rdf", "rdfs", "owl", "xsd", "sh")))


def target_named(reading: Reading, name: str, survey: Survey) -> Term:
    """An id that an entity has ever had comes before anyone's `speaker_id`."""
    erased = (record.body["id"] for record in reading.log.records(ERASURE))
    if ENTITY[name] in survey.homes or (ENTITY_ID.fullmatch(name) and name in erased):
        return ENTITY[name]
    if person := reading.people.find(name):
        return person
    if former := survey.speakers[literal(name)] & survey.people:
        # It may have passed from one to another, and a repeat would then take the next.
        raise NotFound(
            "former-speaker",
            f"Nobody has the speaker_id {name!r} now. It was that of "
            f"{', '.join(sorted(map(name_of, former)))}: erase by that id. Nothing was changed.",
        )
    if ENTITY_ID.fullmatch(name):
        return ENTITY[name]
    prefix, _, rest = name.partition(":")
    base = None if rest.startswith("//") else reading.ontology.prefixes.get(prefix)
    return given_iri(base + rest if base else name, "id")


def name_of(term: Term) -> str:
    is_id = term in ENTITY and ENTITY_ID.fullmatch(ENTITY(term))
    return ENTITY(term) if is_id else text_of(term)


def require_erasable(reading: Reading, target: Term, reach: Reach) -> None:
    is_data = any(target in namespace for namespace in (ENTITY, RECORD, ACTION, RELATION))
    if target in reading.ontology.terms or (text_of(target).startswith(_BUILT_IN) and not is_data):
        raise Invalid(
            "not-erasable",
            f"{shorten(target, reading.ontology.prefixes)} belongs to Doxa or to a pack, and is "
            "not data. Name an entity, a record or another node. Nothing was changed.",
        )
    if (admins := reading.people.admins()) and all(map(reach.covers, admins)):
        raise Conflict("last-admin", "This would leave no admin. Make another admin first.")
