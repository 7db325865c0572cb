"""JSON-LD contexts: resolved without the network, and tracked to learn what a key means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from doxa.errors import BadInput
from doxa.rdf.formats.jsonld import schema_org
from doxa.rdf.vocabulary import PREFIXES

LocalContext: TypeAlias = dict[str, Any] | None
"""One context object with nothing remote in it. `None` forgets those before it."""

# pyoxigraph follows definitions by recursion, so a long enough chain would end the process.
_LONGEST_CHAIN = 32


@dataclass(frozen=True)
class Vocabulary:
    """What the installed packs add to every JSON-LD document."""

    prefixes: Mapping[str, str] = field(default_factory=lambda: dict(PREFIXES))
    object_properties: frozenset[str] = frozenset()
    """IRIs, without angle brackets, of the properties under which a prefixed name is an IRI."""
    contexts: Mapping[str, Any] = field(default_factory=dict)
    """The document registered for each remote context's URL."""
    schema_org: Mapping[str, Any] = field(default_factory=schema_org.context)


def resolve_context(context: Any, vocabulary: Vocabulary) -> list[LocalContext]:
    """The value of an `@context` as a flat list, with every remote context written out."""
    return _resolve(context, vocabulary, ())


def _resolve(context: Any, vocabulary: Vocabulary, within: tuple[str, ...]) -> list[LocalContext]:
    match context:
        case None:
            return [None]
        case list():
            return [local for item in context for local in _resolve(item, vocabulary, within)]
        case str() if context in within:
            raise _bad_context(f"The context {context!r} includes itself. Break the cycle.")
        case str():
            return _resolve(_registered(context, vocabulary), vocabulary, (*within, context))
        case {"@import": url}:
            imported = _resolve(url, vocabulary, within) if isinstance(url, str) else []
            if len(imported) != 1 or imported[0] is None:
                raise _bad_context("@import must be the URL of a context that is one object.")
            own = {key: value for key, value in context.items() if key != "@import"}
            return _resolve(imported[0] | own, vocabulary, within)
        case dict():
            _check_chains(context)
            return [_with_scoped_resolved(context, vocabulary, within)]
    raise _bad_context(f"A context must be an object, a URL or null, not {context}.")


def _with_scoped_resolved(
    context: dict[str, Any], vocabulary: Vocabulary, within: tuple[str, ...]
) -> dict[str, Any]:
    return context | {
        name: definition | {"@context": _resolve(definition["@context"], vocabulary, within)}
        for name, definition in context.items()
        if isinstance(definition, dict) and "@context" in definition
    }


def _check_chains(context: dict[str, Any]) -> None:
    """Refuse names that are defined through one another in a circle, or at great length."""
    names = {name for name in context if not name.startswith("@")}
    needs = {name: names.intersection(_mentions(name, context[name])) for name in names}
    for _ in range(_LONGEST_CHAIN):
        if not (names := {needed for name in names for needed in needs[name]}):
            return
    raise _bad_context(
        f"The context defines {min(names)!r} in a circle or a long chain. Give it a full IRI."
    )


def _mentions(name: str, definition: Any) -> Iterator[str]:
    entry = definition if isinstance(definition, dict) else {"@id": definition}
    for text in (name, *(entry.get(key) for key in ("@id", "@reverse", "@type", "@index"))):
        if isinstance(text, str):
            if text != name:
                yield text
            prefix, colon, rest = text.partition(":")
            if colon and not rest.startswith("//"):
                yield prefix


def _registered(url: str, vocabulary: Vocabulary) -> Any:
    if url in vocabulary.contexts:
        document = vocabulary.contexts[url]
        return document.get("@context", document) if isinstance(document, dict) else document
    if schema_org.URL.fullmatch(url):
        return vocabulary.schema_org
    raise BadInput(
        "remote-context",
        f"The context {url!r} is not registered, and Doxa never fetches one. "
        "Write it into the document, or register it in a pack with doxa:context.",
    )


