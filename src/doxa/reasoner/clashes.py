"""Find matches of the rules that conclude `false`."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from doxa.access.audiences import Audience, sees_any
from doxa.rdf.graph import holds
from doxa.rdf.terms import Triple, Triples
from doxa.reasoner.program import Program, derivations

_FEW = 20_000
_SCAN_RATIO = 4
"""Following up one triple costs about as much as scanning this many."""


class Clash(NamedTuple):
    rule: str
    premises: tuple[Triple, ...]

    def stands_in(self, view: Triples) -> bool:
        return all(holds(view, *premise) for premise in self.premises)


def clashes_in(
    program: Program,
    view: Triples,
    audience: Audience,
    involving: Set[Triple] | None = None,
    size: int = 0,
) -> Iterator[Clash]:
    """The clashes in an audience's view: all, or those with one of some triples as a premise.

    `size` is roughly that of the view.
    """
    rules = program.clashing
    if involving is None or len(involving) > max(_FEW, size // _SCAN_RATIO):
        found = derivations(view, rules.rules)
    else:
        found = (d for triple in rules.concerned(involving) for d in rules.involving(view, triple))
    seen = set()  # A symmetric rule matches the same premises twice.
    for derivation in found:
        premises = (*derivation.rule.axioms, *sorted(set(derivation.premises)))
        is_wanted = involving is None or not involving.isdisjoint(premises)
        if is_wanted and premises not in seen and sees_any(audience, derivation.rule.audiences):
            seen.add(premises)
            yield Clash(derivation.rule.name, premises)
