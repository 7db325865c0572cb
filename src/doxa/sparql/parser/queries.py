"""Graph patterns and whole queries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from doxa.rdf.terms import Term
from doxa.sparql.algebra import (
    Aggregate,
    Bind,
    Call,
    Clause,
    Expression,
    Form,
    Group,
    Grouping,
    InGraph,
    Part,
    Select,
    Tree,
    Triple,
    Union,
    Values,
    is_variable,
    variables_in,
)
from doxa.sparql.guard import service_refused
from doxa.sparql.parser.expressions import ExpressionParser

_AFTER_A_CLAUSE = ("HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "}", "")


class QueryParser(ExpressionParser):
    def query(self) -> Tree:
        self.index = self.names.read_prologue(self.tokens)
        if not (form := self.accept("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")):
            raise self.expected("SELECT, ASK, CONSTRUCT or DESCRIBE")
        distinct, selected = self._selection() if form == "SELECT" else (False, None)
        template = self.group() if form == "CONSTRUCT" and self.peek().text == "{" else None
        described = []
        while form == "DESCRIBE" and (self.peek().is_iri or self.peek().kind == "variable"):
            described.append(self.term())
        self.accept("*")
        graphs: dict[str, dict[Term, None]] = {"": {}, "NAMED": {}}
        while self.accept("FROM"):
            graphs[self.accept("NAMED")].setdefault(self.iri())
        has_pattern = self.accept("WHERE") or form != "DESCRIBE" or self.peek().text == "{"
        where = self.group() if has_pattern else Group(())
        select = self._modified(0, where, selected, distinct)
        if self.peek().text:
            raise self.expected("the end of the query")
        triples = (template or where).parts if form == "CONSTRUCT" else ()
        if not all(isinstance(each, Triple) and isinstance(each.p, str) for each in triples):
            raise self.expected("a template of plain triples")
        return Tree(
            cast(Form, form.lower()),
            select,
            cast(tuple[Triple, ...], triples),
            tuple(described),
            tuple(graphs[""]),
            tuple(graphs["NAMED"]),
            self.names.base,
        )

    def group(self) -> Group:
        self.expect("{")
        parts: list[Part] = []
        filters: list[Expression] = []
        if self.accept("SELECT"):
            start, (distinct, selected) = self.index, self._selection()
            self.accept("WHERE")
            parts.append(self._modified(start, self.group(), selected, distinct))
        while not self.accept("}"):
            if self.accept("FILTER"):
                filters.append(self.operand())
            elif self.peek().kind == "keyword" or self.peek().text == "{":
                parts.append(self._part())
            else:
                parts += self.triples()
            self.accept(".")
        return Group(tuple(parts), tuple(filters))

    def _part(self) -> Part:
        match self.accept("OPTIONAL", "MINUS", "LATERAL", "GRAPH", "SERVICE", "BIND", "VALUES"):
            case "OPTIONAL" | "MINUS" | "LATERAL" as keyword:
                return Clause(cast(Any, keyword), self.group())
            case "GRAPH":
                return InGraph(self.term(), self.group())
            case "SERVICE":
                raise service_refused()
            case "BIND":
                return self._bind()
            case "VALUES":
                return self._values()
        groups = [self.group()]
        while self.accept("UNION"):
            groups.append(self.group())
        return Union(tuple(groups)) if groups[1:] else groups[0]

    def _bind(self, needs_a_name: bool = True) -> Bind:
        self.expect("(")
        expression = self.expression()
        if needs_a_name and self.peek().text != "AS":
            raise self.expected("AS")
        bind = Bind(expression, self.variable() if self.accept("AS") else self.fresh("?"))
        self.expect(")")
        return bind

    def _values(self) -> Values:
        is_table, variables, rows = self.accept("("), [], []
        while self.peek().kind == "variable":
            variables.append(self.variable())
        if is_table:
            self.expect(")")
        elif not variables:  # Its rows would read no token, and so never end.
            raise self.expected("a variable")
        self.expect("{")
        while not self.accept("}"):
            if is_table:
                self.expect("(")
            rows.append(tuple(None if self.accept("UNDEF") else self.node([]) for _ in variables))
            if is_table:
                self.expect(")")
        return Values(tuple(variables), tuple(rows))

    def _selection(self) -> tuple[bool, list[Term | Bind] | None]:
        distinct = bool(self.accept("DISTINCT", "REDUCED"))
        if self.accept("*"):
            return distinct, None
        selected: list[Term | Bind] = []
        while not selected or self.peek().kind == "variable" or self.peek().text == "(":
            selected.append(self._bind() if self.peek().text == "(" else self.variable())
        return distinct, selected

    def _modified(
        self, start: int, where: Group, selected: list[Term | Bind] | None, distinct: bool
    ) -> Select:
        """Read what follows a WHERE, and apply each step in the order that the standard gives."""
        keys = self._keys() if self.accept_both("GROUP", "BY") else []
        having = self._conditions() if self.accept("HAVING") else []
        order = self._conditions() if self.accept_both("ORDER", "BY") else []
        window = {}
        while keyword := self.accept("LIMIT", "OFFSET"):
            if not self.peek().text.isdecimal():
                raise self.expected("a whole number")
            window[keyword] = int(self.take().text)
        table = [self._values()] if self.accept("VALUES") else []

        totals = _Aggregates(self)
        binds = [
            Bind(totals.lifted(each.expression), each.variable)
            for each in selected or ()
            if isinstance(each, Bind)
        ]
        filters = tuple(totals.lifted(condition) for condition, _ in having)
        order = [(totals.lifted(key), descends) for key, descends in order]
        if keys or totals.named:
            totals.loose.update(dict.fromkeys(v for v in selected or () if isinstance(v, str)))
            joined = self._bound_outside(start).intersection(_variables_of(selected or ()))
            where = totals.grouped(where, keys, binds, joined)
        if filters:
            where = Group(_parts_of(where), filters)
        if table or binds:
            where = Group((*_parts_of(where), *table, *binds))
        variables = None if selected is None else _variables_of(selected)
        offset, limit = window.get("OFFSET", 0), window.get("LIMIT")
        return Select(where, variables, tuple(order), distinct, offset, limit)

    def _bound_outside(self, start: int) -> frozenset[Term]:
        """The variables of patterns, VALUES and AS, before one token and after the current one."""
        found, keyword = set[Term](), ""
        for token in *self.tokens[:start], *self.tokens[self.index :]:
            keyword = token.text if token.kind in ("keyword", "close") else keyword
            is_bound = token.context == "pattern" or keyword in ("AS", "VALUES")
            if token.kind == "variable" and is_bound and (token.depth or keyword == "VALUES"):
                found.add(f"?{token.text[1:]}")
        return frozenset(found)

    def _keys(self) -> list[Term | Bind]:
        keys: list[Term | Bind] = []
        while not keys or self.peek().text not in _AFTER_A_CLAUSE:
            if self.peek().kind == "variable":
                keys.append(self.variable())
            elif self.peek().text != "(":
                keys.append(Bind(self.operand(), self.fresh("?")))
            else:
                bind = self._bind(needs_a_name=False)
                is_bare = self.peek(-3).text != "AS" and is_variable(bind.expression)
                keys.append(str(bind.expression) if is_bare else bind)
        return keys

    def _conditions(self) -> list[tuple[Expression, bool]]:
        """Those of HAVING or ORDER BY, each with whether it descends."""
        found: list[tuple[Expression, bool]] = []
        while not found or self.peek().text not in _AFTER_A_CLAUSE:
            descends = self.accept("ASC", "DESC") == "DESC"
            found.append((self.operand(), descends))
        return found


class _Aggregates:
    """Takes the aggregates out of one SELECT's expressions, and leaves a variable for each."""

    def __init__(self, parser: QueryParser) -> None:
        self._parser = parser
        self.named: dict[Aggregate, Term] = {}
        self.loose: dict[Term, None] = {}
        """The variables that are used outside any aggregate."""

    def lifted(self, expression: Expression) -> Expression:
        match expression:
            case Aggregate():
                return self.named.setdefault(expression, self._parser.fresh("?"))
            case Call(_, arguments):
                return replace(expression, arguments=tuple(map(self.lifted, arguments)))
            case str() if is_variable(expression):
                self.loose[expression] = None
        return expression

    def grouped(
        self, where: Group, keys: list[Term | Bind], later: list[Bind], joined: frozenset[Term]
    ) -> Group:
        """A variable that is neither a key nor in an aggregate has any of its group's values."""
        settled, taken = _variables_of([*keys, *later]), set(variables_in(where))
        # In `GROUP BY (LCASE(?name) AS ?name)`, the key takes its name only afterwards.
        renamed = {
            key.variable: self._parser.fresh("?")
            for key in keys
            if isinstance(key, Bind) and key.variable in taken
        }
        computed = [
            Bind(key.expression, renamed.get(key.variable, key.variable))
            for key in keys
            if isinstance(key, Bind)
        ]
        samples = [(v, Aggregate("SAMPLE", v)) for v in self.loose if v not in settled]
        named = [(variable, aggregate) for aggregate, variable in self.named.items()]
        grouping = Grouping(
            Group((*_parts_of(where), *computed)) if computed else where,
            tuple(renamed.get(key, key) for key in _variables_of(keys)),
            (*named, *samples),
            frozenset(renamed.get(key, key) for key in joined),
        )
        return Group((grouping, *(Bind(key, name) for name, key in renamed.items())))


def _variables_of(items: Sequence[Term | Bind]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(each if isinstance(each, str) else each.variable for each in items))


def _parts_of(group: Group) -> tuple[Part, ...]:
    """What a larger group begins with, in order to begin with this one."""
    return (group,) if group.filters else group.parts
