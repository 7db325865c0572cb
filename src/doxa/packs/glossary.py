"""The glossary: the SKOS concepts to which a pack gives a source of truth and a query.

    bill:overdueInvoice a skos:Concept ;
        skos:prefLabel "overdue invoice" ;
        skos:altLabel "late invoice" ;
        skos:definition "Unpaid, and more than five days past due." ;
        doxa:sourceOfTruth "billing_db.invoices" ;
        doxa:query "overdue-invoices" .

An ambiguous term has neither. It lists the terms that it may stand for, as its `doxa:meaning`.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from doxa.packs.canned import canned_queries
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.graph import Graph, objects
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import DOXA, SKOS

MARKS = (DOXA.sourceOfTruth, DOXA.query, DOXA.meaning)
"""Any of these makes a concept a glossary term."""


@dataclass(frozen=True)
class Entry:
    concept: Term
    pack: str
    name: str
    synonyms: tuple[str, ...]
    definition: str
    source_of_truth: str | None
    helper: str | None
    """The name of its canned query among those of all packs."""
    meanings: tuple[str, ...]
    """The names of the terms that it may stand for, if it is ambiguous."""


def spelling(words: str) -> str:
    """The same for all ways of writing a term that differ only in case and spacing."""
    folded = unicodedata.normalize("NFKC", words).casefold()
    return re.sub(r"[\s_-]+", " ", folded).strip()


@lru_cache(maxsize=8)
def entries(ontology: Ontology) -> tuple[Entry, ...]:
    packs = ontology.packs.values()
    return tuple(_entry(ontology, pack, concept) for pack in packs for concept in concepts(pack))


@lru_cache(maxsize=8)
def by_spelling(ontology: Ontology) -> Mapping[str, Entry]:
    return {spelling(name): e for e in entries(ontology) for name in (e.name, *e.synonyms)}


def concepts(pack: Pack) -> list[Term]:
    return list(dict.fromkeys(s for s, p, _ in pack.graph if p in MARKS))


def _entry(ontology: Ontology, pack: Pack, concept: Term) -> Entry:
    graph = ontology.graph
    helper = _first(graph, concept, DOXA.query)
    if f"{pack.name}:{helper}" in canned_queries(ontology):
        helper = f"{pack.name}:{helper}"
    # A concept may have a preferred label in each language. The first one written names the term.
    labels = [*_texts(graph, concept, SKOS.prefLabel), *_texts(graph, concept, SKOS.altLabel)]
    meanings = objects(graph, concept, DOXA.meaning)
    return Entry(
        concept=concept,
        pack=pack.name,
        name=_first(graph, concept, SKOS.prefLabel),
        synonyms=tuple(labels[1:]),
        definition=_first(graph, concept, SKOS.definition),
        source_of_truth=_first(graph, concept, DOXA.sourceOfTruth) or None,
        helper=helper or None,
        meanings=tuple(_first(graph, meaning, SKOS.prefLabel) for meaning in meanings),
    )


def _texts(graph: Graph, concept: Term, predicate: Term) -> list[str]:
    return [" ".join(text_of(found).split()) for found in objects(graph, concept, predicate)]


def _first(graph: Graph, concept: Term, predicate: Term) -> str:
    return next(iter(_texts(graph, concept, predicate)), "")
