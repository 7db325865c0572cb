"""An action's JSON as triples, before its class is known and its shape can say what they mean."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from doxa.errors import BadInput
from doxa.packs.action_classes import action_classes
from doxa.packs.forms import Field
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.jsonld import read_jsonld
from doxa.rdf.formats.jsonld.contexts import Context, as_list, resolve_context
from doxa.rdf.formats.jsonld.members import Member
from doxa.rdf.graph import Graph
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import Term, is_blank, text_of
from doxa.rdf.vocabulary import RDF, TOOL, Namespace, local_name, shorten
from doxa.settings import Settings

PLAIN = Namespace("urn:doxa:plain/")
"""Where a key, a type or an id lands when no context maps it."""

_DEFINITION_KEYS = {
    *("@id", "@reverse", "@type", "@container", "@context", "@direction", "@index"),
    *("@language", "@nest", "@prefix", "@protected"),
}
_ABSOLUTE = re.compile(r"(urn:|mailto:|\w+://)\S+")
_SEPARATOR = re.compile(r"[,;\s]+")


@dataclass(frozen=True)
class Document:
    graph: Graph
    """Its blank nodes are numbered in the order written."""
    values: Mapping[Term, list[tuple[Term, Term]]]
    """Each node's keys and values, in the order written and with their repeats."""
    members: list[Member]
    context: Context
    warnings: list[str]
    source: dict[str, Any]
    """Its JSON, as it was sent."""

    @property
    def arguments(self) -> dict[str, Any] | None:
        """If it is the call of a tool, what that tool is given."""
        if not str(self.source.get("@type")).startswith(str(TOOL)):
            return None
        return {k: v for k, v in self.source.items() if k not in ("@type", "@context")}

    def iri_in(self, text: str) -> str | None:
        return iri_in(text, self.context)


def read_document(text: str, ontology: Ontology, settings: Settings) -> Document:
    source = parse_json(text, settings)
    if isinstance(source, list) and len(source) == 1:
        [source] = source
    if not isinstance(source, dict):
        raise BadInput(
            "not-an-action", 'An action is one JSON object, such as {"@type": "Refund", …}.'
        )
    warnings: list[str] = []
    # Under an object property, the shape decides what a string is.
    vocabulary = replace(ontology.vocabulary, object_properties=frozenset())
    own = _without_made_up_keys(source.get("@context", _aliases(ontology)), warnings)
    contexts = [{"@vocab": str(PLAIN)}, *filter(None, as_list(own))]
    context = Context(vocabulary.prefixes).updated(*resolve_context(contexts, vocabulary))
    plain = _as_plain_json(source, ontology, context)
    mended = _NameLists(context, ontology, warnings).split(plain) | {"@context": contexts}
    members: list[Member] = []
    try:
        quads = read_jsonld(
            mended,
            vocabulary,
            base=str(PLAIN),
            warn=warnings.append,
            name="The action",
            exact=True,
            notice=members.append,
        )
    except BadInput as error:
        raise BadInput(error.code, error.detail.replace(str(PLAIN), ""), **error.extra) from None
    if any(graph for _, _, _, graph in quads):
        raise BadInput("not-an-action", "An action cannot hold a named graph. Leave out @graph.")
    numbers, labels = count(), dict[Term, Term]()

    def stable(term: Term) -> Term:
        if is_blank(term) and term not in labels:
            labels[term] = f"_:given{next(numbers)}"
        return labels.get(term, term)

    triples = [(stable(s), p, stable(o)) for s, p, o, _ in quads]
    values = defaultdict[Term, list[tuple[Term, Term]]](list)
    for s, p, o in triples:
        values[s].append((p, o))
    return Document(Graph(triples), values, members, context, warnings, source)


def name_in(key: str) -> str:
    """The plain name in a key, or in the IRI that it stands for."""
    return unquote(PLAIN(term)) if (term := f"<{key}>") in PLAIN else local_name(term)


def as_given(term: Term, ontology: Ontology) -> str:
    """A key, a type or an id, much as its author wrote it."""
    if term in PLAIN:
        return unquote(PLAIN(term)) or '""'
    short = shorten(term, ontology.prefixes)
    return text_of(term) if short == term else short


def iri_in(text: str, context: Context) -> str | None:
    """What a string stands for, if it is a prefixed name or plainly an IRI."""
    return context.expand_prefixed(text) or (text if _ABSOLUTE.fullmatch(text) else None)


