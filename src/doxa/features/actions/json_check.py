"""Find where the gate would see something else in an action's JSON than its tool will.

A tool reads plain JSON: it takes `amount` to be the amount, whatever `@context` says. So a context
may give a meaning to a name that has none, but may not change or hide one that has.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from doxa.features.actions.documents import PLAIN, Document, as_given, iri_in, name_in, takes_nodes
from doxa.features.actions.recognition import respelt
from doxa.packs.forms import Field
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.jsonld.contexts import Context, Definition
from doxa.rdf.formats.jsonld.members import Member
from doxa.rdf.graph import holds, objects, subjects
from doxa.rdf.terms import Term, text_of
from doxa.rdf.values import read
from doxa.rdf.vocabulary import DOXA, NUMBERS, RDF, SH, XSD, local_name

_MAPS = {"@index", "@id", "@type", "@language"}
_MATCHING = (SH.hasValue, SH["in"], SH["not"], SH.disjoint)
_QUANTITIES = NUMBERS | {
    XSD[name]
    for name in ("date", "time", "dateTime", "duration", "dayTimeDuration", "yearMonthDuration")
}


class JsonCheck:
    """The faults that show in the JSON, and leave no trace in its triples."""

    def __init__(self, document: Document, ontology: Ontology) -> None:
        self._document, self._ontology = document, ontology
        self._plain = Context(ontology.prefixes)
        self.faults: list[tuple[Term, Term, str]] = []
        """The constraint, the path and the message of each."""
        self.warnings: list[str] = []

    def check(self, member: Member, fields: list[Field]) -> None:
        """`fields` are those of the member's object."""
        found = _field_of(member, fields)
        if cause := next(self._causes(member, fields), None):
            message = (
                f"The gate would not see {member.key} as it was sent: JSON-LD {cause}. "
                "Send plain JSON, or take that out of the @context."
            )
            path = found.path if found else PLAIN[quote(member.key, safe=":/@")]
            self.faults.append((DOXA.HiddenField, path, message))
        elif found and found.datatype != RDF.JSON and any(map(_is_list_in_text, member.scalars)):
            self._note_list_in_text(member, found)

    def _note_list_in_text(self, member: Member, holder: Field) -> None:
        """Some tools would parse such a string, and take values that the gate did not count."""
        if isinstance(member.value, str) and holder.max_count != 1:
            message = (
                f"{member.key} is a list written as a string. Send a JSON array, without quotes. "
                "If it is one text, put that string in an array."
            )
            self.faults.append((DOXA.ListAsString, holder.path, message))
        else:
            self.warnings.append(
                f"{member.key} has a string that looks like a list. It was read as one text."
            )

    def _causes(self, member: Member, fields: list[Field]) -> Iterator[str]:
        """What the context does to a key that it should not."""
        meaning = member.definition.iri
        if meaning is None or meaning == "@index":
            yield "drops its value"
            return
        if not self._keeps_its_field(member, fields):
            yield f"makes it stand for {self._show(meaning)}"
        elif meaning in ("@id", "@type"):
            yield from self._renamed(member, by_terms=meaning == "@type")
        elif field := _field_of(member, fields):
            for definition in member.definition, member.definition_for_values:
                yield from self._reshaped(member, definition, field)
                yield from self._retyped(member, definition, field)
                if definition.type in ("@id", "@vocab") or takes_nodes(field, self._ontology):
                    yield from self._renamed(member, by_terms=definition.type == "@vocab")

    def _keeps_its_field(self, member: Member, fields: list[Field]) -> bool:
        key, meaning = member.key, member.definition.iri or ""
        if key.startswith("@") or all(name_in(key) not in field.names for field in fields):
            return True
        if meaning.startswith("@") or name_in(meaning) != name_in(key):
            return False
        # Of two fields with one name, a prefix tells which is meant.
        return len({f"<{self._plain.expand(key)}>", f"<{meaning}>"} & {f.path for f in fields}) < 2

    def _reshaped(self, member: Member, definition: Definition, field: Field) -> Iterator[str]:
        if definition.reverse:
            yield "reverses it"
        if definition.type == "@json" and field.datatype != RDF.JSON:
            yield "makes its value one piece of text"
        if "@list" in definition.containers and not (field.node and RDF.first in field.node.fields):
            yield "makes its values one list"
        maps = _MAPS - {"@language"} if field.datatype == RDF.langString else _MAPS
        if isinstance(member.value, dict) and maps.intersection(definition.containers):
            yield "makes its value a map, whose keys are no fields"

    def _retyped(self, member: Member, definition: Definition, field: Field) -> Iterator[str]:
        """Where no `sh:datatype` would refuse it, `"root"@en` gets past a ban on `"root"`."""
        is_reference = takes_nodes(field, self._ontology)
        if field.datatype or not (is_reference or _is_matched(field.path, self._ontology)):
            return
        kind, language = definition.type, member.context_for_values.language_of(definition)
        for value in member.scalars:
            if kind in ("@id", "@vocab"):
                if isinstance(value, str) and not (is_reference or iri_in(value, self._plain)):
                    yield f"makes {value!r} an IRI"
            elif kind and not kind.startswith("@"):
                if not _is_of_type(value, f"<{kind}>"):
                    yield f"gives its value the type {self._show(kind)}"
            elif language and isinstance(value, str) and not is_reference:
                yield f"gives its value the language {language}"

    def _renamed(self, member: Member, by_terms: bool) -> Iterator[str]:
        """Values that name one thing in plain JSON, and another here."""
        for text in (value.strip() for value in member.scalars if isinstance(value, str)):
            usual = iri_in(text, self._plain)
            if usual not in (None, text) and holds(self._document.graph, None, None, f"<{text}>"):
                yield f"makes {text!r} stand for itself, without its prefix's namespace"
            for context in member.context_for_values, self._document.context:
                meant = context.expand(text) if by_terms else iri_in(text, context)
                if meant is None:
                    changed = by_terms or bool(usual)
                elif usual:
                    changed = respelt(f"<{meant}>") != respelt(f"<{usual}>")
                else:
                    changed = name_in(meant) != text and text in _names(self._ontology)
                if changed:
                    yield f"makes {text!r} stand for {self._show(meant) if meant else 'nothing'}"

    def _show(self, meaning: str) -> str:
        return meaning if meaning.startswith("@") else as_given(f"<{meaning}>", self._ontology)


