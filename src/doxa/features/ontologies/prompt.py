"""The schema as Markdown for a model's prompt: a few hundred tokens a pack."""

import re
from collections.abc import Iterator, Sequence

from doxa.packs.results import (
    ActionDescription,
    ClassDescription,
    FieldDescription,
    Named,
    PackDescription,
    PredicateDescription,
    RuleDescription,
    Schema,
)
from doxa.rdf.vocabulary import PREFIXES

_WithFields = ClassDescription | ActionDescription | FieldDescription

# A vocabulary that takes more characters than this is cut down to its names and required fields.
_ROOMY = 1600
# The gate's wording of constraints that the list of fields shows already.
_IN_FIELDS = re.compile(r" (at (least|most) 1 value|be a valid|instance of|one of|conform to)\b")


def as_markdown(schema: Schema) -> str:
    """Shorten what `describe_packs` returns. Actions and their rules are never cut."""
    sections = ["\n".join(_pack(schema, pack)).strip() for pack in schema["packs"]]
    legend = "Fields take one value; `?` marks an optional one and `[]` a list."
    return "\n\n".join([*sections, legend]) + "\n"


def _pack(schema: Schema, pack: PackDescription) -> Iterator[str]:
    classes = [entry for entry in schema["classes"] if entry["pack"] == pack["name"]]
    predicates = [entry for entry in schema["predicates"] if entry["pack"] == pack["name"]]
    actions = [entry for entry in schema["actions"] if entry["pack"] == pack["name"]]
    yield f"# {pack['name']}"
    if pack["description"]:
        yield pack["description"]
    names = {entry["name"].partition(":")[0] for entry in (*classes, *predicates, *actions)}
    for prefix, base in pack["prefixes"].items():
        if prefix in names and (prefix not in PREFIXES or base.startswith("urn:")):
            yield f"`{prefix}:` is <{base}>."

    preconditions = [rule for action in actions for rule in action["rules"]]
    rules = [rule for rule in pack["rules"] if rule not in preconditions]
    vocabulary = [
        *_classes(classes),
        *_predicates(predicates, [*classes, *actions]),
        *_rules(rules),
    ]
    yield from vocabulary if sum(map(len, vocabulary)) <= _ROOMY else _outline(classes, predicates)
    for kind, meaning in schema["kinds"].items():
        if named := [entry["name"] for entry in (*classes, *predicates) if entry["kind"] == kind]:
            yield f"- {kind} ({meaning.rstrip('.').lower()}): {', '.join(named)}"
    if actions:
        yield "\n## Actions"
    yield from (line for action in actions for line in _action(action))


def _classes(classes: list[ClassDescription]) -> Iterator[str]:
    if classes:
        yield "\n## Classes and predicates"
    for entry in classes:
        above = f" (a {', '.join(entry['superclasses'])})" if entry["superclasses"] else ""
        yield f"- {entry['name']}{above}{_fields(entry['fields'])}{_said(entry)}"


def _predicates(
    predicates: list[PredicateDescription], owners: Sequence[_WithFields]
) -> Iterator[str]:
    """Those that no class or action shows as a field, or that have more to say."""
    shown = set(_shown(owners))
    bare = []
    for entry in predicates:
        name = entry["name"] + (" (no cycles)" if entry["acyclic"] else "")
        if entry["description"]:
            yield f"- {name}{_said(entry)}"
        elif name not in shown:
            bare.append(name)
    if bare:
        yield f"- Other predicates: {', '.join(bare)}"


def _shown(owners: Sequence[_WithFields]) -> Iterator[str]:
    for owner in owners:
        yield from (field["predicate"] for field in owner["fields"])
        yield from _shown(owner["fields"])


def _outline(
    classes: list[ClassDescription], predicates: list[PredicateDescription]
) -> Iterator[str]:
    yield "\n## Classes, with their required fields"
    required = ([field for field in entry["fields"] if field["min"]] for entry in classes)
    yield ", ".join(
        entry["name"] + (f"({', '.join(field['name'] for field in fields)})" if fields else "")
        for entry, fields in zip(classes, required, strict=True)
    )
    shown = set(_shown(classes))
    if others := [entry["name"] for entry in predicates if entry["name"] not in shown]:
        yield f"\nOther predicates: {', '.join(others)}"
    yield "\n`GET /schema` as JSON has every field and rule."


def _action(action: ActionDescription) -> Iterator[str]:
    notes = [f"{action['proposer'].lower()}s may commit"]
    notes += ["on their own beliefs"] if action["scope"] == "Beliefs" else []
    notes += ["a person must approve"] if action["needs_approval"] else []
    yield f"- {action['name']}{_fields(action['fields'])} ({', '.join(notes)}){_said(action)}"
    yield from (f"  {line}" for line in _rules(action["rules"]))


def _rules(rules: list[RuleDescription]) -> Iterator[str]:
    for rule in rules:
        unworded = [line for line in rule["constraints"] if not _IN_FIELDS.search(line)]
        lines = [rule["description"]] if rule["description"] else rule["messages"] + unworded
        yield from (f"- {line}{'' if rule['blocks'] else ' (Only a warning.)'}" for line in lines)


def _fields(fields: list[FieldDescription]) -> str:
    return f" {{{', '.join(map(_field, fields))}}}" if fields else ""


def _field(field: FieldDescription) -> str:
    kinds = [kind.removeprefix("xsd:") for kind in field["types"]]
    kind = "|".join(map(str, field["choices"] or kinds)) + _fields(field["fields"])
    if "key" in field:
        kind += f" by its {' and '.join(field['key'])}"
    marks = ("" if field["max"] == 1 else "[]") + ("" if field["min"] else "?")
    return f"{field['name']}{marks}" + (f": {kind.strip()}" if kind else "")


def _said(entry: Named) -> str:
    return f": {entry['description']}" if entry["description"] else ""
