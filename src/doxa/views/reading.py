"""The store as one speaker may read it, at one commit. Every read goes through this."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import cast

import pyoxigraph as ox

from doxa.access.graphs import Catalog, is_loaded_graph
from doxa.access.speakers import Speaker, Tier
from doxa.errors import NotFound
from doxa.packs.ontology import Ontology
from doxa.rdf.results import Result
from doxa.rdf.sparql import Query, bind, parse_query
from doxa.rdf.terms import Quad, Term
from doxa.storage.commits import Commit, timestamp
from doxa.storage.side_index import Stamps
from doxa.views.history import replica_at
from doxa.views.replica import Replica
from doxa.views.view import View


class Reading:
    def __init__(self, replica: Replica, speaker: Speaker, now: datetime) -> None:
        self.replica = replica
        self.speaker = speaker
        self.now = now
        self.settings = replica.settings
        self.log = replica.surroundings.log

    @property
    def commit(self) -> int:
        return self.replica.index.position.commit

    @property
    def ontology(self) -> Ontology:
        return self.replica.ontology

    @property
    def catalog(self) -> Catalog:
        return self.replica.catalog

    @property
    def view(self) -> View:
        """The speaker's default graph."""
        return self.replica.view(self.speaker.audience)

    def at(self, when: str) -> "Reading":
        """The same speaker, with today's tier, reading the store as it was."""
        self.speaker.require(Tier.AGENT, "read the past")
        commit = self.find_commit(when)
        past = replica_at(self.replica, commit.number)
        return Reading(past, self.speaker, datetime.fromisoformat(commit.time))

    def find_commit(self, when: str) -> Commit:
        """By its number, or the last one by a time."""
        if when.isascii() and when.isdigit():
            found = self.log.commit(int(when)) if len(when) < 18 else None
            found = found if found and found.number <= self.commit else None
        else:
            try:
                moment = datetime.fromisoformat(when)
                found = self.log.commit_at(timestamp(moment.replace(tzinfo=moment.tzinfo or UTC)))
            except (ValueError, OverflowError):
                found = None
            if found and found.number > self.commit:
                found = self.log.commit(self.commit)
        if found is None:
            raise NotFound(
                "unknown-commit",
                f"{when!r} names no commit. Give a number from 1 to {self.commit}, "
                "or an ISO 8601 time since the store was made.",
            )
        return found

    # Asserted quads

    def may_read(self, graph: Term) -> bool:
        return self.catalog.may_read(self.speaker, graph)

    def has_graph(self, graph: Term) -> bool:
        """Whether a graph exists and the speaker may read it. Only loaded graphs can be empty."""
        return self.may_read(graph) and (
            is_loaded_graph(graph) or not self.replica.index.is_empty(graph)
        )

    def graphs(self) -> list[Term]:
        known = {*self.replica.index.graphs(), *(graph for graph, _, _ in self.catalog)}
        return sorted(filter(self.has_graph, known))

    def asserted(
        self, s: Term | None, p: Term | None, o: Term | None, graph: Term | None = None
    ) -> Iterator[Quad]:
        """Matching quads of the graphs that the speaker may read, as they were written."""
        index, readable = self.replica.index, dict[Term, bool]()
        for quad in index.quads(s, p, o, graph):
            if quad[3] not in readable:
                readable[quad[3]] = self.may_read(quad[3])
            if readable[quad[3]]:
                for form in index.forms(quad):
                    yield quad[0], quad[1], form, quad[3]

    def last_stated(self, quad: Quad) -> Commit | None:
        """The commit that last asserted or reaffirmed a quad. None while that is under way."""
        number = self.replica.surroundings.side(Stamps).latest(quad, self.commit)
        return self.log.commit(number) if number else None

    # SPARQL

    def parse(self, text: str, base: str | None = None) -> Query:
        return parse_query(text, self.settings, prefixes=self.ontology.prefixes, base=base)

    def run(self, query: Query, infer: bool = True, default: Term | None = None) -> Result:
        """Run a query on what the speaker may read. Consume the result before the next query.

        `default` stands in for the default graph, unless the query has a dataset of its own.
        """
        named = list(filter(self.has_graph, query.named_graphs))
        if query.default_graphs or query.named_graphs:
            graphs = self.replica.merges.of(list(filter(self.may_read, query.default_graphs)))
        else:
            if query.ranges_over_graphs:
                named = self.graphs()
            else:
                named = list(filter(self.has_graph, query.mentioned_graphs))
            if default:
                graphs = [default] if self.may_read(default) else []
            elif infer:
                graphs = self.view.graphs
            else:
                graphs = self.replica.merges.of(list(filter(self.view.includes, self.graphs())))
        return self.replica.index.query(query, graphs, named)

    def select(self, query: Query, values: Mapping[str, Term] = {}) -> list[dict[str, Term]]:
        """The rows of a SELECT, with some of its variables given."""
        return list(rows(self.run(bind(query, values) if values else query)))


def rows(result: Result) -> Iterator[dict[str, Term]]:
    solutions = cast(ox.QuerySolutions, result)
    names = [variable.value for variable in solutions.variables]
    for solution in solutions:
        yield {n: str(term) for n, term in zip(names, solution, strict=True) if term is not None}
