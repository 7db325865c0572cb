"""Look a term up, settle what an ambiguous one means, and run a term's query."""

from collections.abc import Mapping
from typing import Any

from doxa.access.speakers import Scope
from doxa.errors import Conflict, Invalid, NotFound
from doxa.features.entities import helpers
from doxa.features.glossary.results import GlossaryTerm, Metric
from doxa.features.runs import runs
from doxa.packs.canned import canned_queries
from doxa.packs.glossary import Entry, by_spelling, entries, spelling
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import needs

_QUOTED = 200


class Undefined(NotFound):
    """Suggests no near term: a model would take the suggestion for the meaning."""


class Ambiguous(Conflict):
    """Carries the `term`, and the definition of each of its `meanings` by name."""


def listing(reading: Reading) -> list[GlossaryTerm]:
    return [_describe(reading, entry) for entry in entries(reading.ontology)]


def names(reading: Reading) -> list[str]:
    return [entry.name for entry in entries(reading.ontology)]


def one(reading: Reading, words: str) -> GlossaryTerm:
    """A term as the pack has it, ambiguous or not."""
    return _describe(reading, _find(reading, words))


def define(reading: Reading, words: str, run: str | None) -> GlossaryTerm:
    """Raises `Ambiguous` until a meaning is chosen."""
    return _describe(reading, _settled(reading, words, run))


def measure(reading: Reading, words: str, run: str | None, filters: Mapping[str, Any]) -> Metric:
    """The `rows` of a term's query in the caller's view. Refuses as `define` does."""
    entry = _settled(reading, words, run)
    return {
        "term": entry.name,
        "definition": entry.definition,
        "source_of_truth": entry.source_of_truth,
        "as_of": reading.now.date().isoformat(),
        "rows": helpers.run(reading, entry.helper or "", filters),
    }


@needs(Scope.READ)
def choose(draft: Draft, words: str, run: str | None, meaning: str) -> str:
    """The meaning that holds from now on. In a run, that is the first one chosen."""
    entry, chosen = _find(draft, words), by_spelling(draft.ontology).get(spelling(meaning))
    if not chosen or chosen.name not in entry.meanings:
        raise Invalid(
            "unapproved-meaning",
            f"{entry.name!r} can mean only {' or '.join(map(repr, entry.meanings))}. "
            "Another meaning has to come in a pack.",
        )
    if earlier := _chosen(draft, entry, run):
        return earlier
    if run:
        runs.keep_meaning(draft, run, entry.name, chosen.name)
    return chosen.name


def _find(reading: Reading, words: str) -> Entry:
    if not spelling(words):
        raise Invalid("bad-term", "The term is blank. Give the words to look up.")
    if entry := by_spelling(reading.ontology).get(spelling(words)):
        return entry
    term = " ".join(words.split())[:_QUOTED].encode(errors="replace").decode()
    fault = f"The glossary does not define {term!r}. An admin can add it in a pack."
    raise Undefined("undefined-term", fault, term=term)


def _settled(reading: Reading, words: str, run: str | None) -> Entry:
    entry = _find(reading, words)
    if not entry.meanings:
        return entry
    if chosen := _chosen(reading, entry, run):
        return _find(reading, chosen)
    raise Ambiguous(
        "ambiguous-term",
        f"{entry.name!r} may mean {' or '.join(map(repr, entry.meanings))}, "
        "and only the person can say which.",
        term=entry.name,
        meanings={name: _find(reading, name).definition for name in entry.meanings},
    )


def _chosen(reading: Reading, entry: Entry, run: str | None) -> str | None:
    """A choice lapses if a later version of the pack withdraws that meaning."""
    meaning = run and runs.meaning_of(reading, run, entry.name)
    return meaning if meaning in entry.meanings else None


def _describe(reading: Reading, entry: Entry) -> GlossaryTerm:
    query = canned_queries(reading.ontology).get(entry.helper or "")
    return {
        "term": entry.name,
        "definition": entry.definition,
        "source_of_truth": entry.source_of_truth,
        "parameters": query.as_json()["parameters"] if query else [],
        "synonyms": list(entry.synonyms),
        "meanings": list(entry.meanings),
        "helper": entry.helper,
        "pack": entry.pack,
    }
