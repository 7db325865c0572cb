"""The keys of a document, for callers that must know how each one was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from doxa.rdf.formats.jsonld.contexts import Context, Definition
from doxa.rdf.json_text import below


@dataclass(frozen=True)
class Member:
    """A key of an object, with its value and the context in force there."""

    key: str
    value: Any
    context: Context
    holder: str | None
    """The IRI of the property that has the object as a value."""

    @cached_property
    def definition(self) -> Definition:
        return self.context.definition_of(self.key)

    @cached_property
    def context_for_values(self) -> Context:
        return self.context.updated(*self.definition.scoped)

    @property
    def definition_for_values(self) -> Definition:
        """A key's scoped context may define the key anew."""
        return self.context_for_values.definition_of(self.key)

    @property
    def scalars(self) -> list[Any]:
        """Its strings, numbers and booleans, through any arrays, sets and lists."""
        return list(self._scalars(self.value))

    def _scalars(self, value: Any) -> Iterator[Any]:
        for item, _ in flattened(value, ""):
            if isinstance(item, dict):
                context = self.context_for_values
                for key, members in item.items():
                    if context.expand(key) in ("@set", "@list"):
                        yield from self._scalars(members)
            elif item is not None:
                yield item


def flattened(value: Any, place: str) -> Iterator[tuple[Any, str]]:
    """The members of a list, however deeply nested, or the value itself."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from flattened(item, below(place, position))
    else:
        yield value, place
