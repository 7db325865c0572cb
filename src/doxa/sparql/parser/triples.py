"""Triple patterns, with their lists, blank nodes and paths written out."""

from collections.abc import Sequence
from itertools import count

from doxa.rdf.paths import Chain, Choice, Path, Repeat, Step, inverse
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import RDF
from doxa.sparql.algebra import Triple
from doxa.sparql.names import Names
from doxa.sparql.parser.cursor import Cursor
from doxa.sparql.tokens import Token

_VERBS = ("variable", "iri", "name", "a")


class TripleParser(Cursor):
    def __init__(self, tokens: Sequence[Token], names: Names) -> None:
        super().__init__(tokens, names)
        self._numbers = count()
        self._spare = "_"
        while self._spare in names.text:
            self._spare += "_"

    def fresh(self, sign: str) -> Term:
        """A variable, for `?`, or a blank node, for `_:`, that the text does not use."""
        return f"{sign}{self._spare}{next(self._numbers)}"

    def triples(self) -> list[Triple]:
        """All that is said of one subject."""
        found: list[Triple] = []
        subject = self.node(found)
        if not found or self._is_at_a_verb():
            self._properties(subject, found)
        return found

    def node(self, found: list[Triple]) -> Term:
        """A subject or an object. What it says of itself goes into `found`."""
        if self.peek().kind == "blank":
            return self.take().text
        if self.accept("["):
            node = self.fresh("_:")
            if not self.accept("]"):
                self._properties(node, found)
                self.expect("]")
            return node
        if self.accept("("):
            return self._collection(found)
        if not self.accept("<<"):
            return self.term()
        is_term = self.accept("(")
        s, p, o = self.node(found), RDF.type if self.accept("a") else self.term(), self.node(found)
        if is_term:
            self.expect(")")
        node = _quoted(s, p, o) if is_term else self._reifier(_quoted(s, p, o), found)
        self.expect(">>")
        return node

    def _collection(self, found: list[Triple]) -> Term:
        members = []
        while not self.accept(")"):
            members.append(self.node(found))
        cells = [*(self.fresh("_:") for _ in members), RDF.nil]
        for cell, member, rest in zip(cells, members, cells[1:], strict=False):
            found += Triple(cell, RDF.first, member), Triple(cell, RDF.rest, rest)
        return cells[0]

    def _properties(self, subject: Term, found: list[Triple]) -> None:
        while True:
            verb = self._verb()
            while True:
                inner: list[Triple] = []
                object_ = self.node(inner)
                found += Triple(subject, verb, object_), *inner
                self._annotations(subject, verb, object_, found)
                if not self.accept(","):
                    break
            goes_on = self.accept(";")
            while self.accept(";"):
                pass
            if not (goes_on and self._is_at_a_verb()):
                return

    def _annotations(self, s: Term, p: Term | Path, o: Term, found: list[Triple]) -> None:
        while self.peek().text == "~" or (self.peek().text, self.peek(1).text) == ("{", "|"):
            reifier = self._reifier(_quoted(s, str(p), o), found)
            if self.accept_both("{", "|"):
                self._properties(reifier, found)
                self.expect("|")
                self.expect("}")

    def _reifier(self, quoted: Term, found: list[Triple]) -> Term:
        is_named = self.accept("~") and (self.peek().kind in (*_VERBS, "blank"))
        reifier = self.node(found) if is_named else self.fresh("_:")
        found.append(Triple(reifier, RDF.reifies, quoted))
        return reifier

    def _is_at_a_verb(self) -> bool:
        return self.peek().kind in _VERBS or self.peek().text in ("^", "!", "(")

    def _verb(self) -> Term | Path:
        if self.peek().kind == "variable":
            return self.variable()
        match path := self._path():
            case Step(str(predicate), backward=False):
                return predicate
        return path

    def _path(self) -> Path:
        options: list[Path] = []
        while not options or self.accept("|"):
            chain = [self._step()]
            while self.accept("/"):
                chain.append(self._step())
            options.append(Chain(tuple(chain)) if chain[1:] else chain[0])
        return Choice(tuple(options)) if options[1:] else options[0]

    def _step(self) -> Path:
        backward = self.accept("^")
        path: Path
        if self.accept("("):
            path = self._path()
            self.expect(")")
        else:
            path = self._negated() if self.accept("!") else Step(self._predicate())
        for times in "*", "+", "?":
            path = Repeat(path, times) if self.accept(times) else path
        return inverse(path) if backward else path

    def _negated(self) -> Path:
        excluded: dict[bool, set[Term]] = {}
        is_list = self.accept("(")
        while not excluded or (is_list and self.accept("|")):
            backward = bool(self.accept("^"))
            excluded.setdefault(backward, set()).add(self._predicate())
        if is_list:
            self.expect(")")
        steps = [Step(None, backward, frozenset(terms)) for backward, terms in excluded.items()]
        return Choice(tuple(steps)) if steps[1:] else steps[0]

    def _predicate(self) -> Term:
        return RDF.type if self.accept("a") else self.iri()


def _quoted(s: Term, p: Term, o: Term) -> Term:
    """No triple term can be stored, so only Oxigraph ever has to look inside one."""
    return f"<<( {s} {p} {o} )>>"
