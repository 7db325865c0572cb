"""Specialise the OWL rules to the axioms at hand, and find the rules that concern a triple.

`Student subClassOf Person` turns cax-sco into `?x a Student → ?x a Person`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from doxa.access.audiences import EVERYONE, Audiences, meet_all
from doxa.rdf.graph import holds, objects
from doxa.rdf.terms import Term, Triple, Triples, is_literal
from doxa.rdf.vocabulary import with_https
from doxa.reasoner import owl
from doxa.reasoner.anonymous import with_named_predicates
from doxa.reasoner.facts import Facts
from doxa.reasoner.joins import join, solve
from doxa.reasoner.lists import Lists
from doxa.reasoner.notation import Template
from doxa.reasoner.rules import (
    SAME_AS,
    THING,
    TYPE,
    Atom,
    Binding,
    Condition,
    Derivation,
    Pattern,
    Rule,
    is_variable,
    substitute,
    transitive_predicate,
    unify,
)

Key: TypeAlias = tuple[Term, Term] | Term | None

_REPLACEMENT = frozenset(["eq-rep-s", "eq-rep-p", "eq-rep-o"])


def is_axiom(triple: Triple) -> bool:
    _, p, o = triple
    return p in owl.AXIOM_PREDICATES or (p == TYPE and o in owl.AXIOM_CLASSES)


def key_of(atom: Atom) -> Key:
    """As much of an atom's predicate and object as is fixed."""
    _, p, o = atom
    if p[0] == "?":
        return None
    return p if o[0] == "?" else (p, o)


def keys_of(triple: Triple) -> tuple[Key, ...]:
    """The keys of all the atoms that a triple could match."""
    return triple[1:], triple[1], None


class RuleSet:
    """Rules, by the triples that they use and that they conclude."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)

    def using(self, facts: Triples, triple: Triple) -> Iterator[Derivation]:
        """The derivations that have this triple among their facts. Ignores `NOT EXISTS`."""
        for key in keys_of(triple):
            for rule, atom, others in self._by_body.get(key, ()):
                if (binding := unify(atom, triple, {})) is not None:
                    for solution in join(facts, others, rule.body.conditions, binding):
                        yield Derivation(rule, solution)

    def concluding(
        self, facts: Triples, triple: Triple, is_usable: Callable[[Rule], bool] = lambda _: True
    ) -> Iterator[Derivation]:
        # A class may have a thousand subclasses, and a node is in few of them.
        classes: set[Term] | None = None
        for key in keys_of(triple):
            for rule, head, required in self._by_head.get(key, ()):
                if required:
                    if classes is None:
                        classes = {o for _, _, o in facts.match(triple[0], TYPE, None)}
                    if not required <= classes:
                        continue
                if is_usable(rule) and (binding := unify(head, triple, {})) is not None:
                    for solution in solve(facts, rule.body, binding):
                        yield Derivation(rule, solution)

    def involving(self, facts: Triples, triple: Triple) -> Iterator[Derivation]:
        """The derivations that have this triple among their facts or their axioms."""
        yield from self.using(facts, triple)
        yield from derivations(facts, self.resting_on(triple))

    def concerned(self, triples: Iterable[Triple]) -> Iterable[Triple]:
        """Leave out, quickly, most of the triples that no derivation involves."""
        keys, axioms = self._by_body, self._by_axiom
        if None in keys:
            return triples
        return (t for t in triples if t[1] in keys or t[1:] in keys or t in axioms)

    def resting_on(self, axiom: Triple) -> list[Rule]:
        return self._by_axiom.get(axiom, [])

    @cached_property
    def _by_body(self) -> dict[Key, list[tuple[Rule, Atom, tuple[Atom, ...]]]]:
        index = defaultdict(list)
        for rule in self.rules:
            atoms = rule.body.atoms
            for n, atom in enumerate(atoms):
                index[key_of(atom)].append((rule, atom, atoms[:n] + atoms[n + 1 :]))
        return index

    @cached_property
    def _by_head(self) -> dict[Key, list[tuple[Rule, Atom, set[Term]]]]:
        """Each rule with its head, and the classes that it requires of the head's subject."""
        index = defaultdict(list)
        for rule in self.rules:
            if head := rule.head:
                types = (o for s, p, o in rule.body.atoms if p == TYPE and s == head[0])
                index[key_of(head)].append((rule, head, {o for o in types if not is_variable(o)}))
        return index

    @cached_property
    def _by_axiom(self) -> dict[Triple, list[Rule]]:
        index = defaultdict(list)
        for rule in self.rules:
            for axiom in rule.axioms:
                index[axiom].append(rule)
        return index


def derivations(facts: Triples, rules: Iterable[Rule]) -> Iterator[Derivation]:
    for rule in rules:
        for solution in solve(facts, rule.body, {}):
            yield Derivation(rule, solution)