def _as_plain_json(value: Any, ontology: Ontology, context: Context, is_map: bool = False) -> Any:
    """Spell what JSON-LD would misread: a `doxa:field`, an id as a key, an `rdf:JSON` value."""
    if isinstance(value, list):
        return [_as_plain_json(item, ontology, context, is_map) for item in value]
    if not isinstance(value, dict) or "@value" in value:
        return value
    odd, mended = _odd_keys(ontology), {}
    for key, member in value.items():
        if key in odd.whole and key not in context.definitions and _is_plain_container(member):
            member = {"@type": "@json", "@value": member}
        elif key != "@context" and key not in odd.whole:
            member = _as_plain_json(member, ontology, context, key in odd.maps)
        is_plain = key in odd.aliases or (is_map and not key.startswith("@"))
        mended[f"{PLAIN}{quote(key, safe='')}" if is_plain else key] = member
    return mended


def _is_plain_container(value: Any) -> bool:
    is_literal = any(isinstance(item, dict) and "@value" in item for item in as_list(value))
    return isinstance(value, dict | list) and not is_literal


def _without_made_up_keys(context: Any, warnings: list[str]) -> Any:
    """Tools put the likes of `@subClassOf` in a term's definition, which JSON-LD forbids."""
    if isinstance(context, list):
        return [_without_made_up_keys(item, warnings) for item in context]
    if not isinstance(context, dict):
        return context
    mended = dict(context)
    for term, definition in context.items():
        if isinstance(definition, dict):
            made_up = [k for k in definition if k.startswith("@") and k not in _DEFINITION_KEYS]
            warnings += [
                f"{k} in the definition of {term} is not JSON-LD. Ignored." for k in made_up
            ]
            mended[term] = {key: v for key, v in definition.items() if key not in made_up}
    return mended


class _NameLists:
    """Splits `"dev:lint, dev:test"` into its names, under a key whose values are nodes."""

    def __init__(self, context: Context, ontology: Ontology, warnings: list[str]) -> None:
        self._context = context
        self._references = _reference_keys(ontology)
        self._warnings = warnings

    def split(self, node: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value if key == "@context" else self._values(key, value)
            for key, value in node.items()
        }

    def _values(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._values(key, item) for item in value]
        if isinstance(value, dict):
            names = self._names(key, value["@id"]) if value.keys() == {"@id"} else None
            return names or self.split(value)
        return self._names(key, value) or value

    def _names(self, key: str, text: Any) -> list[dict[str, str]] | None:
        if not isinstance(text, str) or len(names := _SEPARATOR.split(text.strip(",; "))) < 2:
            return None
        if name_in(self._context.expand(key) or key) not in self._references:
            return None
        if not all(iri_in(name, self._context) for name in names):
            return None
        self._warnings.append(
            f"{key} has {len(names)} names in one string, and each was read apart. Send a list."
        )
        return [{"@id": name} for name in names]


@lru_cache(maxsize=8)
def _fields(ontology: Ontology) -> list[Field]:
    return [field for kind in action_classes(ontology).values() for field in kind.all_fields]


class _OddKeys(NamedTuple):
    aliases: set[str]
    maps: set[str]
    """Of the fields that take an object of records by id."""
    whole: set[str]
    """Of the fields of the type `rdf:JSON`, unless another field has the same name."""


@lru_cache(maxsize=8)
def _odd_keys(ontology: Ontology) -> _OddKeys:
    fields = _fields(ontology)
    others = {name for f in fields if f.datatype != RDF.JSON for name in f.names}
    return _OddKeys(
        aliases={f.alias for f in fields if f.alias},
        maps={name for f in fields if f.keyed_by and not f.key for name in f.names},
        whole={name for f in fields for name in f.names} - others,
    )


@lru_cache(maxsize=8)
def _reference_keys(ontology: Ontology) -> frozenset[str]:
    fields = _fields(ontology)
    texts = {field.name for field in fields if field.datatype}
    return frozenset(f.name for f in fields if takes_nodes(f, ontology) and f.name not in texts)


@lru_cache(maxsize=8)
def _aliases(ontology: Ontology) -> dict[str, str]:
    taken = {field.name for field in _fields(ontology)}
    return {name: f"@{name}" for name in ("id", "type") if name not in taken}


def takes_nodes(field: Field, ontology: Ontology) -> bool:
    return field.is_reference or text_of(field.path) in ontology.vocabulary.object_properties
