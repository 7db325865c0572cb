"""Which nodes an erasure takes, and what becomes of each quad that the log has ever held."""

from collections import defaultdict
from collections.abc import Iterable

from doxa.access.audiences import private_to
from doxa.access.graphs import beliefs_graph, is_pack_graph, is_speaker_graph, speaker_graph
from doxa.features.entities.homes import NO_OWNER, RELATION, ends_of
from doxa.rdf.graph import reachable
from doxa.rdf.record_names import RECORD, id_of
from doxa.rdf.terms import Quad, Term, is_blank
from doxa.rdf.vocabulary import ACTION, ENTITY, MEM, RDF
from doxa.store.views.reading import Reading

_GRAPH = "<urn:doxa:graph:"


class Survey:
    """What the whole log says of entities and of blank nodes, deleted ones included."""

    def __init__(self, reading: Reading, name: str) -> None:
        self.namesakes = set[Term]()
        """The records that have had `name` as their plain id."""
        self.homes: dict[Term, Term] = {}
        """The graph in which each entity lives, or last lived."""
        self.people = set[Term]()
        self.speakers = defaultdict[Term, set[Term]](set)
        """The entities that have had each `speaker_id`."""
        self.blanks = defaultdict[Term, set[Term]](set)
        """The blank nodes that each node has had as values."""
        for _, _, chunk in reading.log.chunks(0, reading.commit):
            for s, p, o, graph in chunk.quads() if chunk.part == "added" else ():
                if is_blank(o):
                    self.blanks[s].add(o)
                elif p == RDF.type and s in ENTITY and is_speaker_graph(graph):
                    self.homes[s] = graph
                    self.people.update([s] if o == MEM.Person else [])
                elif p == MEM.speaker_id and is_speaker_graph(graph):
                    self.speakers[o].add(s)
                elif p == RDF.type and s in RECORD and id_of(s) == name:
                    self.namesakes.add(s)


class Reach:
    def __init__(self, target: Term, survey: Survey, commit: int) -> None:
        """`commit` is the number that the erasure will have."""
        private = defaultdict[Term, list[Term]](list)
        for entity, graph in survey.homes.items():
            private[graph].append(entity)
        self.nodes = set(
            reachable([target], lambda n: private[_private_graph(n)] if n in survey.people else [])
        )
        """The target and, of a Person, their private entities."""
        people = self.nodes & survey.people
        self.people = frozenset(map(ENTITY, people))
        self._private_graphs = set(map(_private_graph, people))
        self._gone = self.nodes | set(map(beliefs_graph, self.people))
        self._parts = tuple(
            f"{node[:-1]}{';' if node in RECORD else ':'}"
            for node in self.nodes
            if node in RECORD or node in ACTION
        )
        # Each has a stand-in of their own, so that no two graphs become one.
        self._heirs = {id: f"{NO_OWNER}{commit}.{n}" for n, id in enumerate(sorted(self.people))}
        self._gone |= self._own_blanks(survey)

    def covers(self, term: Term) -> bool:
        return (
            term in self._gone
            or term.startswith(self._parts)
            or (term in RELATION and not self._gone.isdisjoint(ends_of(term)))
        )

    def takes(self, quad: Quad) -> bool:
        s, _, _, graph = quad
        was_private = graph in self._private_graphs and (s in ENTITY or s in RELATION)
        return was_private or (any(map(self.covers, quad)) and not is_pack_graph(graph))

    def disowned(self, quad: Quad) -> Quad:
        """What an erased Person shared stays, in a graph that is nobody's."""
        return (*quad[:3], self.renamed(quad[3])) if self._heirs else quad

    def renamed(self, graph: Term) -> Term:
        if graph.startswith(_GRAPH):
            owner, _, circle = graph.removeprefix(_GRAPH).partition(":")
            if heir := self._heirs.get(owner):
                return f"{_GRAPH}{heir}:{circle}"
        return graph

    def _own_blanks(self, survey: Survey) -> set[Term]:
        """Those that hang from the nodes that go, and from nothing else."""

        def below(holders: Iterable[Term]) -> set[Term]:
            values = [blank for holder in holders for blank in survey.blanks[holder]]
            return set(reachable(values, lambda blank: survey.blanks.get(blank, ())))

        found = below(filter(self.covers, survey.blanks))
        others = (s for s in survey.blanks if s not in found and not self.covers(s))
        return found and found - below(others)


def _private_graph(person: Term) -> Term:
    return speaker_graph(ENTITY(person), private_to(ENTITY(person)))