def _bad_context(detail: str) -> BadInput:
    return BadInput("bad-context", detail)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Definition:
    """What a context says of one name."""

    iri: str | None
    """An IRI or a keyword; `None` where the context switches the name off."""
    type: str | None = None
    containers: tuple[Any, ...] = ()
    scoped: tuple[LocalContext, ...] = ()
    reverse: bool = False
    language: str | None = None
    """Of its strings, in place of the context's. An empty one means that they have none."""


@dataclass(frozen=True)
class Context:
    """The names in force at one place in a document.

    It does not judge a context: an invalid one is for pyoxigraph to refuse.
    """

    prefixes: Mapping[str, str]
    """Those that are known without being declared."""
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    vocab: str | None = None
    language: str | None = None
    outer: Self | None = None
    """What nested nodes go back to, where this context does not propagate."""

    def updated(self, *contexts: LocalContext, propagate: bool = True) -> Self:
        """This context with those from `resolve_context` laid over it."""
        active = self
        for local in contexts:
            if local is None:
                active = replace(active, definitions={}, vocab=None, language=None)
            else:
                active = active._with(local)
                if len(contexts) == 1:
                    propagate = local.get("@propagate", propagate)
        return active if propagate or not contexts else replace(active, outer=self.outer or self)

    def expand(self, name: str) -> str | None:
        """The IRI or keyword that a key or type stands for, or the name if nothing maps it."""
        return self._expand(name, {})

    def expand_prefixed(self, name: str) -> str | None:
        """The IRI of a prefixed name, or `None` if its prefix is unknown."""
        return self._expand_prefixed(name, {})

    def definition_of(self, key: str) -> Definition:
        return self.definitions.get(key) or Definition(self.expand(key))

    def language_of(self, term: Definition) -> str | None:
        return self.language if term.language is None else term.language

    def _with(self, local: dict[str, Any]) -> Self:
        active = self
        if "@vocab" in local:
            vocab = local["@vocab"]
            active = replace(self, vocab=self.expand(vocab) if isinstance(vocab, str) else None)
        defined = {name: active._define(name, local) for name in local if not name.startswith("@")}
        language = local.get("@language", self.language)
        return replace(active, definitions={**self.definitions, **defined}, language=language)

    def _define(self, name: str, local: dict[str, Any]) -> Definition:
        entry = local[name] if isinstance(local[name], dict) else {}
        kind = entry.get("@type")
        iri = self._expand(name, local)
        if "@reverse" in entry and ((iri or "").startswith("@") or kind == "@json"):
            raise _bad_context(
                f"{name!r} reverses a keyword or JSON. Reverse a link between nodes."
            )
        return Definition(
            iri=iri,
            type=self._expand(kind, local) if isinstance(kind, str) else None,
            containers=tuple(as_list(entry.get("@container", []))),
            scoped=tuple(entry["@context"] or [{}]) if "@context" in entry else (),
            reverse="@reverse" in entry,
            language=(entry["@language"] or "") if "@language" in entry else None,
        )

    def _expand(self, name: str, local: dict[str, Any]) -> str | None:
        """`local` is the context being read, whose names may be defined by one another."""
        if name.startswith("@"):
            return name
        if name in local:
            target = local[name]
            if isinstance(target, dict):
                target = target.get("@reverse", target.get("@id", name))
            if target != name:
                return self._expand(target, local) if isinstance(target, str) else None
        elif name in self.definitions:
            return self.definitions[name].iri
        if ":" in name[1:]:
            return self._expand_prefixed(name, local) or name
        return (self.vocab or "") + name

    def _expand_prefixed(self, name: str, local: dict[str, Any]) -> str | None:
        prefix, colon, rest = name.partition(":")
        if not prefix or not colon or rest.startswith("//"):
            return None
        declared = prefix in local or prefix in self.definitions
        base = self._expand(prefix, local) if declared else self.prefixes.get(prefix)
        return base and base + rest
