"""From what a person types to the resources that they may mean."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.name_index import NameIndex
from doxa.api.console.reads.results import Found, Match
from doxa.api.console.wording import Languages, plain_name
from doxa.errors import BadInput
from doxa.features.entities import lookup
from doxa.features.graphs.prefixes import known_prefixes
from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, is_iri
from doxa.rdf.vocabulary import RDF
from doxa.sparql import parse_term
from doxa.store.views.reading import Reading


def search(reading: Reading, words: str, offset: int, languages: Languages) -> Found:
    """By name and by text, with a page of each."""
    size = min(reading.settings.console_page, reading.settings.max_hits - 1) or 1
    texts = hits.search(reading, Search(words, limit=size + 1, offset=offset))
    terms = list(islice(by_name(reading, words), offset, offset + size + 1))
    matches = [match(reading, term) for term in terms[:size]]
    snippets = {f"<{hit['iri']}>": hit["snippet"] for hit in texts[:size]}
    found = [match(reading, term) | {"snippet": text} for term, text in snippets.items()]
    shown = (term for it in (*matches, *found) for term in (it["term"], *it["types"]))
    return {
        "q": words,
        "named": matches,
        "hits": [it for it in found if it["term"] not in terms[:size]],
        "size": size,
        "more": max(len(texts), len(terms)) > size,
        "labels": labels_of(reading.view, shown, languages),
    }


def match(reading: Reading, term: Term) -> Match:
    """With the classes that it is stated to have."""
    stated = reading.asserted(term, RDF.type, None)
    types = {o for _, _, o, graph in stated if is_iri(o) and reading.view.includes(graph)}
    return {"term": term, "types": sorted(types)}


def by_name(reading: Reading, words: str) -> Iterator[Term]:
    """What the words name outright, and then the IRIs whose last part has them."""
    outright = _named(reading, words.strip())
    alike = reading.replica.context.side(NameIndex).find(words, reading.commit)
    others = (term for term in alike if term != outright and _is_mentioned(reading, term))
    return chain(filter(None, [outright]), others)


def meant_by(reading: Reading, words: str) -> Term | None:
    """The one resource with this id, IRI, prefixed name or local name."""
    if outright := _named(reading, words.strip()):
        return outright
    alike = reading.replica.context.side(NameIndex).find(words, reading.commit)
    found = [t for t in alike if plain_name(t) == words.strip() and _is_mentioned(reading, t)]
    return found[0] if len(found) == 1 else None


def _named(reading: Reading, words: str) -> Term | None:
    if found := lookup.find(reading, words):
        return found.term
    with suppress(BadInput):
        term = parse_term(words, known_prefixes(reading))
        if is_iri(term) and words != "a" and _is_mentioned(reading, term):
            return term
    return None


def _is_mentioned(reading: Reading, term: Term) -> bool:
    view = reading.view
    return any(
        holds(view, *at) for at in ((term, None, None), (None, None, term), (None, term, None))
    )
