"""The classes that have members in a view, as a tree, and the members of one."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from doxa.api.console.reads.finding import match
from doxa.api.console.reads.labels import NAMING, best_of, label_of, labels_of
from doxa.api.console.reads.name_index import spaced
from doxa.api.console.reads.resources import term_named, unknown_resource
from doxa.api.console.reads.results import Branch, Members, Overview, Sampled
from doxa.api.console.wording import Languages, Names
from doxa.features.graphs.prefixes import known_prefixes
from doxa.packs.entity_schema import entity_schema
from doxa.rdf.graph import holds, objects, subjects
from doxa.rdf.terms import Term, is_iri, is_literal, text_of
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS, SH
from doxa.sparql import bind
from doxa.store.views.reading import Reading, rows

_COUNTS = "SELECT ?class (COUNT(*) AS ?count) { ?member a ?class } GROUP BY ?class"
_NAMES = "SELECT ?member ?name { ?member a ?class ; ?property ?name }"
_VOCABULARY = (RDF, RDFS, OWL, SH, DOXA)
_NUMBER = re.compile(r"(?<!\d)[1-9]\d*")
_SAMPLES = 5


def overview(reading: Reading, offset: int, languages: Languages) -> Overview:
    """A few entities of each type, and the tree from its tops."""
    view, hierarchy = reading.view, _Hierarchy(reading, languages)
    entities: list[Sampled] = [
        {
            "term": kind.term,
            "count": hierarchy.counts[kind.term],
            "members": sorted(
                s for s, _, _ in islice(view.match(None, RDF.type, kind.term), _SAMPLES)
            ),
        }
        for kind in entity_schema(reading.ontology).types.values()
        if kind.term in hierarchy.counts and not offset
    ]
    tops, size = hierarchy.below(None), reading.settings.console_rows
    data = [top for top in tops if not _is_vocabulary(top)]
    classes = hierarchy.branches(data[offset : offset + size])
    vocabulary = hierarchy.branches([] if offset else list(filter(_is_vocabulary, tops))[:size])
    shown = [t for it in entities for t in (it["term"], *it["members"])]
    return {
        "entities": entities,
        "count": sum(not _is_vocabulary(term) for term in hierarchy.counts),
        "classes": classes,
        "more": len(data) > offset + size,
        "vocabulary": vocabulary,
        "labels": labels_of(view, [*shown, *_terms_in(classes + vocabulary)], languages),
    }


def members(reading: Reading, name: str, words: str, offset: int, languages: Languages) -> Members:
    """A page of them in the order of their names. `words` keeps those whose name has them all."""
    view, term, size = reading.view, term_named(reading, name), reading.settings.console_page
    everyone = subjects(view, RDF.type, term)
    if not (everyone or holds(view, term, None, None)):
        raise unknown_resource(term)
    names, hierarchy = _names_of_members(reading, term), _Hierarchy(reading, languages)
    wanted = [spaced(word).replace(" ", "") or word for word in words.split()]

    def is_wanted(member: Term) -> bool:
        texts = (hierarchy.short(member), *(text_of(name) for _, name in names[member]))
        known = " ".join(f"{text} {spaced(text).replace(' ', '')}" for text in texts)
        return all(word in known for word in wanted)

    def place(member: Term) -> tuple[bool, str, Term]:
        name = best_of(names[member], languages) or hierarchy.short(member)
        return not is_iri(member), _order(name), member

    found = list(filter(is_wanted, everyone)) if wanted else everyone
    found.sort(key=place)
    page = [match(reading, member) for member in found[offset : offset + size]]
    above, below = hierarchy.above(term), hierarchy.below(term)
    subclasses = hierarchy.branches(below[: reading.settings.console_rows])
    shown = [term, *above, *_terms_in(subclasses)]
    shown += (term for it in page for term in (it["term"], *it["types"]))
    return {
        "term": term,
        "count": len(everyone),
        "matching": len(found),
        "members": page,
        "superclasses": above,
        "subclasses": subclasses,
        "more_subclasses": len(below) - len(subclasses),
        "labels": labels_of(view, shown, languages),
    }


class _Hierarchy:
    """The named classes that have members. Of equivalent ones, the first stands for all."""

    def __init__(self, reading: Reading, languages: Languages) -> None:
        self._view, self._settings, self._languages = reading.view, reading.settings, languages
        self.short = Names(known_prefixes(reading), {}).short
        self.counts = {
            row["class"]: int(text_of(row["count"]))
            for row in _select(reading, _COUNTS, {})
            if is_iri(row["class"])
        }
        higher = {
            term: (self.counts.keys() & objects(self._view, term, RDFS.subClassOf)) - {term}
            for term in self.counts
        }
        self._same = {c: sorted({c, *(d for d in higher[c] if c in higher[d])}) for c in higher}
        strictly = {c: higher[c].difference(self._same[c]) for c in higher}
        self._parents = {
            c: {self._same[d][0] for d in above.difference(*(strictly[d] for d in above))}
            for c, above in strictly.items()
        }
        self._children = defaultdict[Term | None, list[Term]](list)
        for term in {same[0] for same in self._same.values()}:
            for parent in self._parents[term] or [None]:
                self._children[parent].append(term)

    def above(self, term: Term) -> list[Term]:
        return self._by_name(self._parents.get(term, ()))

    def below(self, term: Term | None) -> list[Term]:
        """For None, those that have no superclass: first the ones that have subclasses."""
        if term is None:
            return sorted(self._by_name(self._children[None]), key=lambda c: not self._children[c])
        return self._by_name(self._children[self._same.get(term, [term])[0]])

    def branches(self, tops: list[Term]) -> list[Branch]:
        """Level by level, while there is room. A class's own page has what is left out."""
        trees = list(map(self._branch, tops))
        room = self._settings.console_rows - len(trees)
        waiting = deque((branch, 1) for branch in trees)
        while waiting:
            branch, depth = waiting.popleft()
            if branch["left_out"] <= room and depth < self._settings.max_nesting:
                room -= branch["left_out"]
                branch["subclasses"] = list(map(self._branch, self.below(branch["term"])))
                branch["left_out"] = 0
                waiting += ((child, depth + 1) for child in branch["subclasses"])
        return trees

    def _branch(self, term: Term) -> Branch:
        return {
            "term": term,
            "equivalents": self._same[term][1:],
            "count": self.counts[term],
            "subclasses": [],
            "left_out": len(self._children[term]),
        }

    def _by_name(self, terms: Iterable[Term]) -> list[Term]:
        names = {t: label_of(self._view, t, self._languages) or self.short(t) for t in terms}
        return sorted(names, key=lambda term: (_order(names[term]), term))


