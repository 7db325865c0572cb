"""Why a solution leaves a template's quad unfilled: an absent value, or one that failed."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from doxa.rdf.terms import Quad, Term
from doxa.rdf.values import NoValue
from doxa.sparql.algebra import Bind, Select, find, optional_in
from doxa.sparql.evaluator.expressions import Evaluate, Unbound, Unsupported, compiled


class Gaps:
    def __init__(self, where: Select) -> None:
        self._optional = optional_in(where)
        self._formulas = defaultdict[Term, list[Evaluate]](list)
        for bind in find(Bind, where):
            with suppress(Unsupported):
                self._formulas[bind.variable].append(compiled(bind.expression))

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
        is_optional = variable in self._optional
        for formula in () if variable in asked else self._formulas[variable]:
            try:
                formula(row, None)
            except Unbound as error:
                if cause := self._cause(error.variable, row, (*asked, variable)):
                    return cause if self._formulas[error.variable] else str(error)
                if not is_optional:
                    return str(error)
            except NoValue as error:
                return str(error)
        if is_optional:
            return None
        return "its expression has none" if self._formulas[variable] else "nothing binds it"
