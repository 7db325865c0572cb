"""The rules with one axiom and one fact, such as cax-sco, specialised only when they are needed.

A large ontology has tens of thousands of subclass axioms, and most of its classes have no members.
"""

from collections.abc import Iterator

from doxa.rdf.terms import Triple
from doxa.reasoner import owl
from doxa.reasoner.inverses import has_anonymous_inverses
from doxa.reasoner.notation import Template
from doxa.reasoner.program import specialise
from doxa.reasoner.rules import TYPE, Rule, unify
from doxa.reasoner.tables import Name, Rows, Tables, name_of, to_triples

TEMPLATES = [
    template
    for template in owl.TEMPLATES
    if template.name in {"cax-sco", "prp-dom", "prp-rng", "prp-spo1", "prp-inv1", "prp-inv2"}
]
AXIOM_TABLES = frozenset(name_of(template.axioms[0]) for template in TEMPLATES)


class OneStepRules:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._rules: dict[tuple[str, Triple], list[Rule]] = {}

    def covered(self) -> list[Template]:
        """The templates that a program may leave out. Only it can rewrite anonymous inverses."""
        if has_anonymous_inverses(self._tables):
            return [template for template in TEMPLATES if template.name == "cax-sco"]
        return TEMPLATES

    def covers(self, name: Name) -> bool:
        """Whether a table's axioms need no new program."""
        return name in AXIOM_TABLES and any(name == t.axioms[0][1] for t in self.covered())

    def reading(self, name: Name) -> Iterator[Rule]:
        """The rules that a table's rows can set off."""
        for template in TEMPLATES:
            s, p, o = template.axioms[0]
            _, predicate, kind = template.body[0]
            if predicate != TYPE:
                known = {predicate: name[0] if isinstance(name, tuple) else name}
            elif isinstance(name, tuple):
                known = {kind: name[1]}
            else:
                continue
            for axiom in self._tables.match(known.get(s), p, known.get(o)):
                yield from self._of(template, axiom)

    def resting_on(self, name: Name, axioms: Rows) -> Iterator[Rule]:
        """The rules that some new axioms give, and that have rows to work on."""
        has_rows = self._tables.has_rows
        for template in TEMPLATES:
            if name == template.axioms[0][1]:
                _, predicate, kind = template.body[0]
                place = template.axioms[0].index(kind if predicate == TYPE else predicate)
                for axiom in to_triples(name, axioms):
                    term = axiom[place]
                    if (
                        has_rows((TYPE, term))
                        if predicate == TYPE
                        else term == TYPE or has_rows(term)
                    ):
                        yield from self._of(template, axiom)

    def _of(self, template: Template, axiom: Triple) -> list[Rule]:
        if (rules := self._rules.get((template.name, axiom))) is None:
            binding = unify(template.axioms[0], axiom, {}) or {}
            rules = list(specialise(template, binding, (axiom,)))
            self._rules[template.name, axiom] = rules
        return rules