class Program:
    """The rules that the axioms in `facts` and the packs' own rules come to."""

    def __init__(
        self,
        facts: Triples,
        pack_rules: Sequence[Rule],
        audiences_of: Callable[[Triple], Audiences] | None = None,
        leave_out: frozenset[str] = frozenset(),
    ) -> None:
        self.pack_rules = pack_rules
        self._awaits_equality = leave_out >= _REPLACEMENT
        lists = Lists(facts, audiences_of or (lambda _: EVERYONE))
        self._cells = lists.cells
        compiled = [
            rule
            for template, binding, axioms in _matches(facts, lists, leave_out)
            for general in specialise(template, binding, axioms)
            for rule in with_named_predicates(general, facts)
        ]
        if audiences_of:
            compiled = list(_with_audiences(compiled, audiences_of))
        self.monotone = [r for r in (*pack_rules, *compiled) if r.head and not r.body.absent]
        self.negating = [rule for rule in pack_rules if rule.body.absent]
        self.clashing = RuleSet(rule for rule in compiled if rule.head is None)
        is_watchful = self.negating and not self._awaits_equality
        self._names = _concluded([*self.monotone, *self.negating]) if is_watchful else set()
        self.aliases = {
            name: [*objects(facts, name, SAME_AS), *filter(None, [with_https(name)])]
            for name in self._names
        }
        """Where rules negate, the other names that equality gives to those in rules' heads."""

    @classmethod
    def of(cls, facts: Facts, pack_rules: Sequence[Rule]) -> "Program":
        """Leaves out the rules that every triple would set off, until two things are equal."""
        idle = frozenset() if holds(facts, None, SAME_AS, None) else _REPLACEMENT
        return cls(facts, pack_rules, facts.audiences, idle)

    def depends_on(self, triple: Triple) -> bool:
        """Whether gaining or losing this triple could change the program."""
        s, p, _ = triple
        is_telling_equality = p == SAME_AS and (self._awaits_equality or s in self._names)
        return is_axiom(triple) or s in self._cells or is_telling_equality

    @cached_property
    def everything(self) -> RuleSet:
        """For proofs."""
        return RuleSet([*self.monotone, *self.negating])

    @cached_property
    def forward(self) -> RuleSet:
        """What a closure needs, but for `transitive`."""
        needed = (rule for rule in self.monotone if rule.name not in owl.SHORTCUTS)
        return RuleSet(rule for rule in needed if not transitive_predicate(rule))

    @cached_property
    def transitive(self) -> dict[Term, RuleSet]:
        rules = defaultdict(list)
        for rule in self.monotone:
            if predicate := transitive_predicate(rule):
                rules[predicate].append(rule)
        return {predicate: RuleSet(found) for predicate, found in rules.items()}


def _with_audiences(
    rules: Iterable[Rule], audiences_of: Callable[[Triple], Audiences]
) -> Iterator[Rule]:
    for rule in rules:
        if audiences := meet_all(map(audiences_of, rule.axioms)):
            yield rule if audiences == EVERYONE else rule._replace(audiences=audiences)


def _concluded(rules: Iterable[Rule]) -> set[Term]:
    """The names in the heads of some rules."""
    terms = {term for rule in rules for term in rule.head or ()}
    return {term for term in terms if not (is_variable(term) or is_literal(term))}


def _matches(
    facts: Triples, lists: Lists, leave_out: frozenset[str]
) -> Iterator[tuple[Template, Binding, tuple[Triple, ...]]]:
    for template in owl.TEMPLATES:
        if template.name not in leave_out:
            for binding in join(facts, template.axioms, template.conditions, {}):
                yield template, binding, _ground(template.axioms, binding)
    for name, axioms, expand in owl.LISTS:
        for binding in () if name in leave_out else join(facts, axioms, (), {}):
            for members, cells in lists.readings(binding["?list"]):
                premises = (*_ground(axioms, binding), *cells)
                for template in expand(members):
                    yield template._replace(name=name), binding, premises


def _ground(atoms: Iterable[Atom], binding: Binding) -> tuple[Atom, ...]:
    return tuple([substitute(atom, binding) for atom in atoms])


def specialise(template: Template, binding: Binding, axioms: tuple[Triple, ...]) -> Iterator[Rule]:
    atoms = _ground(template.body, binding)
    if len(atoms) > 1:
        atoms = _without_things(atoms)
    conditions = []
    for function, inputs, output in template.conditions:
        known = tuple(binding.get(term, term) for term in inputs)
        if any(map(is_variable, known)):
            conditions.append(Condition(function, known, output))
    body = Pattern(atoms, tuple(conditions))
    for atom in template.heads:
        head = atom and substitute(atom, binding)
        if head is None or not (head in atoms or head[1:] == (TYPE, THING)):
            yield Rule(template.name, body, head, axioms)


def _without_things(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
    """Drop `?x a owl:Thing`, which is true but not stored, where another atom binds `?x`."""
    others = tuple(atom for atom in atoms if atom[1:] != (TYPE, THING))
    if len(others) == len(atoms):
        return atoms
    bound = {term for atom in others for term in atom}
    return tuple(atom for atom in atoms if atom in others or atom[0] not in bound)
