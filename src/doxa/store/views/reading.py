"""The store as one speaker may read it, at one commit. Every read goes through this."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import cast

import pyoxigraph as ox

from doxa.access.graphs import Catalog, is_loaded_graph
from doxa.access.speakers import Speaker, Tier
from doxa.errors import NotFound
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.results import Result
from doxa.rdf.terms import Quad, Term
from doxa.sparql import Query, bind, parse_query
from doxa.store.log.commits import Change, Commit, timestamp
from doxa.store.side_index import Stamps
from doxa.store.views.graph_choice import graphs_to_try
from doxa.store.views.history import replica_at
from doxa.store.views.replica import Replica, beliefs_set_aside
from doxa.store.views.snapshots import Snapshots, is_snapshot_graph
from doxa.store.views.view import View

_UNESCAPED_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d(:?\d\d)?$)")
"""A URL turns the + of a time's offset into a space."""


class Reading:
    def __init__(self, replica: Replica, speaker: Speaker, now: datetime) -> None:
        self.replica = replica
        self.speaker = speaker
        self.now = now
        self.settings = replica.settings
        self.people = replica.people
        self.log = replica.context.log
        self.change = Change()
        """What the replica holds beyond its commit. Only a draft has any."""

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
        """The speaker's default graph, which is without their beliefs while those are set aside."""
        audience = self.speaker.audience
        is_aside = self.catalog.has_set_aside(audience.believer)
        return self.replica.view(audience.shared if is_aside else audience)

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.replica, self.speaker, self.change)

    @cached_property
    def unrestricted(self) -> "Reading":
        """The same store as the operator reads it, for a rule that hidden data must keep too."""
        return Reading(self.replica, Speaker(Tier.ADMIN), self.now)

    def at(self, when: str) -> "Reading":
        """The same speaker, with today's tier, reading the store as it was."""
        self.speaker.require(Tier.AGENT, "read the past")
        commit, time = self.locate(when)
        return Reading(replica_at(self.replica, commit), self.speaker, time)

    def locate(self, when: str) -> tuple[int, datetime]:
        """The commit and the time meant by a commit's number, a snapshot's name or a time."""
        if when.isascii() and when.isdigit():
            if (
                len(when) < 18
                and int(when) <= self.commit
                and (found := self.log.commit(int(when)))
            ):
                return found.number, datetime.fromisoformat(found.time)
        elif snapshot := self.snapshots.named(when):
            return snapshot.commit, datetime.fromisoformat(snapshot.time)
        elif (time := _time_in(when)) and (found := self.log.commit_at(timestamp(time))):
            return min(found.number, self.commit), min(time, self.now)
        raise NotFound(
            "unknown-commit",
            f"{when!r} names no commit. Give a number from 1 to {self.commit}, a snapshot's name, "
            "or an ISO 8601 time since the store was made.",
        )

    # Asserted quads

    def may_read(self, graph: Term) -> bool:
        return self.catalog.may_read(self.speaker, graph)

    def has_graph(self, graph: Term) -> bool:
        """Whether a graph exists and the speaker may read it. Only loaded graphs can be empty."""
        if is_snapshot_graph(graph):
            return self.snapshots.of_graph(graph) is not None
        return self.may_read(graph) and (
            is_loaded_graph(graph) or not self.replica.index.is_empty(graph)
        )

    def graphs(self) -> list[Term]:
        """The graphs of asserted quads that the speaker may read. No snapshot is among them."""
        known = {*self.replica.index.graphs(), *(graph for graph, _, _ in self.catalog)}
        return sorted(filter(self.has_graph, filter(self.may_read, known)))

    def asserted(
        self, s: Term | None, p: Term | None, o: Term | None, graph: Term | None = None
    ) -> Iterator[Quad]:
        """Matching quads of the graphs that the speaker may read, as they were written."""
        index, readable = self.replica.index, dict[Term, bool]()
        if graph and (snapshot := self.snapshots.of_graph(graph)):
            yield from self.snapshots.quads(snapshot, s, p, o)
            return
        for quad in index.quads(s, p, o, graph):
            if quad[3] not in readable:
                readable[quad[3]] = self.may_read(quad[3])
            if readable[quad[3]]:
                for form in index.forms(quad):
                    yield quad[0], quad[1], form, quad[3]

    def graphs_describing(self, node: Term, predicate: Term | None) -> Iterator[Term]:
        """The graph of each quad about a node, whether or not the speaker may read it."""
        return (quad[3] for quad in self.replica.index.quads(node, predicate, None))

    def last_stated(self, quad: Quad) -> Commit | None:
        """The commit that last asserted or reaffirmed a quad. None while that is under way."""
        if quad in self.change.added or quad in self.change.reaffirmed:
            return None
        stamps = self.replica.context.side(Stamps)
        return self.log.commit(max(stamps.latest(quad, self.commit, new) for new in (True, False)))

    def held_since(self, quad: Quad) -> Commit | None:
        """The commit since which a quad has stood without a break. None while that is under way."""
        if quad in self.change.added:
            return None
        stamps = self.replica.context.side(Stamps)
        return self.log.commit(stamps.latest(quad, self.commit, added=True))

    # SPARQL

    def parse(self, text: str, base: str | None = None) -> Query:
        return parse_query(text, self.settings, prefixes=self.ontology.prefixes, base=base)

    def run(self, query: Query, infer: bool = True, default: Term | None = None) -> Result:
        """Run a query on what the speaker may read. Consume the result before the next query.

        `default` stands in for the default graph, unless the query has a dataset of its own.
        """
        if query.default_graphs or query.named_graphs:
            chosen = list(filter(self.has_graph, query.default_graphs))
            named = list(filter(self.has_graph, query.named_graphs))
            if len(chosen) == 1 and not named and (alone := self.snapshots.of_graph(chosen[0])):
                return self.snapshots.query(alone, query)
            self._fill_snapshots(query, [*chosen, *named])
            graphs = self.replica.merged_graphs.of(chosen)
        else:
            named = list(filter(self.has_graph, query.mentioned_graphs))
            self._fill_snapshots(query, named)
            if default:
                graphs = [default] if self.may_read(default) else []
            elif infer:
                if self.catalog.has_set_aside(self.speaker.id) and query.reads_default_graph:
                    raise beliefs_set_aside(self.speaker.id, self.settings)
                graphs = self.view.graphs
            else:
                graphs = self.replica.merged_graphs.of(
                    list(filter(self._is_in_view, self.graphs()))
                )
            if query.ranges_over_graphs:  # Last, when the index holds all that the query reads.
                few = graphs_to_try(query.tree, self.replica.index)
                readable = self.graphs() if few is None else filter(self.may_read, few)
                named = sorted({*named, *readable})
        return self.replica.index.query(query, graphs, named)

    def select(self, query: Query, values: Mapping[str, Term] = {}) -> list[dict[str, Term]]:
        """The rows of a SELECT, with some of its variables given."""
        return list(rows(self.run(bind(query, values) if values else query)))

    def _is_in_view(self, graph: Term) -> bool:
        audience = self.catalog.audience_of(graph)
        return audience is not None and self.speaker.audience.sees(audience)

    def _fill_snapshots(self, query: Query, graphs: list[Term]) -> None:
        if found := [s for graph in graphs if (s := self.snapshots.of_graph(graph))]:
            self.snapshots.fill(found, query.predicates())


def _time_in(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(_UNESCAPED_PLUS.sub(r"\1+", text))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def rows(result: Result) -> Iterator[dict[str, Term]]:
    solutions = cast(ox.QuerySolutions, result)
    names = [variable.value for variable in solutions.variables]
    for solution in solutions:
        yield {n: str(term) for n, term in zip(names, solution, strict=True) if term is not None}
