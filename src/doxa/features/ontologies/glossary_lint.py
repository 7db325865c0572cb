"""Find the glossary terms that could not be looked up, told apart or measured."""

from collections.abc import Iterator

from doxa.packs.glossary import Entry, concepts, entries, spelling
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.graph import holds, objects, subjects
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import DOXA, RDF, SKOS


def problems(pack: Pack, ontology: Ontology) -> Iterator[tuple[Term, str]]:
    """Every pack's terms are checked, since one may list another's among its meanings."""
    terms = {entry.concept: entry for entry in entries(ontology)}
    owners: dict[str, Entry] = {}
    for entry in sorted(terms.values(), key=lambda entry: entry.pack == pack.name):
        faults = (
            _of_ambiguous(entry, terms, ontology) if entry.meanings else _of_plain(entry, ontology)
        )
        yield from ((entry.concept, fault) for fault in faults)
        if not spelling(entry.name):
            yield entry.concept, "a glossary term needs a skos:prefLabel"
        for name in filter(spelling, (entry.name, *entry.synonyms)):
            if (owner := owners.setdefault(spelling(name), entry)) is not entry:
                yield (
                    entry.concept,
                    f"{name!r} also names the term {owner.name!r} of {owner.pack}. Drop one "
                    "label, or make it a term of its own that lists both as its doxa:meaning",
                )


def warnings(pack: Pack) -> Iterator[tuple[Term, str]]:
    terms = set(concepts(pack))
    for concept in subjects(pack.graph, RDF.type, SKOS.Concept):
        if concept not in terms and holds(pack.graph, concept, SKOS.definition, None):
            yield concept, "without doxa:sourceOfTruth and doxa:query it is not in the glossary"


def _of_plain(entry: Entry, ontology: Ontology) -> Iterator[str]:
    pack = ontology.packs[entry.pack]
    if not entry.definition:
        yield "a glossary term needs a skos:definition"
    if len(objects(pack.graph, entry.concept, DOXA.sourceOfTruth)) != 1:
        yield "a glossary term needs one doxa:sourceOfTruth"
    named = list(map(text_of, objects(pack.graph, entry.concept, DOXA.query)))
    known = pack.folder("queries", ".rq")
    if len(named) != 1 or named[0] not in known:
        yield (
            "a glossary term needs one doxa:query, which names a file in queries/ without its "
            f".rq. The pack has {', '.join(map(repr, known)) or 'none'}"
        )


def _of_ambiguous(entry: Entry, terms: dict[Term, Entry], ontology: Ontology) -> Iterator[str]:
    meanings = [terms.get(found) for found in objects(ontology.graph, entry.concept, DOXA.meaning)]
    if len(meanings) < 2 or any(meaning is None or meaning.meanings for meaning in meanings):
        yield "doxa:meaning lists two or more glossary terms, none of them ambiguous itself"
    if entry.helper or entry.source_of_truth:
        yield "an ambiguous term has no doxa:query or doxa:sourceOfTruth. Its meanings have them"
