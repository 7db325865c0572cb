"""What a caller's DELETE and INSERT need beyond SPARQL: values that keep their spelling, and a word
when one is lost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from doxa.rdf.paths import steps
from doxa.rdf.terms import Quad, Term, canonical, is_typed
from doxa.rdf.vocabulary import shorten
from doxa.sparql import Modify
from doxa.sparql.algebra import Bind, Call, Tree, Triple, Values, find, is_variable
from doxa.sparql.gaps import Gaps
from doxa.sparql.operations import fill
from doxa.store.views.reading import Reading

Solution = dict[str, Term]


class Spellings:
    """Oxigraph gives `"5"^^xsd:int` as `5`. This finds how a value to insert was written."""

    def __init__(self, reading: Reading, where: Tree) -> None:
        self._reading = reading
        self._patterns = defaultdict[Term, list[Triple]](list)
        self._given = defaultdict[Term, list[Term]](list)
        """The constants and other variables that a variable may simply be given."""
        self._known: dict[tuple[Term | None, ...], set[Term]] = {}
        for triple in find(Triple, where):
            self._patterns[triple.o].append(triple)
        for bind in find(Bind, where):
            self._given[bind.variable] += _passed_on(bind.expression)
        self._listed = {
            (variable, canonical(term)): term
            for table in find(Values, where)
            for row in table.rows
            for variable, term in zip(table.variables, row, strict=True)
            if term
        }

    def restored(self, solution: Solution, template: Iterable[Quad]) -> Solution:
        names = {quad[2][1:] for quad in template if quad[2][0] == "?"}
        typed = (name for name in names if is_typed(solution.get(name, "?")))
        return solution | {n: self._written(f"?{n}", solution[n], solution) for n in typed}

    def _written(self, variable: Term, value: Term, solution: Solution) -> Term:
        sources = [variable]
        for source in sources:
            if not is_variable(source) and canonical(source) == value:
                return source
            if listed := self._listed.get((source, value)):
                return listed
            for triple in self._patterns[source] if is_variable(source) else ():
                if forms := self._forms(triple, value, solution):
                    return value if value in forms else min(forms)
            sources += [other for other in self._given[source] if other not in sources]
        return value

    def _forms(self, triple: Triple, value: Term, solution: Solution) -> set[Term]:
        def known(term: Term) -> Term | None:
            return solution.get(term[1:]) if is_variable(term) else term

        if isinstance(triple.p, str):
            lookups = [(known(triple.s), known(triple.p))]
        else:
            lookups = [(None, step.predicate) for _, step in steps(triple.p)]
        for s, p in lookups:
            if (s, p, value) not in self._known:
                self._known[s, p, value] = {quad[2] for quad in self._reading.asserted(s, p, value)}
        return {form for s, p in lookups for form in self._known[s, p, value]}


def _passed_on(expression: object) -> list[Term]:
    """The terms and variables whose value an expression may have, unchanged."""
    match expression:
        case str():
            return [expression]
        case Call("COALESCE", options) | Call("IF", (_, *options)):
            return [term for option in options for term in _passed_on(option)]
    return []


class Losses:
    """The values that one update meant to insert and could not."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes
        self._counts = Counter[tuple[Term, str, bool]]()
        """By predicate, cause, and whether the operation deletes too."""

    def noting(self, operation: Modify, solutions: Iterable[Solution]) -> Iterator[Solution]:
        """Pass the solutions on. An absent value is a loss only where it replaces a deleted one."""
        assert operation.where
        gaps, absent = Gaps(operation.where.tree.select), Counter[tuple[Term, Term, Term]]()
        refilled = set[tuple[Term, Term]]()
        for solution in solutions:
            inserted = fill(operation.insert, solution)
            for pattern, quad in zip(operation.insert, inserted, strict=True):
                if quad:
                    refilled.add(quad[:2])
                elif fault := gaps.fault(pattern, solution):
                    self._counts[pattern[1], fault, bool(operation.delete)] += 1
                else:
                    twins = tuple(other for other in operation.delete if other[1] == pattern[1])
                    lacking = next(t for t in pattern if t[:1] == "?" and t[1:] not in solution)
                    absent.update((q[0], q[1], lacking) for q in fill(twins, solution) if q)
            yield solution
        for (s, p, variable), count in absent.items():
            if (s, p) not in refilled:
                self._counts[p, f"{variable} has no value, because nothing matched it", True] += (
                    count
                )

    def warnings(self, removed: Iterable[Quad]) -> list[str]:
        """An operation that only inserts may be meant to replace what another one deleted."""
        predicates = {quad[1] for quad in removed}
        return [
            f"This update deleted a value and inserted none for {shorten(p, self._prefixes)}, "
            f"{'once' if count == 1 else f'{count} times'}: {fault}."
            for (p, fault, deletes), count in sorted(self._counts.items())
            if p in predicates or (predicates and (deletes or is_variable(p)))
        ]
