"""An entity's history, and the names that a recall needs."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from doxa.api.console.reads.finding import meant_by
from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.results import History, Labels
from doxa.api.console.wording import Languages
from doxa.features.entities import history, lookup
from doxa.features.entities.properties import field_for
from doxa.features.entities.results import PropertyChange
from doxa.packs.entity_schema import EntityType
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import ENTITY
from doxa.store.views.reading import Reading


def history_of(reading: Reading, name: str, offset: int, languages: Languages) -> History:
    name, size = lookup.id_in(name), reading.settings.console_page
    changes = history.page(reading, name, size + 1, offset)
    entity = lookup.find(reading, name)
    term = entity.term if entity else ENTITY[name]
    speakers = (ENTITY[id] for change in changes[:size] if (id := change["speaker"]))
    references = list(_references(entity.home.type, changes[:size])) if entity else []
    mentioned = (ENTITY[id] for _, ids in references for id in ids)
    return {
        "resource": term,
        "references": sorted({key for key, _ in references}),
        "is_deleted": entity is None,
        "changes": with_decimals_as_text(changes[:size]),
        "more": len(changes) > size,
        "labels": labels_of(reading.view, [term, *speakers, *mentioned], languages),
    }


def _references(kind: EntityType, changes: list[PropertyChange]) -> Iterator[tuple[str, list[str]]]:
    for change in changes:
        if field_for(kind, change["property"]).classes:
            values = (v if isinstance(v, list) else [v] for v in (change["from"], change["to"]))
            yield change["property"], [id for ids in values for id in ids if isinstance(id, str)]


def spelt_out(reading: Reading, type: str, about: str) -> tuple[str | None, str | None]:
    """A class and a resource as recall takes them, however they were typed."""
    kind = meant_by(reading, type) if ":" in type else None
    subject = meant_by(reading, about) if about else None
    return text_of(kind) if kind else type or None, text_of(subject) if subject else about or None


def labels(reading: Reading, terms: list[Term], languages: Languages) -> Labels:
    return labels_of(reading.view, terms, languages)


def with_decimals_as_text(value: Any) -> Any:
    """So that a page's JSON keeps every digit of a property."""
    if isinstance(value, dict):
        return {key: with_decimals_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_decimals_as_text, value))
    return str(value) if isinstance(value, Decimal) else value
