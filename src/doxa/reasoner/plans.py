"""Turn a rule into one Python set comprehension over tables.

For `?u takes ?v . ?v a Course → ?u a Student`, starting from new rows of `takes`, that is
`{v0 for v0, v1, v2 in rows if v2 in a0}`. Terms reach the comprehension as arguments and never as
source text, so rules of one shape share one function.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

from doxa.rdf.terms import Term
from doxa.reasoner.rules import Atom, Condition, Rule, is_variable
from doxa.reasoner.tables import Rows, RowSet, Tables, columns_of, name_of, open_columns


def plan(rule: Rule, start: int, tables: Tables) -> Callable[[Rows], RowSet]:
    """A function from rows of the body's atom at `start` to the rows of the head that follow."""
    assert rule.head is not None
    atoms = list(rule.body.atoms)
    first = atoms.pop(start)
    writer = _Writer(tables, list(rule.body.conditions))
    writer.loop(columns_of(first), "rows", settled=(1,) if name_of(first) else ())
    while atoms:
        atoms.remove(atom := min(atoms, key=writer.cost))
        writer.join(atom)
    return writer.finish(columns_of(rule.head))


class _Writer:
    def __init__(self, tables: Tables, conditions: list[Condition]) -> None:
        self._tables = tables
        self._conditions = conditions
        self._clauses: list[str] = []
        self._arguments: list[Any] = []
        self._variables: dict[Term, str] = {}
        self._names = 0

    def cost(self, atom: Atom) -> tuple[bool, bool, bool, int]:
        """Tests come first, then lookups by subject, by object and by a constant, then scans."""
        columns = columns_of(atom)
        return (
            not all(map(self._is_known, columns)),
            columns[0] not in self._variables,
            self._variables.keys().isdisjoint(columns),
            -sum(map(self._is_known, columns)),
        )

    def join(self, atom: Atom) -> None:
        name, columns = name_of(atom), columns_of(atom)
        table = self._tables[name]
        known = tuple(n for n, term in enumerate(columns) if self._is_known(term))
        if len(known) == len(columns):
            self._clauses.append(f"if {self._row(columns)} in {self._pass(table.rows)}")
        elif indexed := open_columns(name, known):
            key = self._row(tuple(columns[n] for n in indexed))
            self.loop(columns, f"{self._pass(table.index(indexed).get)}({key}, ())", known)
        else:
            self.loop(columns, self._pass(table.rows), known)

    def loop(self, columns: tuple[Term, ...], source: str, settled: tuple[int, ...] = ()) -> None:
        names, tests = [], []
        for n, term in enumerate(columns):
            names.append(name := f"v{self._names}")
            self._names += 1
            if not self._is_known(term):
                self._variables[term] = name
            elif n not in settled:
                tests.append(f"if {name} == {self._row((term,))}")
        self._clauses += [f"for {', '.join(names)} in {source}", *tests]
        self._run_ready_conditions()

    def finish(self, head: tuple[Term, ...]) -> Callable[[Rows], RowSet]:
        comprehension = f"{{{self._row(head)} {' '.join(self._clauses)}}}"
        parameters = "".join(f"a{n}, " for n in range(len(self._arguments)))
        return partial(_function(f"lambda {parameters}rows: {comprehension}"), *self._arguments)

    def _run_ready_conditions(self) -> None:
        while ready := [c for c in self._conditions if all(map(self._is_known, c.inputs))]:
            self._conditions.remove(ready[0])
            function, inputs, output = ready[0]
            call = f"{self._pass(function)}({', '.join(self._row((t,)) for t in inputs)})"
            if output:
                self.loop((output,), f"filter(None, [{call}])")
            else:
                self._clauses.append(f"if {call}")

    def _is_known(self, term: Term) -> bool:
        return term in self._variables or not is_variable(term)

    def _row(self, terms: tuple[Term, ...]) -> str:
        return f"({', '.join(self._variables.get(term) or self._pass(term) for term in terms)})"

    def _pass(self, argument: Any) -> str:
        self._arguments.append(argument)
        return f"a{len(self._arguments) - 1}"


@cache
def _function(source: str) -> Callable[..., RowSet]:
    return cast(Callable[..., RowSet], eval(source))
