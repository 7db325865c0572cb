"""The states in which an entity can no longer change, as packs declare with `doxa:finalWhen`."""

from functools import lru_cache
from typing import NamedTuple

from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, read_pack
from doxa.rdf.graph import Graph, holds, members
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.vocabulary import DOXA, local_name


class FinalState(NamedTuple):
    type: Term
    predicate: Term
    value: Term

    @property
    def name(self) -> str:
        return local_name(self.value) if is_iri(self.value) else text_of(self.value)


@lru_cache(maxsize=8)
def final_states(ontology: Ontology) -> list[FinalState]:
    """A memory pack from before the term still stands in the past, and in a store whose upgrade
    was refused. Its types were final all the same, so the shipped pack speaks for it."""
    states, memory = _declared(ontology.graph), ontology.packs.get(MEMORY)
    if memory and not holds(memory.graph, None, DOXA.finalWhen, None):
        states += _declared(read_pack(MEMORY).graph)
    return states


def _declared(graph: Graph) -> list[FinalState]:
    lists = ((type, members(graph, o)) for type, _, o in graph.match(None, DOXA.finalWhen, None))
    return sorted(FinalState(type, terms[0], value) for type, terms in lists for value in terms[1:])
