"""What a WHERE can read, whatever the data. A commit that changes none of it changes no answer."""

from collections.abc import Iterable, Iterator

from doxa.rdf.paths import may_be_empty
from doxa.rdf.terms import Lookup, Term, is_iri
from doxa.reasoner.strata import may_rest_on_absence
from doxa.sparql import Query
from doxa.sparql.algebra import InGraph, Triple, find, is_variable, predicates_of
from doxa.store.views.installed import rules_of
from doxa.store.views.reading import Reading
from doxa.txn.rehearsal import ANYTHING


def footprint(reading: Reading, where: Query) -> frozenset[Lookup]:
    lookups = {lookup for triple in find(Triple, where.tree) for lookup in _lookups(triple)}
    lists_graphs = any(
        not any(isinstance(part, Triple) for part in each.group.parts)
        for each in find(InGraph, where.tree)
    )
    return frozenset([ANYTHING] if lists_graphs or reads_absence(reading, lookups) else lookups)


def reads_absence(reading: Reading, lookups: Iterable[Lookup]) -> bool:
    """Each child works out for itself what rests on absence, so no commit's delta shows it."""
    atoms = [(s or "?s", p or "?p", o or "?o") for s, p, o in lookups]
    negates = any(rule.body.absent for rule in rules_of(reading.ontology))
    return negates and may_rest_on_absence(reading.replica.program, atoms)


def _lookups(triple: Triple) -> Iterator[Lookup]:
    if isinstance(triple.p, str):
        yield _named(triple.s), _named(triple.p), _named(triple.o)
        return
    yield from ((None, predicate, None) for predicate in predicates_of(triple))
    if may_be_empty(triple.p):  # It then matches any node that the graph has.
        end = _named(triple.o if is_variable(triple.s) else triple.s)
        yield from ((end, None, None), (None, None, end))


def _named(term: Term) -> Term | None:
    """A literal has several spellings, so it narrows nothing."""
    return term if is_iri(term) else None
