"""What a rule is. An atom is a triple whose terms may be variables, such as `?x`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from doxa.access.audiences import EVERYONE, Audiences
from doxa.rdf.terms import Term, Triple
from doxa.rdf.vocabulary import OWL, RDF, RDFS

Atom: TypeAlias = Triple
Binding: TypeAlias = dict[str, Term]

TYPE, SAME_AS, THING, NOTHING = RDF.type, OWL.sameAs, OWL.Thing, OWL.Nothing


class Condition(NamedTuple):
    """A filter or, with an `output`, a bind whose function returns a term or None."""

    function: Callable[..., Any]
    inputs: tuple[Term, ...]
    output: str | None = None


class Pattern(NamedTuple):
    """Atoms that all hold, conditions that all pass, and other patterns that have no match."""

    atoms: tuple[Atom, ...]
    conditions: tuple[Condition, ...] = ()
    absent: tuple["Pattern", ...] = ()


class Rule(NamedTuple):
    name: str
    body: Pattern
    head: Atom | None
    """None where a match of the body is a contradiction."""
    axioms: tuple[Triple, ...] = ()
    """The premises that were compiled into the rule."""
    audiences: Audiences = EVERYONE
    """Those who see all of these axioms."""


class Derivation(NamedTuple):
    """One use of a rule."""

    rule: Rule
    binding: Binding

    @property
    def premises(self) -> list[Triple]:
        return [substitute(atom, self.binding) for atom in self.rule.body.atoms]

    @property
    def conclusion(self) -> Triple:
        assert self.rule.head is not None
        return substitute(self.rule.head, self.binding)


def is_variable(term: Term) -> bool:
    return term[0] == "?"


def substitute(atom: Atom, binding: Mapping[str, Term]) -> Atom:
    s, p, o = atom
    return binding.get(s, s), binding.get(p, p), binding.get(o, o)


def unify(atom: Atom, triple: Triple, binding: Binding) -> Binding | None:
    """The binding, extended so that the atom becomes the triple."""
    extended = binding.copy()
    for term, found in zip(atom, triple, strict=False):
        if (extended.setdefault(term, found) if term[0] == "?" else term) != found:
            return None
    return extended


def is_trivial(triple: Triple) -> bool:
    """Whether a triple is true of everything."""
    s, p, o = triple
    return (p == SAME_AS and s == o) or (p == TYPE and o == THING)


def is_worth_keeping(triple: Triple) -> bool:
    """Whether a conclusion is legal RDF, and says something."""
    return triple[0][0] != '"' and triple[1][0] == "<" and not is_trivial(triple)


def is_dead_end(node: Term, predicate: Term) -> bool:
    """Whether no path of a transitive predicate leads through a node. See scm-sco."""
    return node == NOTHING and predicate == RDFS.subClassOf


def transitive_predicate(rule: Rule) -> Term | None:
    """The predicate that a rule closes, if all it says is `x p y, y p z → x p z`."""
    if rule.name == "scm-sco":
        return RDFS.subClassOf
    atoms, conditions, absent = rule.body
    if len(atoms) != 2 or conditions or absent:
        return None
    (x, p, y), second = atoms
    z = second[2]
    shaped = second == (y, p, z) and rule.head == (x, p, z) and len({x, y, z}) == 3
    open_ended = shaped and all(map(is_variable, (x, y, z)))
    return p if open_ended and not is_variable(p) and p != TYPE else None
