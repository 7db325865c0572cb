"""Why a solution leaves a template's quad unfilled: an absent value, or one that failed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress

from doxa.rdf.terms import Quad, Term
from doxa.rdf.values import NoValue
from doxa.sparql.algebra import Bind, Group, Select, computed_in, find, optional_in, variables_in
from doxa.sparql.evaluator.expressions import Evaluate, Unbound, Unsupported, compiled


class Gaps:
    def __init__(self, where: Select, given: Collection[Term] = (), is_watched: bool = False):
        """`is_watched` says that errors are seen as they happen. Oxigraph hides a subquery's."""
        self._optional = optional_in(where)
        self._doubtful = set() if is_watched else computed_in(list(find(Select, where.group)))
        self._formulas = defaultdict[Term, list[tuple[Evaluate, set[Term]]]](list)
        """Each with the variables that it can see."""
        for group in find(Group, where):
            for n, part in enumerate(group.parts):
                if isinstance(part, Bind):
                    with suppress(Unsupported):
                        visible = {*given, *variables_in(group.parts[:n])}
                        self._formulas[part.variable].append((compiled(part.expression), visible))

    def fault(self, quad: Quad, solution: Mapping[str, Term]) -> str | None:
        """None if all that the quad lacks is what an OPTIONAL or a UNION did not find."""
        row = {f"?{name}": term for name, term in solution.items()}
        if not (missing := [term for term in quad if term[:1] == "?" and term not in row]):
            return "a literal stands where RDF needs a node"
        for variable in missing:
            if cause := self._cause(variable, row, ()):
                return f"{variable} has no value, because {cause}"
        return None

    def _cause(self, variable: Term, row: dict[Term, Term], asked: tuple[Term, ...]) -> str | None:
        if variable in self._doubtful:
            return "its subquery gave none"
        is_optional = variable in self._optional
        for formula, visible in () if variable in asked else self._formulas[variable]:
            try:
                formula({name: row[name] for name in visible & row.keys()}, None)
            except Unbound as error:
                if error.variable not in visible:
                    return f"nothing binds {error.variable} before it, within its braces"
                if cause := self._cause(error.variable, row, (*asked, variable)):
                    return cause
                if not is_optional:
                    return str(error)
            except NoValue as error:
                return str(error)
        if is_optional:
            return None
        return "its expression has none" if self._formulas[variable] else "nothing binds it"
