"""Walk a document as a processor would, report what that would drop, and rewrite the rest."""

import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from doxa.errors import BadInput
from doxa.rdf.formats.jsonld.contexts import (
    Context,
    Definition,
    Vocabulary,
    as_list,
    resolve_context,
)
from doxa.rdf.formats.jsonld.members import Member, flattened
from doxa.rdf.formats.screening import Faults, iri_fault
from doxa.rdf.json_text import below
from doxa.rdf.vocabulary import SCHEMA, XSD

_UNDEFINED = Definition(None)
_GRAPH = Definition(None, containers=("@graph",))
_LIKE_A_KEYWORD = re.compile(r"@[a-zA-Z]*")
_VALUE_KEYWORDS = {"@value", "@type", "@language", "@direction", "@index"}
_MAP_CONTAINERS = ("@index", "@id", "@type", "@language")
_FLOATING_POINT = (f"{XSD}double", f"{XSD}float")
_LARGEST_EXPONENT = 308  # a double's


class Preprocessor:
    """Each method returns a prepared copy of one part, or `None` for a part that is skipped."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        faults: Faults,
        exact: bool,
        base: str | None,
        notice: Callable[[Member], None] | None,
    ) -> None:
        self._notice = notice
        self._base = base
        self._exact = exact
        self._vocabulary = vocabulary
        self._faults = faults
        self._prefixes: dict[str, Any] = {}
        """A context that the document refers to, and that is filled in last."""

    def text(self, document: Any) -> str:
        """Only the prefixes that appear are declared: one like `tel: <tel:>` spoils a context."""
        write = partial(json.dumps, self._document(document), default=float, allow_nan=False)
        bare = write(ensure_ascii=False)
        for prefix, base in self._vocabulary.prefixes.items():
            if prefix and (f'"{prefix}:' in bare or f'"{prefix}"' in bare):
                self._prefixes[prefix] = {"@id": base, "@prefix": True}
        return write()

    def _document(self, document: Any) -> Any:
        nodes = self._nodes(document, Context(self._vocabulary.prefixes), _GRAPH, "$")
        prepared = [self._declaring_prefixes(node) for node in nodes]
        # A lone @graph is the default graph only in an object that is not in a list.
        return prepared[0] if isinstance(document, dict) and len(prepared) == 1 else prepared

    def _declaring_prefixes(self, node: dict[str, Any]) -> dict[str, Any]:
        own = node.pop("@context", [])
        if isinstance(own, dict) and own.get("@propagate") is False:
            raise BadInput(
                "bad-context", "The outermost context must propagate. Remove @propagate."
            )
        return {"@context": [self._prefixes, *as_list(own)]} | node

    def _nodes(self, value: Any, context: Context, under: Definition, place: str) -> list[Any]:
        """The members of a graph, where a value or a list would belong to nothing."""
        nodes = []
        for item, at in flattened(value, place):
            if isinstance(item, dict):
                node, keys = self._object(item, context, under, at)
                if isinstance(node, list):
                    nodes += node
                    continue
                if [k for k in keys if node.get(keys[k]) not in (None, [], {})] == ["@id"]:
                    self._warn(at, f"nothing is said of {item[keys['@id']]!r}")
                if not keys.keys() & {"@value", "@list"}:
                    nodes.append(node)
                    continue
            if item is not None:
                self._fault(at, "this value belongs to no node. Put it under a key of an object")
        return nodes

    def _object(
        self, source: dict[str, Any], context: Context, under: Definition, place: str
    ) -> tuple[dict[str, Any] | list[Any], dict[str | None, str]]:
        """An object, and the key that it uses for each keyword.

        A set becomes a plain list, since pyoxigraph aborts the process on some sets.
        """
        prepared: dict[str, Any] = {}
        meanings = {context.expand(key) for key in source}
        # Against the standard, pyoxigraph keeps a type's context under a key that has its own.
        if context.outer and not under.scoped and "@value" not in meanings and meanings != {"@id"}:
            context = context.outer
        context = context.updated(*under.scoped)
        if "@context" in source:
            local = resolve_context(source["@context"], self._vocabulary)
            context = context.updated(*local)
            prepared["@context"] = self._guarded(local)
            source = {key: value for key, value in source.items() if key != "@context"}
        context = self._entered(source, context, under)

        keys = {context.expand(key): key for key in source}
        if "@value" in keys:
            return prepared | self._value_object(source, keys, context, place), keys
        if "@id" in keys and not self._is_name(source[keys["@id"]], below(place, keys["@id"])):
            return [], keys
        if "@set" in keys:
            if prepared or keys.keys() - {"@set", "@index"}:
                self._fault(place, "@set must stand alone. Move the other keys into its members")
                return [], keys
            members = as_list(source[keys["@set"]])
            return self._values(members, context, under, below(place, keys["@set"])), keys
        return prepared | self._members(source, context, under, place), keys

    def _entered(self, source: dict[str, Any], context: Context, under: Definition) -> Context:
        """The context in which an object's keys are read."""
        context = _scoped_by_types(source, context)
        if self._notice:
            for key, value in source.items():
                self._notice(Member(key, value, context, under.iri))
        return context

    def _guarded(self, contexts: list[Any]) -> Any:
        """Known prefixes outlast a null context, and a null term cannot swallow a value.

        The walk removes the keys that are switched off. Should pyoxigraph scope one differently,
        it meets an invalid IRI, which is reported.
        """
        restored: list[Any] = []
        for local in contexts:
            if local is None:
                restored += [None, self._prefixes]
            else:
                scoped = {
                    name: entry | {"@context": self._guarded(entry["@context"])}
                    for name, entry in local.items()
                    if isinstance(entry, dict) and "@context" in entry
                }
                off = {
                    name: {"@id": f"switched-off: {name}"}
                    for name, entry in local.items()
                    if entry in (None, {"@id": None}) and not re.search("[@:/]", name)
                }
                restored.append(local | scoped | off)
        return restored[0] if len(restored) == 1 else restored  # a list would ignore @propagate

    def _members(
        self, source: dict[str, Any], context: Context, under: Definition, place: str
    ) -> dict[str, Any]:
        prepared: dict[str, Any] = {}
        for key, value in source.items():
            at = below(place, key)
            match context.expand(key):
                case None:
                    self._warn(at, "the context switches this key off")
                case "@type" if isinstance(value, list | str):
                    kinds = [kind for kind in as_list(value) if self._is_term(kind, context, at)]
                    prepared[key] = [self._unshadowed(kind, context) for kind in kinds]
                case "@id" | "@type" | "@index":
                    prepared[key] = value
                case "@graph" | "@included":
                    prepared[key] = self._nodes(value, context, _GRAPH, at)
                case "@list":
                    prepared[key] = self._values(value, context, under, at)
                case "@reverse" if isinstance(value, dict):
                    inverses = [context.definitions.get(name, _UNDEFINED) for name in value]
                    if any(_holds_values(definition) for definition in inverses):
                        self._fault(at, "a list or a literal cannot be a subject. Remove @reverse")
                    else:
                        prepared[key] = self._members(value, context, _UNDEFINED, at)
                case "@nest" if all(isinstance(item, dict) for item in as_list(value)):
                    inner = context.updated(*context.definitions.get(key, _UNDEFINED).scoped)
                    prepared[key] = [
                        self._members(item, self._entered(item, inner, under), _UNDEFINED, within)
                        for item, within in flattened(value, at)
                    ]
                case str(keyword) if keyword.startswith("@"):
                    self._fault(at, f"{keyword} has no meaning here. Check its spelling and value")
                case str(iri) if ":" not in iri and context.vocab is None:
                    self._fault(
                        at,
                        f"no context maps the key {key!r}. "
                        "Define it in @context, or write it as a prefixed name",
                    )
                case str(iri) if ":" in iri and (cause := iri_fault(iri)):
                    self._fault(at, cause)
                case _:
                    value = self._property(value, context, context.definition_of(key), at)
                    if (name := self._unshadowed(key, context)) != key and name in source:
                        self._fault(at, f"{key!r} and {name!r} are one key. Keep one")
                    else:
                        prepared[name] = value
        return prepared

    def _property(self, value: Any, context: Context, under: Definition, place: str) -> Any:
        if under.type == "@json":
            return value
        is_map = any(container in under.containers for container in _MAP_CONTAINERS)
        if is_map and isinstance(value, list) and "@language" not in under.containers:
            # pyoxigraph would take each node of the list for a map.
            return {"@none": self._values(value, context, under, place)}
        if not is_map or not isinstance(value, dict):
            return self._values(value, context, under, place)
        prepared = {}
        for key, member in value.items():
            at, inner = below(place, key), context
            if "@language" in under.containers:
                if all(text is None or isinstance(text, str) for text in as_list(member)):
                    prepared[key] = member
                else:
                    self._fault(at, "a language map holds only strings. Give one")
                continue
            if "@index" not in under.containers:
                if key != "@none" and not self._is_name(key, at):
                    continue
                inner = context.outer or context
            if "@type" in under.containers:
                inner = inner.updated(*inner.definitions.get(key, _UNDEFINED).scoped)
            prepared[key] = self._values(member, inner, under, at)
        return prepared

    def _values(self, value: Any, context: Context, under: Definition, place: str) -> Any:
        if "@graph" in under.containers:
            return self._nodes(value, context, under, place)
        if isinstance(value, list):
            return [self._values(v, context, under, below(place, n)) for n, v in enumerate(value)]
        if isinstance(value, dict):
            return self._object(value, context, under, place)[0]
        if isinstance(value, str):
            return self._string(value, context.updated(*under.scoped), under, place)
        if _is_number(value):
            datatype = under.type if under.type and not under.type.startswith("@") else None
            return self._number(value, datatype, place)
        return value

    def _string(self, text: str, context: Context, under: Definition, place: str) -> Any:
        if under.type == "@id":
            if f"<{under.iri}>" in SCHEMA and not self._is_link(text):
                return {"@value": text}  # Publishers give a licence's name, or a URL template.
            return text if self._is_name(text, place) else None
        if under.type == "@vocab":
            return self._unshadowed(text, context) if self._is_term(text, context, place) else None
        if under.type is None and under.iri in self._vocabulary.object_properties:
            if iri := context.expand_prefixed(text):
                return {"@id": iri} if self._is_name(iri, place) else None
            if re.match(r"_:|urn:|\w+://", text):
                return {"@id": text}
        return text

    def _number(self, number: float | Decimal, datatype: str | None, place: str) -> Any:
        """A number that pyoxigraph would round to a double is handed to it as text."""
        exact = Decimal(str(number))
        if not exact.is_finite() or abs(exact.adjusted()) > _LARGEST_EXPONENT or math.isinf(exact):
            self._fault(place, f"the number {exact:.6g} is out of range. Write it as a string")
            return None
        whole = exact == exact.to_integral_value()
        if self._exact and datatype is None and not isinstance(number, int):
            datatype = f"{XSD}decimal"
        if datatype in _FLOATING_POINT or (datatype is None and not isinstance(number, int)):
            return number
        if whole and datatype != f"{XSD}decimal":
            exact = exact.to_integral_value()
        return {"@value": f"{exact:f}", "@type": datatype or f"{XSD}integer"}

    def _value_object(
        self, source: dict[str, Any], keys: dict[str | None, str], context: Context, place: str
    ) -> dict[str, Any]:
        prepared = {}
        for key, value in source.items():
            meaning = context.expand(key)
            if meaning == "@direction":
                self._warn(place, "RDF 1.1 keeps no @direction")
            elif meaning in _VALUE_KEYWORDS:
                prepared[key] = value
            else:
                self._fault(below(place, key), "a value object takes no such key. Remove it")
        value, kind = source[keys["@value"]], source.get(keys.get("@type", "@type"))
        datatype = context.expand(kind) if isinstance(kind, str) else None
        if value is None and kind is not None and datatype != "@json":
            self._warn(place, f"this {kind} has no value")
        elif kind is not None and datatype != "@json":
            if not datatype or datatype.startswith("@"):
                self._fault(place, f"{kind!r} is not a datatype. Give one IRI")
                return {"@value": None}
            if _is_number(value):
                number = self._number(value, datatype, place)
                prepared[keys["@value"]] = number["@value"] if isinstance(number, dict) else number
        return prepared

    def _is_link(self, text: str) -> bool:
        if not text or text.startswith("@"):
            return False
        is_relative = self._base and ":" not in text.partition("/")[0]
        return text.startswith("_:") or not iri_fault(f"x:/{text}" if is_relative else text)

    def _is_name(self, name: Any, place: str) -> bool:
        if isinstance(name, str) and not _LIKE_A_KEYWORD.fullmatch(name):
            return True
        self._fault(
            place, f"{str(name)[:80]!r} cannot name a node or a type. Give an IRI, as a string"
        )
        return False

    def _is_term(self, name: Any, context: Context, place: str) -> bool:
        """As `_is_name`, where the context's terms apply."""
        if not self._is_name(name, place):
            return False
        if (iri := context.expand(name)) is None:
            self._warn(place, f"the context switches {name!r} off")
        return iri is not None and self._is_name(iri, place)

    def _unshadowed(self, name: str, context: Context) -> str:
        """The key `schema` must not pick up the meaning of the prefix that Doxa declares."""
        if name and name in self._vocabulary.prefixes and name not in context.definitions:
            return (context.vocab or "./") + name
        return name

    def _warn(self, place: str, cause: str) -> None:
        self._faults.warn(f"{self._faults.name}: at {place}, {cause}.")

    def _fault(self, place: str, cause: str) -> None:
        self._faults.report(f"at {place}, {cause}", code="bad-jsonld")


def _scoped_by_types(source: dict[str, Any], context: Context) -> Context:
    values = [value for key, value in source.items() if context.expand(key) == "@type"]
    kinds = sorted(kind for value in values for kind in as_list(value) if isinstance(kind, str))
    scoped = context
    for kind in kinds:
        scoped = scoped.updated(*context.definitions.get(kind, _UNDEFINED).scoped, propagate=False)
    return scoped


def _holds_values(term: Definition) -> bool:
    return term.type == "@json" or "@list" in term.containers or "@language" in term.containers


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
