"""Entities, relations and helpers, for one caller.

Every answer is JSON text, written in the child, so that numbers keep the digits they were given.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from doxa.commit.draft import Draft
from doxa.commit.session import Session
from doxa.entities import helpers, listing, lookup, relations, writing
from doxa.entities.listing import Selection
from doxa.entities.refusals import invalid
from doxa.entities.relations import RelationKey
from doxa.entities.validation import validate
from doxa.entities.values import to_json
from doxa.entities.writing import NewEntity
from doxa.views.reading import Reading

PAGE = 100
LARGEST_PAGE = 1000
LARGEST_OFFSET = 2**31


class Page(NamedTuple):
    items: str
    has_more: bool


class Entities:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, item: NewEntity) -> str:
        return self._write(writing.create, item)

    def create_all(self, items: Sequence[NewEntity]) -> str:
        return self._write(writing.create_all, items)

    def get(self, name: str) -> str:
        return self._read(_get, name)

    def page(self, selection: Selection) -> Page:
        _check_page(selection.limit, selection.offset)
        wider = selection._replace(limit=selection.limit + 1)
        return self._session.read(_paged, selection.limit, listing.page, wider)

    def patch(self, name: str, changes: Mapping[str, Any]) -> str:
        return self._write(writing.patch, name, changes)

    def delete(self, name: str) -> str:
        return self._write(writing.delete, name)

    def related(self, name: str, rel: str | None = None, direction: str = "outgoing") -> str:
        return self._read(relations.related, name, rel, direction)

    def relate(self, key: RelationKey, properties: Mapping[str, Any]) -> str:
        return self._write(relations.create, key, properties)

    def relations(self, rel: str | None = None, limit: int = PAGE, offset: int = 0) -> Page:
        _check_page(limit, offset)
        return self._session.read(_paged, limit, relations.page, rel, limit + 1, offset)

    def patch_relation(self, key: RelationKey, changes: Mapping[str, Any]) -> str:
        return self._write(relations.patch, key, changes)

    def unrelate(self, key: RelationKey) -> str:
        return self._write(relations.delete, key)

    def helpers(self) -> str:
        return self._read(helpers.catalogue)

    def run_helper(self, name: str, parameters: Mapping[str, Any]) -> str:
        return self._read(helpers.run, name, parameters)

    def validate(self) -> str:
        return replace(self._session, limit="write_timeout").read(_answer, validate)

    def _read(self, job: Callable[..., Any], *arguments: Any) -> str:
        return self._session.read(_answer, job, *arguments)

    def _write(self, job: Callable[..., Any], *arguments: Any) -> str:
        return self._session.write(_answer, job, *arguments)


def _answer(reading: Reading | Draft, job: Callable[..., Any], *arguments: Any) -> str:
    return to_json(job(reading, *arguments))


def _paged(reading: Reading, limit: int, job: Callable[..., list[Any]], *arguments: Any) -> Page:
    items = job(reading, *arguments)
    return Page(to_json(items[:limit]), len(items) > limit)


def _check_page(limit: int, offset: int) -> None:
    if not (1 <= limit <= LARGEST_PAGE and 0 <= offset <= LARGEST_OFFSET):
        raise invalid([f"limit is from 1 to {LARGEST_PAGE}, and offset from 0."])


def _get(reading: Reading, name: str) -> dict[str, Any]:
    return lookup.as_json(reading, lookup.require(reading, name))
