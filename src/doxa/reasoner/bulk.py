"""Compute a closure from nothing: in memory, semi-naively, a whole set of rows at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, starmap
from typing import Any, NamedTuple

from doxa.access.audiences import PUBLIC, STAFF, Audience
from doxa.rdf.terms import Term, Triple
from doxa.rdf.vocabulary import RDF, SCHEMA_HTTP
from doxa.reasoner import one_step, owl
from doxa.reasoner.anonymous import has_anonymous_properties
from doxa.reasoner.budget import Budget
from doxa.reasoner.plans import plan
from doxa.reasoner.program import Key, Program, RuleSet, derivations, key_of, specialise
from doxa.reasoner.reachability import Reachability
from doxa.reasoner.rules import SAME_AS, THING, TYPE, Rule, is_worth_keeping
from doxa.reasoner.tables import Name, Rows, RowSet, Table, Tables, name_of, to_rows, to_triples

_AXIOM_TABLES = {
    *owl.AXIOM_PREDICATES,
    *((TYPE, name) for name in owl.AXIOM_CLASSES),
    RDF.first,
    RDF.rest,
}
_HIERARCHIES = tuple(dict.fromkeys(rule.axioms for rule in one_step.RULES))
_SCHEMA_ORG = RuleSet(rule for template in owl.SCHEMA_ORG for rule in specialise(template, {}, ()))
"""In a program these would read every table. So they run apart, on the few that they concern."""


def close(
    asserted: Mapping[Audience, Collection[Triple]],
    pack_rules: Sequence[Rule] = (),
    budget: Callable[[Audience], Budget] = lambda _: Budget(),
) -> dict[Audience, list[Triple]]:
    """The triples of each layer. Walks the tree of views, so each is computed once."""
    entering: dict[Audience, list[Collection[Triple]]] = defaultdict(list)
    for audience, triples in asserted.items():
        entering[audience].append(triples)
        if audience.circle.startswith("user:"):
            entering[STAFF._replace(believer=audience.believer)].append(triples)
    children = defaultdict(list)
    for view in {view for audience in entering for view in audience.lineage}:
        children[view.parent].append(view)
    return dict(_walk(_Closure(pack_rules), PUBLIC, children, entering, budget))


def _walk(
    closure: "_Closure",
    view: Audience,
    children: Mapping[Audience | None, list[Audience]],
    entering: Mapping[Audience, list[Collection[Triple]]],
    budget: Callable[[Audience], Budget],
) -> Iterator[tuple[Audience, list[Triple]]]:
    """Not nested in `close`, where its reference to itself would keep the closure in memory."""
    rules_before = closure.rules
    layer = closure.extend(chain.from_iterable(entering.get(view, ())), budget(view))
    yield view, list(chain.from_iterable(starmap(to_triples, layer.items())))
    for child in children[view]:
        yield from _walk(closure, child, children, entering, budget)
    if view != PUBLIC:
        closure.retract(layer, rules_before)


class _Plan(NamedTuple):
    rule: Rule
    """Held so that its `id` stays its own."""
    writes: Name
    run: Callable[[Rows], RowSet]


class _Rules:
    """A program's rules, by the triples that they read."""

    def __init__(self, program: Program) -> None:
        self.all = program.forward.rules
        self.transitive = program.transitive.keys()
        self._reading: dict[Key, list[tuple[Rule, int]]] = defaultdict(list)
        for rule in self.all:
            for position, atom in enumerate(rule.body.atoms):
                self._reading[key_of(atom) if name_of(atom) else None].append((rule, position))
        self._with_objects = {key[0] for key in self._reading if isinstance(key, tuple)}

    def reading(self, name: Name, rows: Rows) -> Iterator[tuple[Rule, int, Rows]]:
        """Each place in a rule where some of a table's rows could match, with those rows."""
        parts: dict[Key, Rows] = {name: rows}
        if None in self._reading:
            parts[None] = to_triples(name, rows)
        if isinstance(name, str) and name in self._with_objects:
            parts |= {(name, o): part for o, part in Table(rows).index((2,)).items()}
        for key, part in parts.items():
            for rule, position in self._reading.get(key, ()):
                yield rule, position, part


