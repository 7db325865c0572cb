"""The quads that an erasure takes from the log, and the values that give them away elsewhere."""

from collections import defaultdict
from collections.abc import Iterator

from doxa.features.erasure.reach import Reach
from doxa.features.erasure.traces import Traces, is_in_a_pack
from doxa.rdf.terms import Quad, Term, datatype_of, is_literal, is_typed, text_of
from doxa.rdf.vocabulary import ACTION, DOXA, RDF, XSD
from doxa.store.log.commits import Change
from doxa.store.views.reading import Reading


class Sieve:
    def __init__(self, reading: Reading, reach: Reach) -> None:
        self.taken = set[Quad]()
        self._reading, self._reach, self._net = reading, reach, Change()
        texts, involved = defaultdict[str, list[Quad]](list), set[str]()
        for quad in self._ever_added():
            if is_taken := reach.takes(quad):
                self.taken.add(quad)
            if quad[0] in ACTION:
                action = ACTION(quad[0]).partition(":")[0]
                if is_taken or reach.disowned(quad) != quad:
                    involved.add(action)
                if _is_text(quad[2]):
                    texts[action].append(quad)

        values = {
            o for s, p, o, _ in self.taken if is_literal(o) and s not in ACTION and p not in DOXA
        }
        shared = self._in_other_data(values.union(q[2] for said in texts.values() for q in said))
        self.traces = Traces(reach.nodes, values - shared, reading.ontology)

        # A stored action keeps what a limit may count by: its numbers, its other references, and
        # any text that is not its own.
        for action, said in texts.items():
            if self.traces.show_in([text_of(quad[2]) for quad in said]):
                involved.add(action)
        shared |= {quad[2] for action in texts.keys() - involved for quad in texts[action]}
        self.taken.update(
            quad
            for action in involved
            for quad in texts[action]
            if quad[2] not in shared and not is_in_a_pack(text_of(quad[2]), reading.ontology)
        )

    @property
    def standing(self) -> set[Quad]:
        """Those of the taken quads that stand today, once every chunk has been revised."""
        return self._net.added

    def revise(self, part: str, quads: list[Quad]) -> list[Quad]:
        self._net.then(Change(**{part: self.taken.intersection(quads)}))
        return [self._reach.disowned(quad) for quad in quads if quad not in self.taken]

    def _in_other_data(self, values: set[Term]) -> set[Term]:
        """Such a value, like a status, does not point to what is erased. One that only stored
        actions have is a copy, and does."""
        others = (q for q in self._ever_added() if q[2] in values and q not in self.taken)
        return {o for s, _, o, _ in others if s not in ACTION} if values else set()

    def _ever_added(self) -> Iterator[Quad]:
        for _, _, chunk in self._reading.log.chunks(0, self._reading.commit):
            if chunk.part == "added":
                yield from chunk.quads()


def _is_text(term: Term) -> bool:
    return datatype_of(term) in (RDF.JSON, XSD.anyURI) if is_typed(term) else is_literal(term)
