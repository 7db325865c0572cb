"""Outline an action class for each tool of an MCP server, from its JSON Schema."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from doxa.errors import BadInput
from doxa.features.ontologies.drafts.links import is_named_after, keyed_classes
from doxa.features.ontologies.drafts.outline import Outline, Property, Shape, class_name, singular
from doxa.rdf.terms import Term, literal
from doxa.rdf.values import NoValue, regexes
from doxa.rdf.vocabulary import RDF, XSD

_DATATYPES = {
    "string": XSD.string,
    "integer": XSD.integer,
    "number": XSD.decimal,
    "boolean": XSD.boolean,
}
_FORMATS = {"date": XSD.date, "date-time": XSD.dateTime, "time": XSD.time}
_BOUNDS = {
    "minimum": "minInclusive",
    "maximum": "maxInclusive",
    "exclusiveMinimum": "minExclusive",
    "exclusiveMaximum": "maxExclusive",
}
_MAKING = ("create", "add", "new", "register")


def outline_tools(outline: Outline, answer: Any) -> None:
    """`answer` is that to `tools/list`, with or without its JSON-RPC envelope."""
    result = _member(answer, "result", dict) or answer
    if tools := result if isinstance(result, list) else _member(result, "tools", list):
        for tool in tools:
            _Tool(outline, tool)
        return
    raise BadInput(
        "bad-tools", 'The file lists no tools. Give an MCP answer: {"tools": [{"name": …}]}.'
    )


class _Tool:
    def __init__(self, outline: Outline, tool: Any) -> None:
        name, schema = _member(tool, "name", str), _member(tool, "inputSchema", dict)
        if not name or not isinstance(tool.get("inputSchema"), dict):
            raise BadInput("bad-tools", f"Each tool needs a name and an inputSchema: {tool!s:.80}")
        self._outline, self._root = outline, schema
        self.shape = outline.add(class_name(name), f"{class_name(name)}Action")
        self.shape.is_class, self.shape.tool = True, name
        self.shape.description = _member(tool, "description", str)
        self._fill(self.shape, *self._resolved(schema, ()))

    def _fill(self, shape: Shape, schema: Any, within: tuple[str, ...]) -> None:
        for name, given in _member(schema, "properties", dict).items():
            if not name:
                raise BadInput("bad-tools", f"An argument of {self.shape.tool} has no name.")
            found = shape.properties[name] = Property(name)
            own, inside = self._resolved(given, within)
            found.description = _member(own, "description", str)
            is_required = name in _member(schema, "required", list) and not own.get("nullable")
            found.min_count = int(is_required)
            if own.get("type") == "array":
                found.min_count *= max(_member(own, "minItems", int), 0)
                found.max_count = max(_member(own, "maxItems", int), 0) or None
                found.keeps_repeats = not own.get("uniqueItems")
                own, inside = self._resolved(own.get("items"), inside)
            self._describe(shape, found, own, inside)

    def _describe(
        self, holder: Shape, found: Property, schema: dict[str, Any], within: tuple[str, ...]
    ) -> None:
        kind = _member(schema, "type", str)
        choices = [schema["const"]] if "const" in schema else _member(schema, "enum", list)
        if _member(schema, "properties", dict):
            found.nested = self._outline.add_nested(holder, found.name, found.max_count != 1)
            found.keeps_repeats = False
            self._fill(found.nested, schema, within)
        elif kind in ("object", "array"):
            found.datatype, found.keeps_repeats = RDF.JSON, False
            found.note = "It is kept whole. To check its fields, name them with an sh:node."
        elif not choices and kind in ("string", "integer") and (target := self._target(found.name)):
            found.target = target
        else:
            found.datatype = _DATATYPES.get(kind)
            if kind == "string":
                found.datatype = _FORMATS.get(_member(schema, "format", str), XSD.string)
            if not (kind or choices):
                found.note = "Its schema has no one type. For objects, add an sh:node."
            found.limits = _limits(schema, choices, found.datatype)

    def _resolved(
        self, given: Any, within: tuple[str, ...]
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        """With `$ref` followed, and `null` taken out of its alternatives."""
        schema = dict(given) if isinstance(given, dict) else {}
        if isinstance(schema.get("type"), list):
            schema["anyOf"] = [{"type": kind} for kind in schema.pop("type")]
        ways = [way for word in ("anyOf", "oneOf", "allOf") for way in _member(schema, word, list)]
        rest = {k: v for k, v in schema.items() if k not in ("$ref", "anyOf", "oneOf", "allOf")}
        real = [way for way in ways if _member(way, "type", str) != "null"]
        rest["nullable"] = rest.get("nullable") or len(real) < len(ways)
        if reference := _member(schema, "$ref", str):
            if reference in within:
                return rest | {"type": "object"}, within
            target = self._root
            for step in reference.split("/")[1:]:
                target = _member(target, step, dict)
            real, within = [target], (*within, reference)
        if len(real) == 1:
            inner, within = self._resolved(real[0], within)
            return inner | {k: v for k, v in rest.items() if k != "nullable" or v}, within
        return rest, within

    def _target(self, name: str) -> Shape | None:
        """The class that an argument names a stored record of."""
        verb, _, subject = singular(self.shape.tool or "").partition("_")
        keys = keyed_classes(self._outline)
        records = (s for s in self._outline.shapes if not s.tool)
        found = {
            *(s for s, key in keys.items() if is_named_after(name, s, key)),
            *(s for s, key in keys.items() if (name, subject) == (key.name, singular(s.name))),
        } or {p.target for s in records if (p := s.properties.get(name)) and p.target}
        # The record that a tool makes is not stored yet.
        found = {s for s in found if verb not in _MAKING or subject != singular(s.name)}
        return found.pop() if len(found) == 1 else None


def _limits(schema: dict[str, Any], choices: list[Any], datatype: Term | None) -> list[str]:
    limits = []
    if values := [choice for choice in choices if isinstance(choice, str | int | Decimal)]:
        limits.append(f"sh:in ( {' '.join(_turtle(value, datatype) for value in values)} )")
    if datatype in (XSD.integer, XSD.decimal):
        given = (word for word in _BOUNDS if type(schema.get(word)) in (int, Decimal))
        limits += (f"sh:{_BOUNDS[word]} {_turtle(schema[word])}" for word in given)
    if datatype == XSD.string:
        lengths = ((word, _member(schema, word, int)) for word in ("minLength", "maxLength"))
        limits += (f"sh:{word} {length}" for word, length in lengths if length > 0)
        if pattern := _member(schema, "pattern", str):
            with suppress(NoValue):  # JavaScript has patterns that SHACL has not.
                regexes.compiled(pattern, "")
                limits.append(f"sh:pattern {literal(pattern)}")
    return limits


def _turtle(value: str | int | Decimal, datatype: Term | None = None) -> str:
    if isinstance(value, str):
        return literal(value, datatype)
    return str(value).lower()


def _member(holder: Any, name: str, kind: type) -> Any:
    """An empty one, if it is missing or of another type."""
    found = holder.get(name) if isinstance(holder, dict) else None
    return found if type(found) is kind else kind()
