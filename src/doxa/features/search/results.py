"""What a search answers."""

from doxa.results import Result


class Hit(Result):
    iri: str
    id: str | None
    """The entity's id, if the resource is an entity."""
    type: str | None
    label: str | None
    """Its name, title or label."""
    snippet: str
    """Plain text around the words."""
    graph: str
    """The graph that holds the text."""
