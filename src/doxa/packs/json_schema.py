"""A JSON Schema for an action in plain JSON.

It holds only what the gate demands too, so it never turns away a value that the gate would take.
Whether a well-formed action conforms still depends on the store.
"""

import math
from collections.abc import Mapping
from typing import Any

from doxa.packs.action_classes import ActionClass
from doxa.packs.forms import Field, Form, Key
from doxa.packs.shapes import all_objects
from doxa.rdf.graph import Graph, holds
from doxa.rdf.terms import Term, text_of
from doxa.rdf.values import Number, value_of
from doxa.rdf.vocabulary import FRACTIONS, NUMBERS, RDF, SH, XSD, shorten

Schema = dict[str, Any]

_NUMBER_AS_TEXT = r"^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*$"
_FORMATS = {XSD.date: "date", XSD.dateTime: "date-time", XSD.duration: "duration"}
_LIMITS = {
    SH.minInclusive: ("minimum", max),
    SH.minExclusive: ("exclusiveMinimum", max),
    SH.maxInclusive: ("maximum", min),
    SH.maxExclusive: ("exclusiveMaximum", min),
}
_LENGTHS = {SH.minLength: ("minLength", max), SH.maxLength: ("maxLength", min)}


def action_schema(action: ActionClass, prefixes: Mapping[str, str]) -> Schema:
    """The body of `POST /actions`."""
    fields = fields_schema(action, prefixes)
    names = [_name(action.term, prefixes), action.name, text_of(action.term)]
    keywords = {"@type": {"enum": list(dict.fromkeys(names))}, "@id": {"type": "string"}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **fields,
        "properties": {**keywords, "@context": {}, **fields["properties"]},
        "required": ["@type", *fields["required"]],
    }


def fields_schema(action: ActionClass, prefixes: Mapping[str, str]) -> Schema:
    """The fields alone, as the arguments of a tool that implies the action's type."""
    heading = {"title": action.name, "description": action.description}
    return _given(heading) | _object(action.form, prefixes, within=())


def _object(
    form: Form, prefixes: Mapping[str, str], within: tuple[Form, ...], implied: Term | None = None
) -> Schema:
    fields = list(form.fields.values())
    names = [field.name for field in fields]
    keys = [f.name if names.count(f.name) == 1 else _name(f.path, prefixes) for f in fields]
    keyed = dict(zip(keys, fields, strict=True))
    return {
        "type": "object",
        "properties": {
            key: _values(form.graph, field, prefixes, (*within, form))
            for key, field in keyed.items()
        },
        "required": [
            key for key, field in keyed.items() if field.min_count and field.path != implied
        ],
        "additionalProperties": False,
    }


def _values(
    graph: Graph, field: Field, prefixes: Mapping[str, str], within: tuple[Form, ...]
) -> Schema:
    one = _node(field, prefixes, within) if field.is_reference else _literal(graph, field)
    if field.max_count != 1:
        counts = _given({"minItems": field.min_count}) | (
            {} if field.max_count is None else {"maxItems": field.max_count}
        )
        several = {"type": "array", "items": one, **counts}
        ways = [several] if field.min_count > 1 else [several, one]
        if field.keyed_by and field.node and not field.key and field.node not in within:
            entry = _object(field.node, prefixes, within, implied=field.keyed_by)
            ways.append({"type": "object", "additionalProperties": entry})
        one = {"anyOf": ways} if len(ways) > 1 else several
    kinds = " and ".join(_name(kind, prefixes) for kind in field.classes)
    hint = f"Names an instance of {kinds}." if kinds and not field.node else ""
    if key := field.key:
        names = " and ".join(part.name for part in key.fields)
        hint = f"The {names} of a stored {kinds or _name(key.kind, prefixes)}."
    return _given({"description": f"{field.description} {hint}".strip()}) | one


def _node(field: Field, prefixes: Mapping[str, str], within: tuple[Form, ...]) -> Schema:
    if field.choices:
        spellings = [*(_name(c, prefixes) for c in field.choices), *map(text_of, field.choices)]
        return {"type": "string", "enum": list(dict.fromkeys(spellings))}
    if field.key:
        return _id(field.key)
    if not field.node:
        return {"type": "string"}
    if field.node in within:
        return {"type": ["object", "string"]}
    nested = _object(field.node, prefixes, within)
    nested["properties"] = {"@type": {"type": "string"}, **nested["properties"]}
    if field.node.wraps_a_value:
        return {"anyOf": [nested["properties"][field.node.fields[RDF.value].name], nested]}
    return {"anyOf": [nested, {"type": "string"}]}


def _id(key: Key) -> Schema:
    """Text always names a record: as its id, or as its IRI."""
    text = {"type": "string"}
    if len(key.fields) > 1:
        parts = {field.name: {"anyOf": [text, {"type": "number"}]} for field in key.fields}
        return {"anyOf": [{"type": "object", "properties": parts, "required": [*parts]}, text]}
    return text if key.fields[0].datatype == XSD.string else {"anyOf": [{"type": "number"}, text]}


def _literal(graph: Graph, field: Field) -> Schema:
    """A number may come as text, which is how a client keeps a long decimal exact."""
    if field.choices:
        return {"enum": [as_json(choice) for choice in field.choices]}
    if field.datatype in NUMBERS:
        kind = "number" if field.datatype in FRACTIONS else "integer"
        return {"type": [kind, "string"], "pattern": _NUMBER_AS_TEXT, **_limits(graph, field)}
    if field.datatype == RDF.JSON:
        return {"anyOf": [{"type": kind} for kind in ("object", "array", "string")]}
    if field.datatype == XSD.boolean:
        return {"type": "boolean"}
    if field.datatype is None:
        return {"type": ["string", "number", "boolean"], **_limits(graph, field)}
    text = {"type": "string", **_given({"format": _FORMATS.get(field.datatype)})}
    plain = (shape for shape in field.required if not holds(graph, shape, SH.flags, None))
    if patterns := all_objects(graph, plain, SH.pattern):
        text["pattern"] = text_of(patterns[0])
    return text | _limits(graph, field, _LENGTHS)


def _limits(graph: Graph, field: Field, keywords: Mapping[Term, Any] = _LIMITS) -> Schema:
    def numbers(keyword: Term) -> list[float]:
        given = map(as_json, all_objects(graph, field.required, keyword))
        return [number for number in given if type(number) in (int, float)]

    return {
        name: tightest(found)
        for keyword, (name, tightest) in keywords.items()
        if (found := numbers(keyword))
    }


def as_json(term: Term) -> Any:
    """A literal as plain JSON would give it."""
    found = value_of(term)
    if isinstance(found, Number) and math.isfinite(found.exact):
        return int(found.exact) if found.datatype == XSD.integer else float(found.exact)
    return found if isinstance(found, bool) else text_of(term)


def _name(term: Term, prefixes: Mapping[str, str]) -> str:
    return shorten(term, prefixes).strip("<>")


def _given(keywords: Schema) -> Schema:
    return {keyword: given for keyword, given in keywords.items() if given}
