"""What a search and a recall answer."""

from typing import NotRequired

from doxa.features.entities.results import Direction, Properties
from doxa.results import Result


class Named(Result):
    iri: str
    id: str | None
    """The entity's id, if the resource is an entity."""
    type: str | None
    label: str | None
    """Its name, title or label."""


class Hit(Named):
    snippet: str
    """Plain text around the words."""
    graph: str
    """The graph that holds the text."""


class Detailed(Result):
    properties: Properties | None
    """An entity's properties. Null for any other resource."""
    left_out: NotRequired[list[str]]
    """The keys of properties that are too long to be given here."""


class Linked(Named, Detailed):
    relation: str
    """The relation or the property that links it."""
    direction: Direction
    """`outgoing` if the hit refers to it."""


class Recalled(Hit, Detailed):
    score: float
    """The higher the better. It compares the hits of one question only."""
    time: str
    """What `since` and `until` go by."""
    linked: list[Linked]
    more_linked: bool
    """Whether `linked` was cut short."""
