"""Order the rules with `NOT EXISTS`, so that nothing is called absent while it may yet follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache

from doxa.access.audiences import EVERYONE
from doxa.errors import Invalid
from doxa.rdf.terms import is_literal
from doxa.reasoner.program import Key, Program, is_axiom, key_of
from doxa.reasoner.rules import SAME_AS, Atom, Pattern, Rule, is_variable, substitute, unify

_ANYTHING = "?"


def stratify(program: Program) -> list[list[Rule]]:
    """The program's negating rules, each after all those that feed what it tests for absence."""
    if not program.negating:
        return []
    flow = _Flow(program)
    feeds = {rule: flow.fed_by(rule) for rule in program.negating}
    after = {
        rule: [other for other in program.negating if _overlap(feeds[other], _negated_atoms(rule))]
        for rule in program.negating
    }
    for rule in program.negating:
        if rule in after[rule]:
            raise _refusal(rule, "leads to the very thing that it requires to be absent")
        if any(is_axiom(head) or head[1] == SAME_AS for head in feeds[rule]):
            raise _refusal(rule, "leads to an axiom or to owl:sameAs, which could undo any absence")
    # A loop through several rules feeds each of them, so none is left by now.
    strata, placed = [], set[Rule]()
    while ready := [r for r in program.negating if r not in placed and placed >= set(after[r])]:
        strata.append(ready)
        placed.update(ready)
    return strata


@lru_cache(maxsize=2)
def may_run_away(program: Program) -> bool:
    """Whether an absence could set off a rule that makes new terms from its own conclusions."""
    if not program.negating:
        return False
    flow, reached = _Flow(program), _fed_by_absence(program)
    return any(
        (rule.body.absent or _overlap(reached, rule.body.atoms))
        and _overlap(flow.fed_by(rule), rule.body.atoms)
        for rule in program.pack_rules
        if any(c.inputs and c.output in (rule.head or ()) for c in rule.body.conditions)
    )


def may_rest_on_absence(program: Program, atoms: Sequence[Atom]) -> bool:
    """Whether a rule with `NOT EXISTS` could lead to a match for any of these."""
    return _overlap(_fed_by_absence(program), atoms)


@lru_cache(maxsize=2)
def _fed_by_absence(program: Program) -> list[Atom]:
    flow = _Flow(program)
    return [head for rule in program.negating for head in flow.fed_by(rule)]


def _renamings(program: Program) -> Iterator[Rule]:
    """The replacement rules could turn any triple into any other, so these stand in for them."""
    for s, p, o in {rule.head for rule in (*program.monotone, *program.negating) if rule.head}:
        for name, atom in (s, (s, p, "?_o")), (p, ("?_s", p, "?_o")), (o, ("?_s", p, o)):
            for alias in program.aliases.get(name, ()):
                yield Rule("eq-rep", Pattern((atom,)), substitute(atom, {name: alias}))


class _Flow:
    """Which atoms can set off which conclusions, whatever the data."""

    def __init__(self, program: Program) -> None:
        monotone = [rule for rule in program.monotone if not rule.name.startswith("eq-")]
        self._readers: dict[Key, list[tuple[Atom, Rule]]] = defaultdict(list)
        for rule in (*monotone, *_renamings(program), *program.negating):
            for atom in _all_atoms(rule.body):
                self._readers[key_of((atom[0], atom[1], _ANYTHING))].append((atom, rule))

    def fed_by(self, rule: Rule) -> list[Atom]:
        """The rule's head, and all that it can lead to that its body does not imply already.

        So a rule about tasks may conclude a property whose domain is `Task`.
        """
        assert rule.head is not None
        return self._spread([rule.head], self._implied(rule.body.atoms))

    def _implied(self, atoms: Sequence[Atom]) -> set[Atom]:
        implied, agenda = set(atoms), list(atoms)
        while agenda:
            for atom, reader in self._reading(known := agenda.pop()):
                found = _traced(known, atom, reader) if reader.audiences == EVERYONE else None
                if found and found not in implied:
                    implied.add(found)
                    agenda.append(found)
        return implied

    def _spread(self, heads: list[Atom], implied: Set[Atom]) -> list[Atom]:
        seen = {*heads, *implied}
        for head in heads:
            for atom, reader in self._reading(head):
                assert reader.head is not None
                found = _traced(head, atom, reader) or _blurred(head, atom, reader)
                if found not in seen and not _equates_a_literal(head, atom, reader.head):
                    seen.add(found)
                    heads.append(found)
        return heads

    def _reading(self, known: Atom) -> Iterator[tuple[Atom, Rule]]:
        for key in list(self._readers) if is_variable(known[1]) else [known[1], None]:
            yield from (use for use in self._readers.get(key, ()) if _overlap([known], use[:1]))


def _traced(known: Atom, atom: Atom, rule: Rule) -> Atom | None:
    """What a rule is sure to conclude from one atom alone, in that atom's variables."""
    if rule.head and rule.body == Pattern((atom,)):
        binding = unify(atom, known, {})
        return None if binding is None else substitute(rule.head, binding)
    return None


def _equates_a_literal(known: Atom, atom: Atom, head: Atom) -> bool:
    """A functional property's literal can clash with another value, but merges no two things."""
    return head[1] == SAME_AS and is_literal(known[2]) and atom[2] in (head[0], head[2])


def _blurred(known: Atom, atom: Atom, rule: Rule) -> Atom:
    """What a rule may conclude from an atom. A renaming leaves the other terms as they are."""
    assert rule.head is not None
    kept = dict(zip(atom, known, strict=True)) if rule.name == "eq-rep" else {}
    values = {term: kept.get(term, _ANYTHING) for term in rule.head if is_variable(term)}
    return substitute(rule.head, {v: _ANYTHING if is_variable(t) else t for v, t in values.items()})


def _negated_atoms(rule: Rule) -> list[Atom]:
    return [atom for pattern in rule.body.absent for atom in _all_atoms(pattern)]


def _all_atoms(pattern: Pattern) -> Iterator[Atom]:
    yield from pattern.atoms
    for inner in pattern.absent:
        yield from _all_atoms(inner)


def _overlap(some: Iterable[Atom], others: Sequence[Atom]) -> bool:
    return any(
        all(a == b or is_variable(a) or is_variable(b) for a, b in zip(one, other, strict=True))
        for one in some
        for other in others
    )


def _refusal(rule: Rule, reason: str) -> Invalid:
    return Invalid(
        "unstratifiable-rule",
        f"The rule {rule.name} {reason}. Break the loop through its NOT EXISTS.",
    )
