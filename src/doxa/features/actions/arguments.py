"""A tool reads plain JSON, so its call has none of the other spellings that an action may have."""

from collections.abc import Iterator
from typing import Any

from doxa.packs.forms import Field, Form
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF


def misspelt(arguments: dict[str, Any], form: Form) -> Iterator[tuple[Term | None, str]]:
    """Each path and message where the gate would read a field that the tool would not find."""
    named = {field.name: field for field in form.fields.values()}
    for key, value in arguments.items():
        if field := named.get(key):
            yield from _in_value(value, field)
        elif value is not None and (key.startswith("@") or ":" in key or key in form.spellings):
            yield None, f"A tool has no argument {key}. It takes {', '.join(named) or 'none'}."


def _in_value(value: Any, field: Field) -> Iterator[tuple[Term | None, str]]:
    if field.datatype == RDF.JSON:
        return
    if isinstance(value, list) and field.max_count == 1:
        yield field.path, f"{field.name} takes one value, and not a list."
    elif isinstance(value, list):
        yield from (fault for item in value for fault in _in_value(item, field))
    elif isinstance(value, dict) and not (field.is_reference and value.keys() == {"@id"}):
        form = field.key.form if field.key else field.node
        if not form:
            yield field.path, f"{field.name} takes a plain value, and not an object."
        elif field.keyed_by and form.spellings.keys().isdisjoint(value) and _are_ids(value):
            yield from _in_value(list(value.values()), field)
        else:
            yield from misspelt(value, form)


def _are_ids(record: dict[str, Any]) -> bool:
    return not any(key.startswith("@") for key in record) and all(
        isinstance(entry, dict) for entry in record.values()
    )
