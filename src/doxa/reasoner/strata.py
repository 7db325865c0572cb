"""Order the rules with `NOT EXISTS`, so that nothing is called absent while it may yet follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from doxa.errors import Invalid
from doxa.reasoner.program import Key, Program, is_axiom, key_of
from doxa.reasoner.rules import SAME_AS, Atom, Pattern, Rule


def stratify(program: Program) -> list[list[Rule]]:
    """The program's negating rules, each after all those that feed what it tests for absence."""
    readers = _readers([r for r in program.monotone if not r.name.startswith("eq-")])
    readers_of_negating = _readers(program.negating)
    for key, rules in readers_of_negating.items():
        readers[key] += rules
    feeds = {rule: _downstream(rule, readers) for rule in program.negating}
    after = {
        rule: [other for other in program.negating if _overlap(feeds[other], negated_atoms(rule))]
        for rule in program.negating
    }
    for rule in program.negating:
        if any(is_axiom(head) or head[1] == SAME_AS for head in feeds[rule]):
            raise _refusal(rule, "leads to an axiom or to owl:sameAs, which could undo any absence")
        if rule in after[rule]:
            raise _refusal(rule, "leads to the very thing that it requires to be absent")
    strata, placed = [], set[Rule]()
    while waiting := [rule for rule in program.negating if rule not in placed]:
        if not (ready := [rule for rule in waiting if placed.issuperset(after[rule])]):
            raise _refusal(waiting[0], "and other rules each wait for another's absence")
        strata.append(ready)
        placed.update(ready)
    return strata


def negated_atoms(rule: Rule) -> list[Atom]:
    return [atom for pattern in rule.body.absent for atom in all_atoms(pattern)]


def all_atoms(pattern: Pattern) -> Iterator[Atom]:
    yield from pattern.atoms
    for inner in pattern.absent:
        yield from all_atoms(inner)


def _readers(rules: Sequence[Rule]) -> dict[Key, list[tuple[Atom, Rule]]]:
    """Each atom of each body, by its predicate."""
    readers = defaultdict(list)
    for rule in rules:
        for atom in all_atoms(rule.body):
            readers[key_of((atom[0], atom[1], "?"))].append((atom, rule))
    return readers


def _downstream(rule: Rule, readers: dict[Key, list[tuple[Atom, Rule]]]) -> list[Atom]:
    """The rule's head, and the heads of all the rules that it can set off."""
    assert rule.head is not None
    heads = [rule.head]
    for head in heads:
        keys = list(readers) if head[1][0] == "?" else [head[1], None]
        for atom, reader in (use for key in keys for use in readers.get(key, ())):
            if reader.head and reader.head not in heads and _overlap([head], [atom]):
                heads.append(reader.head)
    return heads


def _overlap(some: list[Atom], others: list[Atom]) -> bool:
    return any(
        all(a == b or "?" in (a[0], b[0]) for a, b in zip(one, other, strict=True))
        for one in some
        for other in others
    )


def _refusal(rule: Rule, reason: str) -> Invalid:
    return Invalid(
        "unstratifiable-rule",
        f"The rule {rule.name} {reason}. Break the loop through its NOT EXISTS.",
    )
