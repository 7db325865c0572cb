"""Which facts of a view are stale.

An asserted fact is stale when nobody has stated it within the `doxa:maxAge` of its predicate or
class. A derived one is stale when it has no proof from fresh premises.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import lru_cache

from doxa.access.audiences import Audience
from doxa.errors import Invalid
from doxa.packs.ontology import Ontology, term_of
from doxa.rdf.graph import holds
from doxa.rdf.terms import Quad, Term, Triple, canonical, text_of
from doxa.rdf.vocabulary import DOXA, shorten
from doxa.reasoner.proofs import find_proof
from doxa.reasoner.rules import TYPE
from doxa.store.log.commits import timestamp
from doxa.store.views.explanation import Explainer
from doxa.store.views.reading import Reading
from doxa.store.views.results import Proof

_NAMED_IN_WARNING = 5


@lru_cache(maxsize=16)
def max_ages(ontology: Ontology) -> dict[Term, timedelta]:
    """The shortest `doxa:maxAge` of each term that has one."""
    ages: dict[Term, timedelta] = {}
    for term, _, age in ontology.graph.match(None, DOXA.maxAge, None):
        if (span := _duration(text_of(age))) is None:
            raise Invalid(
                "bad-pack",
                f"The doxa:maxAge of {shorten(term, ontology.prefixes)} is {text_of(age)!r}. "
                'Give a duration such as "PT15M"^^xsd:duration, or a number of seconds.',
            )
        ages[term] = min(span, ages.get(term, span))
    return ages


def _duration(text: str) -> timedelta | None:
    from pydantic import TypeAdapter  # Slow to import.

    try:
        span = TypeAdapter(timedelta).validate_python(text if "P" in text else float(text))
    except (ValueError, OverflowError):
        return None
    return span if span >= timedelta(0) else None


class Freshness:
    def __init__(self, reading: Reading, audience: Audience) -> None:
        self._reading = reading
        self._view = reading.replica.view(audience)
        self._explainer = Explainer(reading, audience)
        self._expired = dict(_expired_commits(reading))
        """For each term, the last commit that is too old to vouch for it."""
        self._fresh: dict[Triple, bool] = {}

    def is_stale(self, triple: Triple) -> bool:
        """For a triple that holds in the view."""
        if not self._expired or self._is_freshly_stated(triple):
            return False
        return find_proof(triple, self._explainer.derivations, self._is_freshly_stated) is None

    def proof(self, triple: Triple) -> tuple[Proof | None, bool]:
        """A proof from fresh premises if there is one, and whether there is none."""
        if self._expired and (fresh := self._explainer.proof(triple, self._is_freshly_stated)):
            return fresh, False
        proof = self._explainer.proof(triple)
        if proof and self._expired:
            self._mark_stale_premises(proof)
        return proof, bool(proof and self._expired)

    def all_stale(self) -> set[Triple]:
        """Doubt all that follows from an expired fact, then clear what follows without one."""
        agenda = [
            triple
            for term in self._expired
            for triple in (*self._view.match(None, term, None), *self._view.match(None, TYPE, term))
            if self._view.sources(triple)
        ]
        doubtful: set[Triple] = set()
        while agenda:
            if (triple := agenda.pop()) not in doubtful and not self._is_freshly_stated(triple):
                doubtful.add(triple)
                agenda += (t for t in self._consequences(triple) if holds(self._view, *t))
        agenda, derivations = list(doubtful), self._explainer.derivations
        while agenda:
            triple = agenda.pop()
            if triple in doubtful and any(
                doubtful.isdisjoint(derivation.premises) for derivation in derivations(triple)
            ):
                doubtful.remove(triple)
                agenda += self._consequences(triple)
        return doubtful

    def stale_among(self, triples: Iterable[Triple]) -> list[Triple]:
        stored = sorted({(s, p, canonical(o)) for s, p, o in triples}) if self._expired else []
        return [t for t in stored if holds(self._view, *t) and self.is_stale(t)]

    def warnings(self, triples: Iterable[Triple]) -> list[str]:
        """What a verdict should say, if it rests on these triples of the view."""
        if not (stale := self.stale_among(triples)):
            return []
        prefixes = self._reading.ontology.prefixes
        shown = [" ".join(shorten(term, prefixes) for term in t) for t in stale[:_NAMED_IN_WARNING]]
        if more := len(stale) - len(shown):
            shown.append(f"and {more} more")
        return [f"This verdict rests on stale facts: {'; '.join(shown)}. Sense them again."]

    def _consequences(self, triple: Triple) -> Iterator[Triple]:
        rules = self._reading.replica.program.everything
        return (derivation.conclusion for derivation in rules.using(self._view, triple))

    def _is_freshly_stated(self, triple: Triple) -> bool:
        if triple not in self._fresh:
            self._fresh[triple] = any(map(self._is_fresh, self._view.sources(triple)))
        return self._fresh[triple]

    def _is_fresh(self, quad: Quad) -> bool:
        if (expired := self._expired.get(term_of(quad))) is None:
            return True
        commit = self._reading.last_stated(quad)
        return commit is None or commit.number > expired

    def _mark_stale_premises(self, node: Proof) -> None:
        if "graph" in node:
            node["stale"] = not self._is_freshly_stated((node["s"], node["p"], node["o"]))
        for premise in node.get("premises", ()):
            self._mark_stale_premises(premise)


def _expired_commits(reading: Reading) -> Iterator[tuple[Term, int]]:
    for term, age in max_ages(reading.ontology).items():
        is_a_date = age.days < reading.now.toordinal() - 1
        if is_a_date and (commit := reading.log.commit_at(timestamp(reading.now - age))):
            yield term, commit.number
