"""Steps through tokens, and reads those that stand for one term."""

from collections.abc import Sequence

from doxa.errors import BadInput
from doxa.rdf.terms import Term
from doxa.sparql.names import Names
from doxa.sparql.syntax import error_at
from doxa.sparql.tokens import Token, token_at


class Cursor:
    def __init__(self, tokens: Sequence[Token], names: Names) -> None:
        self.tokens, self.names = list(tokens), names
        self.index = 0

    def peek(self, ahead: int = 0) -> Token:
        return token_at(self.tokens, self.index + ahead)

    def take(self) -> Token:
        self.index += 1
        return self.peek(-1)

    def accept(self, *words: str) -> str:
        return self.take().text if self.peek().text in words else ""

    def accept_both(self, first: str, second: str) -> bool:
        if found := self.peek().text == first and self.peek(1).text == second:
            self.index += 2
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.expected(word)

    def expected(self, what: str) -> BadInput:
        text = self.names.text
        return error_at(
            text, self.peek().start if self.peek().text else len(text), f"expected {what}"
        )

    def iri(self) -> Term:
        if not self.peek().is_iri:
            raise self.expected("an IRI")
        return self.names.resolve(self.take())

    def variable(self) -> Term:
        if self.peek().kind != "variable":
            raise self.expected("a variable")
        return f"?{self.take().text[1:]}"

    def term(self) -> Term:
        """A variable, an IRI or a literal."""
        match self.peek().kind:
            case "variable":
                return self.variable()
            case "iri" | "name":
                return self.iri()
            case "literal" | "boolean":
                return self.names.literal(self.take())
        raise self.expected("a variable, an IRI or a literal")
