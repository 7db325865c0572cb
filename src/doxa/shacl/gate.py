"""The gate's three questions: may this change, this whole view, or this action stand?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from doxa.rdf.graph import Graph, holds, subjects
from doxa.rdf.paths import follow
from doxa.rdf.terms import Term, Triple, Triples, canonical
from doxa.rdf.vocabulary import DOXA, PREFIXES, RDF
from doxa.shacl.cycles import Edge, all_cycles, cycle_violation, cycles_through
from doxa.shacl.report import CANNOT_JUDGE, Report, Violation, in_order, show
from doxa.shacl.selection import Selector
from doxa.shacl.shapes import Shapes, is_set
from doxa.shacl.views import SUPERCLASSES, CachedView, PatchedView

if TYPE_CHECKING:
    from doxa.shacl.judge import Judge


class Gate:
    """Built once for an ontology. It keeps no data between checks; use it from one thread."""

    def __init__(self, shapes: Graph, prefixes: Mapping[str, str] | None = None) -> None:
        self._shapes = Shapes(shapes, {**PREFIXES, **(prefixes or {})})
        self._acyclic = {
            p for p in subjects(shapes, DOXA.acyclic, None) if is_set(shapes, p, DOXA.acyclic)
        }

    def check_change(
        self,
        view: Triples,
        gained: Collection[Triple],
        lost: Collection[Triple],
        now: datetime,
        *,
        only_new: bool = False,
    ) -> Report:
        """Judge what a change can affect.

        `view` is the state after the change; `gained` and `lost` are its net delta. Their literals
        may be in canonical form, provided that the view finds a literal by that form too.
        """
        after = CachedView(view)
        selected = self._selector.select(after, gained, lost)
        results = self._results(after, selected, now)
        if only_new and results:
            before = CachedView(PatchedView(view, without=gained, plus=lost))
            targets = self._shapes.data_targets
            earlier = {s: set(targets[s].among(before, nodes)) for s, nodes in selected.items()}
            rewritten = {o for _, _, o in _by_value(gained) & _by_value(lost)}
            results = list(_new(results, self._results(before, earlier, now), rewritten))

        edges = defaultdict[Term, list[Edge]](list)
        for s, p, o in gained:
            if p in self._acyclic:
                edges[p].append((s, o))
        for p in edges:
            results += self._refuse_cycles(p, cycles_through(after, p, edges[p]))
        return Report.of(results)

    def check_all(self, view: Triples, now: datetime) -> Report:
        """Judge every focus node of every data shape."""
        data = CachedView(view)
        every = {shape: set(t.every(data)) for shape, t in self._shapes.data_targets.items()}
        results = self._results(data, every, now)
        for p in self._acyclic:
            results += self._refuse_cycles(p, all_cycles(view, p))
        return Report.of(results)

    def check_action(
        self,
        view: Triples,
        action: Term,
        action_class: Term,
        now: datetime,
        given: Mapping[str, Term] | None = None,
    ) -> Report:
        """Judge an action, which the view holds, by the shapes of its class and superclasses.

        `given` has the values of `?speaker`, `?beliefs` and `?run`.
        """
        kinds = follow(self._shapes.graph, [action_class], SUPERCLASSES)
        selected = {
            shape: {action} for shape, t in self._shapes.targets.items() if t.classes & kinds
        }
        is_a_lookup = holds(self._shapes.graph, action_class, RDF.type, DOXA.Lookup)
        if not (selected or is_a_lookup or action_class == DOXA.Run):
            name = show(action_class, self._shapes.prefixes)
            message = f"No shape targets {name}. Give its pack a shape with sh:targetClass {name}."
            return Report.of([Violation(action_class, CANNOT_JUDGE, action, message=message)])
        return Report.of(self._results(CachedView(view), selected, now, given))

    def warm_up(self) -> None:
        """Do now what the first check would be slowed by."""
        _ = self._selector, self._judge

    def _results(
        self,
        view: CachedView,
        selected: Mapping[Term, set[Term]],
        now: datetime,
        given: Mapping[str, Term] | None = None,
    ) -> list[Violation]:
        return (
            self._judge.results(view, selected, now, given or {}) if any(selected.values()) else []
        )

    def _refuse_cycles(self, predicate: Term, cycles: Iterable[list[Term]]) -> list[Violation]:
        return [cycle_violation(predicate, cycle, self._shapes.prefixes) for cycle in cycles]

    @cached_property
    def _selector(self) -> Selector:
        return Selector(self._shapes)

    @cached_property
    def _judge(self) -> "Judge":
        from doxa.shacl.judge import Judge  # Imports pySHACL, which is slow.

        return Judge(self._shapes)


def _by_value(triples: Iterable[Triple]) -> set[Triple]:
    return {(s, p, canonical(o)) for s, p, o in triples}


def _new(
    after: Iterable[Violation], before: Iterable[Violation], rewritten: set[Term]
) -> Iterator[Violation]:
    """The results that a change brought. How a rewritten value used to be written is not known."""

    def fault(v: Violation) -> tuple[Term | None, ...]:
        value = v.value and canonical(v.value)
        return v.source_shape, v.constraint, v.source_constraint, v.focus, v.path, value

    old = Counter(fault(v) for v in before if not v.value or canonical(v.value) not in rewritten)
    for result in in_order(after):
        old[fault(result)] -= 1
        if old[fault(result)] < 0:
            yield result
