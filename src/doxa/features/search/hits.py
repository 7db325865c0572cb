"""Answer a search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from doxa.errors import Invalid
from doxa.features.search.passages import Passage, Passages
from doxa.features.search.results import Hit
from doxa.features.search.words import phrases, snippets
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.vocabulary import ENTITY, MEM, RDF, local_name, shorten
from doxa.store.views.reading import Reading


@dataclass(frozen=True)
class Search:
    words: str
    type: str | None = None
    """A class, by its IRI, its prefixed name, or the last part of either."""
    limit: int = 20
    offset: int = 0


def search(reading: Reading, request: Search) -> list[Hit]:
    if not 1 <= request.limit <= reading.settings.max_hits or request.offset < 0:
        raise Invalid(
            "bad-page",
            f"The limit must be from 1 to {reading.settings.cite('max_hits')}, and the offset at "
            "least 0. Page through more hits with the offset.",
        )
    if not (wanted := phrases(request.words)):
        return []
    if len(wanted) > reading.settings.max_search_words:
        limit = reading.settings.cite("max_search_words")
        raise Invalid("too-many-words", f"The search has too many words ({limit}). Use fewer.")
    matches = enumerate(_matches(reading, wanted, request.type))
    page = list(islice((p for n, p in matches if n >= request.offset), request.limit))
    cuts = snippets([passage.text for passage in page], wanted)
    return [_hit(reading, passage, cut) for passage, cut in zip(page, cuts, strict=True)]


def _matches(reading: Reading, wanted: Sequence[str], type: str | None) -> Iterator[Passage]:
    view, seen = reading.view, set[Term]()
    index = reading.replica.context.side(Passages)
    for passage in index.find(wanted, view.audience, reading.commit):
        if passage.resource not in seen and view.includes(passage.graph):
            seen.add(passage.resource)
            if not type or _has_type(reading, passage.resource, type):
                yield passage


def _has_type(reading: Reading, resource: Term, name: str) -> bool:
    for _, _, type in reading.view.match(resource, RDF.type, None):
        short = shorten(type, reading.ontology.prefixes)
        if name in (type, type[1:-1], short, local_name(type)):
            return True
    return False


def _hit(reading: Reading, passage: Passage, snippet: str) -> Hit:
    resource = passage.resource
    stated = reading.asserted(resource, RDF.type, None, passage.graph)
    type = min((quad[2] for quad in stated if is_iri(quad[2])), default=None)
    return {
        "iri": text_of(resource),
        "id": ENTITY(resource) if resource in ENTITY else None,
        "type": type and _type_name(reading, type),
        "label": next(iter(passage.names), None),
        "snippet": snippet,
        "graph": text_of(passage.graph),
    }


def _type_name(reading: Reading, type: Term) -> str:
    return MEM(type) if type in MEM else shorten(type, reading.ontology.prefixes).strip("<>")
