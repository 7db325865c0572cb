"""Answer a search."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from doxa.errors import Invalid
from doxa.features.search.passages import Passage
from doxa.features.search.phrases import Phrases, phrases_in
from doxa.features.search.results import Hit
from doxa.features.search.snippets import snippet
from doxa.features.search.words import stem
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.vocabulary import ENTITY, MEM, RDF, local_name, shorten
from doxa.settings import Settings
from doxa.store.views.reading import Reading

_SNIPPET_WORDS = 24


@dataclass(frozen=True)
class Search:
    words: str
    type: str | None = None
    """A class, by its IRI, its prefixed name, or the last part of either."""
    limit: int = 20
    offset: int = 0


def search(reading: Reading, request: Search) -> list[Hit]:
    require_page(request.limit, request.offset, reading.settings)
    if not (wanted := phrases_in(request.words)):
        return []
    require_few_words(len(wanted), reading.settings)
    matches = enumerate(_matches(reading, wanted, request.type))
    page = islice((passage for n, passage in matches if n >= request.offset), request.limit)
    stems = {stem(word) for phrase in wanted for word in phrase.split()}
    return [hit(p, _type_of(reading, p), snippet(p.text, stems, _SNIPPET_WORDS)) for p in page]


def require_page(limit: int, offset: int, settings: Settings) -> None:
    if not 1 <= limit <= settings.max_hits or offset < 0:
        raise Invalid(
            "bad-page",
            f"The limit must be from 1 to {settings.cite('max_hits')}, and the offset at "
            "least 0. Page through more hits with the offset.",
        )


def require_few_words(count: int, settings: Settings) -> None:
    if count > settings.max_search_words:
        limit = settings.cite("max_search_words")
        raise Invalid("too-many-words", f"The search has too many words ({limit}). Use fewer.")


def has_type(reading: Reading, resource: Term, name: str) -> bool:
    types = reading.view.match(resource, RDF.type, None)
    return any(goes_by(reading, type, name) for _, _, type in types)


def goes_by(reading: Reading, type: Term, name: str) -> bool:
    return name in (type, type[1:-1], shorten(type, reading.ontology.prefixes), local_name(type))


def hit(passage: Passage, type: str | None, snippet: str) -> Hit:
    resource = passage.resource
    return {
        "iri": text_of(resource),
        "id": ENTITY(resource) if resource in ENTITY else None,
        "type": type,
        "label": next(iter(passage.names), None),
        "snippet": snippet,
        "graph": text_of(passage.graph),
    }


def type_name(reading: Reading, types: Iterable[Term]) -> str | None:
    type = min(filter(is_iri, types), default=None)
    return type and short_name(reading, type)


def short_name(reading: Reading, term: Term) -> str:
    return MEM(term) if term in MEM else shorten(term, reading.ontology.prefixes).strip("<>")


def _type_of(reading: Reading, passage: Passage) -> str | None:
    stated = reading.asserted(passage.resource, RDF.type, None, passage.graph)
    return type_name(reading, (quad[2] for quad in stated))


def _matches(reading: Reading, wanted: Sequence[str], type: str | None) -> Iterator[Passage]:
    view, seen = reading.view, set[Term]()
    index = reading.replica.context.side(Phrases)
    for passage in index.find(wanted, view.audience, reading.commit):
        if passage.resource not in seen and view.includes(passage.graph):
            seen.add(passage.resource)
            if not type or has_type(reading, passage.resource, type):
                yield passage
