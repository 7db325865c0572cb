"""A JSON object of properties as statements about one subject, and back.

Each value is a plain triple. What triples cannot say of a posted object is noted beside them:

    doxa:postedKey "status"        a key in its other spelling, or one that stands without a value
    <urn:doxa:posted:tags:0> "b"   the item at a position, or a time as it was typed

A note that names an entity is a reference like any other, so it hides, moves and goes with it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from doxa.features.entities.results import Properties
from doxa.features.entities.values import from_term, to_term
from doxa.packs.entity_schema import EntityType, Field
from doxa.rdf.terms import Term, is_literal, literal, text_of
from doxa.rdf.vocabulary import DOXA, Namespace

EXTRA = Namespace("urn:doxa:extra:")
POSTED = Namespace("urn:doxa:posted:")

Statement: TypeAlias = tuple[Term, Term]
"""A predicate and its object."""
Resolve: TypeAlias = Callable[[str], Term | None]
"""Finds the entity that a reference names."""


def field_for(kind: EntityType, key: str) -> Field:
    return kind.keys.get(key) or Field(key, EXTRA[quote(key, safe="")])


def field_of(kind: EntityType, statement: Statement) -> Field | None:
    """The field that a statement is a value of, or a note on."""
    p, o = statement
    if p in EXTRA:
        return field_for(kind, unquote(EXTRA(p)))
    if p in POSTED:
        return field_for(kind, unquote(POSTED(p).rpartition(":")[0]))
    return field_for(kind, text_of(o)) if p == DOXA.postedKey else kind.fields.get(p)


def encode(
    kind: EntityType, properties: Mapping[str, Any], resolve: Resolve, faults: list[str]
) -> list[Statement]:
    """Adds to `faults` what no shape could see. The rest is the gate's to judge."""
    statements: list[Statement] = []
    seen: dict[str, str] = {}
    for key, value in properties.items():
        field = field_for(kind, key)
        if (first := seen.setdefault(field.name, key)) != key:
            if properties[first] != value:
                faults.append(f"{first} and {key} are one property. Give it one value.")
            continue
        try:
            statements += _encode(field, key, value, resolve)
        except ValueError as fault:
            faults.append(f"{key} {fault}.")
    return statements


def decode(kind: EntityType, statements: Iterable[Statement]) -> Properties:
    about: dict[Field, list[Statement]] = defaultdict(list)
    for statement in sorted(statements):
        if field := field_of(kind, statement):
            about[field].append(statement)
    return dict(_decode(field, said) for field, said in about.items())


def merge(target: Any, patch: Any) -> Any:
    """A JSON merge patch, as in RFC 7396."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def _encode(field: Field, key: str, value: Any, resolve: Resolve) -> list[Statement]:
    is_extra = field.predicate in EXTRA
    takes_any = not (field.datatypes or field.classes or field.choices or field.is_list)
    posted_key = (DOXA.postedKey, literal(key))
    if value is None and not takes_any:
        return [] if field.is_list else [posted_key]
    if not takes_any and field.is_list != isinstance(value, list):
        raise ValueError("must be a list" if field.is_list else "takes one value, not a list")

    as_list = isinstance(value, list) and (field.is_list or is_extra)
    items = value if as_list else [value]
    terms = [_term(field, item, resolve) for item in items]
    statements = [(field.predicate, term) for term in terms]
    typed = [
        literal(item)
        if isinstance(item, str) and is_literal(term) and text_of(term) != item
        else term
        for item, term in zip(items, terms, strict=True)
    ]
    if typed != sorted(set(terms)):
        name = quote(field.name, safe="")
        statements += [(POSTED[f"{name}:{n}"], term) for n, term in enumerate(typed)]
    if key != field.name or (as_list and (is_extra or field.classes or not items)):
        statements.append(posted_key)
    return statements


def _term(field: Field, item: Any, resolve: Resolve) -> Term:
    if not field.classes:
        return to_term(item, field.datatypes)
    if not isinstance(item, str):
        raise ValueError("takes the id of an entity")
    if entity := resolve(item):
        return entity
    raise ValueError(f"refers to {item!r}, but there is no such entity")


def _decode(field: Field, said: list[Statement]) -> tuple[str, Any]:
    keys = [text_of(o) for p, o in said if p == DOXA.postedKey]
    terms = dict.fromkeys(o for p, o in said if p != DOXA.postedKey and p not in POSTED)
    notes = sorted((len(p), p, o) for p, o in said if p in POSTED)
    # A raw write may have changed the values since, and then the notes give way.
    meant = [(o if o in terms else to_term(from_term(o), field.datatypes), o) for _, _, o in notes]
    noted = {term for term, _ in meant}
    ordered = [o for term, o in meant if term in terms] + [t for t in terms if t not in noted]
    values = [from_term(term) for term in ordered]
    key = keys[0] if keys else field.name
    if field.is_list or (field.predicate in EXTRA and (keys or len(values) > 1)):
        return key, values
    return key, values[0] if values else None