class _Closure:
    def __init__(self, pack_rules: Sequence[Rule]) -> None:
        self.rules: _Rules | None = None
        self._pack_rules = pack_rules
        self._budget = Budget()
        self._tables = Tables()
        self._plans: dict[tuple[int, int], _Plan] = {}
        self._closed: dict[Term, Reachability] = defaultdict(Reachability)
        self._layer: dict[Name, list[Any]] = defaultdict(list)
        self._pending: dict[Name, list[Any]] = defaultdict(list)
        self._read: set[Name] = {None}
        self._axioms_changed = False

    def extend(self, triples: Iterable[Triple], budget: Budget) -> Mapping[Name, Rows]:
        """Add triples and all that follows. Returns the rows that are new."""
        self._layer, self._budget = defaultdict(list), budget
        if self.rules is None:
            self._compile()
        self._add_triples(triples)
        self._run()
        while self._axioms_changed:
            self._compile()
            self._run()
        return self._layer

    def retract(self, layer: Mapping[Name, Rows], rules: _Rules | None) -> None:
        """Go back to before the `extend` that gave this layer."""
        assert rules is not None
        self.rules = rules
        for name, rows in layer.items():
            self._tables.remove(name, set(rows))
        for predicate in list(self._closed):
            if predicate not in rules.transitive:
                del self._closed[predicate]
            elif predicate in layer:
                self._closed[predicate].remove(layer[predicate])

    def _compile(self) -> None:
        self._axioms_changed = False
        old = self.rules
        covered = {rule.name for rule in self._covered()} | {"eq-schema"}
        program = Program(self._tables, self._pack_rules, leave_out=owl.SHORTCUTS | covered)
        self.rules = _Rules(program)
        known = {(rule.body, rule.head) for rule in old.all} if old else set()
        new = [rule for rule in self.rules.all if (rule.body, rule.head) not in known]
        self._conclude(
            None, {fact for rule in new if not rule.body.atoms for fact in self._facts(rule)}
        )
        for rule in new:
            if rule.body.atoms and self._is_due(rule):
                self._fire(rule, 0, self._tables.candidates(rule.body.atoms[0]))
        for predicate in self.rules.transitive - (old.transitive if old else set()):
            self._close_transitively(predicate, self._tables[predicate].rows)

    def _facts(self, rule: Rule) -> list[Triple]:
        """What a rule concludes that has no triple to match."""
        if rule.head and not rule.body.conditions:
            return [rule.head]
        return [derivation.conclusion for derivation in derivations(self._tables, [rule])]

    def _covered(self) -> list[one_step.OneStep]:
        """The rules that a program may leave out. Only it can rewrite anonymous properties."""
        if has_anonymous_properties(self._tables):
            return [rule for rule in one_step.RULES if rule.name == "cax-sco"]
        return one_step.RULES

    def _run(self) -> None:
        assert self.rules is not None
        tables, pending = self._tables, self._pending
        while pending:
            # With the hierarchies closed first, most other tables are read just once.
            name = next(chain(filter(pending.__contains__, _HIERARCHIES), pending))
            rows = pending.pop(name)
            self._read.add(name)
            for step in one_step.RULES:
                found = step.from_rows(tables, name, rows)
                if name == step.axioms:
                    found = chain(found, step.from_axioms(tables, rows, self._read.__contains__))
                for table, conclusions in found:
                    self._conclude(table, conclusions)
            for rule, position, part in self.rules.reading(name, rows):
                if self._is_due(rule):
                    self._fire(rule, position, part)
            if isinstance(name, str) and name in self.rules.transitive:
                self._close_transitively(name, rows)
            if name and (name[1] if isinstance(name, tuple) else name) in SCHEMA_HTTP:
                uses = (_SCHEMA_ORG.using(tables, triple) for triple in to_triples(name, rows))
                self._conclude(None, [use.conclusion for use in chain.from_iterable(uses)])

    def _is_due(self, rule: Rule) -> bool:
        """A rule can wait until the last of its tables is first read, and match everything then."""
        return self._read.issuperset(map(name_of, rule.body.atoms))

    def _fire(self, rule: Rule, position: int, rows: Rows) -> None:
        """Match one atom against some rows, and the others against their whole tables."""
        assert rule.head is not None
        if rows:
            if (found := self._plans.get((id(rule), position))) is None:
                found = _Plan(rule, name_of(rule.head), plan(rule, position, self._tables))
                self._plans[id(rule), position] = found
            self._conclude(found.writes, found.run(rows))

    def _close_transitively(self, predicate: Term, edges: Rows) -> None:
        self._conclude(predicate, self._closed[predicate].add(edges, self._budget))

    def _conclude(self, name: Name, rows: Rows) -> None:
        if name is None:
            self._add_triples(filter(is_worth_keeping, rows))
        elif new := self._tables[name].lacking(rows):
            self._add(name, _worth_keeping(name, new))

    def _add_triples(self, triples: Iterable[Triple]) -> None:
        for name, rows in to_rows(triples).items():
            self._add(name, self._tables[name].lacking(rows))

    def _add(self, name: Name, rows: Rows) -> None:
        if new := self._tables.add(name, rows):
            self._budget.spend(len(new))
            self._layer[name] += new
            self._pending[name] += new
            if name in _AXIOM_TABLES and not self._axioms_changed:
                self._axioms_changed = all(name != rule.axioms for rule in self._covered())


def _worth_keeping(name: Name, rows: Rows) -> Rows:
    """`is_worth_keeping`, for a table's rows."""
    if isinstance(name, tuple):
        return () if name[1] == THING else [s for s in rows if s[0] != '"']
    if name is None or name[0] != "<":
        return ()
    return [row for row in rows if row[0][0] != '"' and (name != SAME_AS or row[0] != row[2])]
