"""What comes with a hit: its properties, and the entities that are linked to it."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from doxa.access.graphs import is_speaker_graph
from doxa.features.entities import lookup
from doxa.features.entities.homes import Home, home_among
from doxa.features.entities.properties import decode
from doxa.features.entities.relations import DIRECTIONS
from doxa.features.entities.results import Direction
from doxa.features.search.hits import short_name, type_name
from doxa.features.search.passages import Passage
from doxa.features.search.recall.index import RecallIndex
from doxa.features.search.recall.statements import Statement
from doxa.features.search.results import Detailed, Linked, Named
from doxa.rdf.json_text import to_json
from doxa.rdf.terms import Term, given_iri, text_of
from doxa.rdf.vocabulary import ENTITY, RDF
from doxa.store.views.reading import Reading


class Describer:
    """For one reading. Hits share many of their links, so it remembers what it has looked up."""

    def __init__(self, reading: Reading) -> None:
        index = reading.replica.context.side(RecallIndex)
        index.catch_up(reading.commit)
        self._reading = reading
        self._statements = index.statements
        self._about = cache(lambda resource: self._statements.about(resource, reading.commit))
        self._is_in_view = cache(reading.view.includes)
        self._is_readable = cache(lambda graph: is_speaker_graph(graph) and reading.may_read(graph))
        self._home = cache(self._visible_home)
        self.details = cache(self._details)

    def circle_of(self, name: str) -> set[Term]:
        """An entity, or any resource by its IRI, and all that is linked to it."""
        reading = self._reading
        is_iri = ":" in name and not lookup.find(reading, name)
        centre = given_iri(name, "resource") if is_iri else lookup.require(reading, name).term
        return {centre, *(link.other for _, link in self._links(centre))}

    def type_in(self, graph: Term, resource: Term) -> str | None:
        stated = (s for s in self._about(resource) if s.predicate == RDF.type and s.graph == graph)
        return type_name(self._reading, (statement.other for statement in stated))

    def linked(self, resource: Term, count: int) -> list[Linked]:
        """What it refers to, and then what refers to it."""
        links = self._links(resource)
        shown = (link for link in links if link[1].other not in ENTITY or self._home(link[1].other))
        return [
            {
                "relation": short_name(self._reading, link.predicate),
                "direction": direction,
                **self._named(link.other),
                **self.details(link.other),
            }
            for direction, link in islice(shown, count)
        ]

    def _links(self, resource: Term) -> Iterator[tuple[Direction, Statement]]:
        """Those that the reader's view asserts, each once."""
        incoming = self._statements.links_to(resource, self._reading.commit)
        for direction, said in zip(DIRECTIONS, (self._about(resource), incoming), strict=True):
            seen = set[tuple[Term, Term]]()
            for link in said:
                if link.is_link and link[:2] not in seen and self._is_in_view(link.graph):
                    seen.add(link[:2])
                    yield direction, link

    def _visible_home(self, resource: Term) -> Home | None:
        types = ((s.other, s.graph) for s in self._about(resource) if s.predicate == RDF.type)
        home = home_among(self._reading, types) if resource in ENTITY else None
        return home if home and self._is_readable(home.graph) else None

    def _named(self, resource: Term) -> Named:
        """As an entity's own graph has it, or else as the view does."""
        home = self._home(resource)
        is_meant = home.graph.__eq__ if home else self._is_in_view
        said = [statement[:2] for statement in self._about(resource) if is_meant(statement.graph)]
        return {
            "iri": text_of(resource),
            "id": ENTITY(resource) if home else None,
            "type": type_name(self._reading, (o for p, o in said if p == RDF.type)),
            "label": next(iter(Passage(resource, "", 0, said).names), None),
        }

    def _details(self, resource: Term) -> Detailed:
        if not (home := self._home(resource)):
            return {"properties": None}
        said = (s[:2] for s in self._about(resource) if self._is_readable(s.graph))
        properties = decode(home.type, said) | {"visibility": home.visibility}
        most = self._reading.settings.max_recalled_value
        if not (left_out := [key for key, v in properties.items() if _length(v) > most]):
            return {"properties": properties}
        kept = {key: value for key, value in properties.items() if key not in left_out}
        return {"properties": kept, "left_out": left_out}


def _length(value: object) -> int:
    return len(value if isinstance(value, str) else to_json(value))
