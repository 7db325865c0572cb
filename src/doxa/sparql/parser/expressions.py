"""Expressions, by the precedence of their operators."""

from abc import ABC, abstractmethod

from doxa.rdf.terms import literal, text_of
from doxa.rdf.vocabulary import RDF
from doxa.sparql.algebra import Aggregate, Call, Exists, Expression, Group
from doxa.sparql.parser.triples import TripleParser
from doxa.sparql.tokens import FUNCTIONS

_LEVELS = (
    ("||",),
    ("&&",),
    ("=", "!=", "<", ">", "<=", ">=", "IN", "NOT IN"),
    ("+", "-"),
    ("*", "/"),
)
_LEVEL_OF = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs}
_COMPARISON = _LEVEL_OF["="]
_AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
_SYNONYMS = {"URI": "IRI", "ISURI": "ISIRI"}


class ExpressionParser(TripleParser, ABC):
    @abstractmethod
    def group(self) -> Group: ...

    def expression(self, lowest: int = 0) -> Expression:
        """With no operator below this level outside brackets."""
        left = self.operand()
        while (level := _LEVEL_OF.get(self._operator(), -1)) >= lowest:
            signs, operands = list[str](), [left]
            while (sign := self._operator()) in _LEVELS[level]:
                if signs and level == _COMPARISON:
                    raise self.expected("&& or || between two comparisons")
                self._pass(sign)
                signs.append(sign)
                operands += self._arguments() if "IN" in sign else [self.expression(level + 1)]
            left = Call("".join(signs) if level > _COMPARISON else signs[0], tuple(operands))
        return left

    def operand(self) -> Expression:
        token = self.peek()
        if sign := self.accept("!", "+", "-"):
            return Call(sign, (self.operand(),))
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("EXISTS") or self.accept_both("NOT", "EXISTS"):
            return Exists(self.group(), wanted=token.text == "EXISTS")
        if self.accept(*_AGGREGATES):
            return self._aggregate(token.text)
        if self.accept_both("<<", "("):
            parts = self.operand(), RDF.type if self.accept("a") else self.term(), self.operand()
            self.expect(")")
            self.expect(">>")
            return Call("TRIPLE", parts)
        if token.text in FUNCTIONS:
            return self._call(_SYNONYMS.get(self.take().text, token.text))
        term = self.term()
        return self._call(term) if token.is_iri and self.peek().text == "(" else term

    def _call(self, name: str) -> Call:
        base = [literal(self.names.base)] if name == "IRI" and self.names.base else []
        return Call(name, (*self._arguments(), *base))

    def _operator(self) -> str:
        first, second = self.peek(), self.peek(1)
        if first.kind == "literal":
            return first.text[0]  # The sign in `?a -1`.
        pair = f"NOT {second.text}" if first.text == "NOT" else first.text + second.text
        return pair if pair in _LEVEL_OF else first.text

    def _pass(self, sign: str) -> None:
        if (token := self.peek()).kind == "literal":
            self.tokens[self.index] = token._replace(text=token.text[1:], start=token.start + 1)
        else:
            self.index += 1 if sign == token.text else 2

    def _arguments(self) -> list[Expression]:
        self.expect("(")
        found: list[Expression] = []
        while not self.accept(")"):
            if found:
                self.expect(",")
            found.append(self.expression())
        return found

    def _aggregate(self, function: str) -> Aggregate:
        self.expect("(")
        distinct, separator = bool(self.accept("DISTINCT")), " "
        argument = None if function == "COUNT" and self.accept("*") else self.expression()
        if self.accept_both(";", "SEPARATOR"):
            self.expect("=")
            separator = text_of(self.term())
        self.expect(")")
        return Aggregate(function, argument, distinct, separator)
