"""Why a triple is in a view."""

from collections.abc import Iterator

from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.people import as_seen_by
from doxa.api.console.reads.results import LabelledExplanation
from doxa.api.console.wording import Languages
from doxa.features.graphs import reasons
from doxa.features.graphs.prefixes import known_prefixes
from doxa.rdf.terms import Term, Triple
from doxa.rdf.vocabulary import ENTITY
from doxa.sparql import parse_term
from doxa.store.views.reading import Reading
from doxa.store.views.results import Proof


def explanation(
    reading: Reading, triple: Triple, speaker: str | None, languages: Languages
) -> LabelledExplanation:
    """The triple's terms are as a person would type them."""
    reading = as_seen_by(reading, speaker)
    prefixes = known_prefixes(reading)
    answer = reasons.explain(reading, *(parse_term(text, prefixes) for text in triple))
    terms = [*_terms_in(answer["proof"]), ENTITY[reading.speaker.id]]
    return {**answer, "labels": labels_of(reading.view, terms, languages)}


def _terms_in(proof: Proof | None) -> Iterator[Term]:
    pending = [proof] if proof else []
    while pending:
        step = pending.pop()
        patterns = (*step.get("absent", ()), *step.get("unmatched", ()))
        for it in (step, *(atom for pattern in patterns for atom in pattern)):
            yield from (term for term in (it["s"], it["p"], it["o"]) if term[0] != "?")
        if speaker := step.get("speaker"):
            yield ENTITY[speaker]
        pending += step.get("premises", ())
