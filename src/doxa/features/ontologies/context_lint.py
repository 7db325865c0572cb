"""Check the JSON-LD contexts that a pack registers, which would otherwise fail each request."""

from collections.abc import Iterator

from doxa.errors import BadInput
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.formats.jsonld import read_jsonld
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.vocabulary import DOXA
from doxa.settings import Settings


def problems(pack: Pack, ontology: Ontology, settings: Settings) -> list[tuple[Term, str]]:
    """One context may include another, so all are read before any is tried."""
    return list(_unreadable(pack, ontology, settings)) or list(_unusable(pack, ontology))


def _unreadable(pack: Pack, ontology: Ontology, settings: Settings) -> Iterator[tuple[Term, str]]:
    for url, _, name in pack.graph.match(None, DOXA.context, None):
        if not is_iri(url) or (text := pack.files.get(text_of(name))) is None:
            yield url, 'doxa:context leads from a URL to a file of the pack, such as "shop.jsonld"'
            continue
        if any(url == other and text != theirs for other, theirs in ontology.contexts):
            yield url, "this context is registered twice, with different files"
        try:
            parse_json(text, settings)
        except BadInput as error:
            yield url, f"{text_of(name)}: {error.detail.rstrip('.')}"


def _unusable(pack: Pack, ontology: Ontology) -> Iterator[tuple[Term, str]]:
    for url, _, name in pack.graph.match(None, DOXA.context, None):
        try:
            document = {"@context": text_of(url)}
            read_jsonld(document, ontology.vocabulary, warn=lambda _: None, name=text_of(name))
        except BadInput as error:
            yield url, error.detail.rstrip(".")