def _names_of_members(reading: Reading, term: Term) -> dict[Term, list[tuple[Term, Term]]]:
    """One join for each naming property is far quicker than lookups for each member."""
    names = defaultdict[Term, list[tuple[Term, Term]]](list)
    for property in NAMING:
        if holds(reading.view, None, property, None):
            for row in _select(reading, _NAMES, {"class": term, "property": property}):
                if is_literal(row["name"]):
                    names[row["member"]].append((property, row["name"]))
    return names


def _select(reading: Reading, text: str, values: dict[str, Term]) -> list[dict[str, Term]]:
    """On the view, which answers even while the reader's beliefs are set aside."""
    query = bind(reading.parse(text), values) if values else reading.parse(text)
    return list(rows(reading.replica.index.query(query, reading.view.graphs, [])))


def _order(name: str) -> str:
    """Room 9 comes before Room 10."""
    return _NUMBER.sub(lambda number: f"1{len(number[0]):02}{number[0]}", name.casefold())


def _is_vocabulary(term: Term) -> bool:
    return any(term in namespace for namespace in _VOCABULARY)


def _terms_in(branches: list[Branch]) -> Iterator[Term]:
    for branch in branches:
        yield from (branch["term"], *branch["equivalents"], *_terms_in(branch["subclasses"]))