def _field_of(member: Member, fields: list[Field]) -> Field | None:
    meaning = member.definition.iri or ""
    named = [field for field in fields if name_in(meaning) in field.names]
    return min(named, key=lambda field: field.path != f"<{meaning}>", default=None)


def _is_list_in_text(value: object) -> bool:
    """Whether this is a string that holds an array, with double or single quotes."""
    if not isinstance(value, str) or not value.lstrip().startswith("["):
        return False
    for text in value, value.replace('"', "").replace("'", '"'):
        with suppress(ValueError, RecursionError):
            return isinstance(json.loads(text), list)
    return False


def _is_of_type(value: Any, datatype: Term) -> bool:
    """Whether a datatype only says what a JSON value plainly is."""
    if isinstance(value, bool):
        return datatype == XSD.boolean
    if not isinstance(value, str):
        return datatype in NUMBERS
    return datatype == XSD.string or (datatype in _QUANTITIES and read(value, datatype) is not None)


@lru_cache(maxsize=256)
def _is_matched(path: Term, ontology: Ontology) -> bool:
    """Whether some constraint may compare the values of a property with given ones."""
    graph = ontology.graph
    queries = (*objects(graph, None, SH.select), *objects(graph, None, SH.ask))
    return any(local_name(path) in text_of(query) for query in queries) or any(
        holds(graph, shape, keyword, None)
        for shape in subjects(graph, SH.path, path)
        for keyword in _MATCHING
    )


@lru_cache(maxsize=8)
def _names(ontology: Ontology) -> frozenset[str]:
    return frozenset(local_name(term) for term in ontology.terms)
