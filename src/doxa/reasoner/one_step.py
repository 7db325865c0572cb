"""Run the rules with one axiom and one fact, such as cax-sco, without specialising them.

A large ontology has tens of thousands of subclass axioms. Each only leads from one table to
another, so the axioms' own table can serve as the index of these rules.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from doxa.rdf.terms import Term, Triple
from doxa.reasoner import owl
from doxa.reasoner.notation import Template
from doxa.reasoner.rules import NOTHING, THING, TYPE, Atom, substitute
from doxa.reasoner.tables import Name, Rows, Tables, to_triples

Conclusions = Iterator[tuple[Name, Rows]]


class OneStep:
    def __init__(self, template: Template) -> None:
        [axiom], [body], [head] = template.axioms, template.body, template.heads
        assert head is not None
        self.name = template.name
        self.axioms = axiom[1]
        """The table that holds this rule's axioms."""
        self._reads_class, self._writes_class = body[1] == TYPE, head[1] == TYPE
        self._source, self._target = axiom.index(_topic(body)), axiom.index(_topic(head))
        self._columns = [body.index(term) for term in head if term in body and term != TYPE]
        self._only_renames = substitute(body, {_topic(body): _topic(head)}) == head

    def from_rows(self, tables: Tables, name: Name, rows: Rows) -> Conclusions:
        """What follows from some rows of a table, by all the axioms."""
        if isinstance(name, tuple):
            source = name[1] if self._reads_class else TYPE
        elif name and not self._reads_class:
            source = name
        else:
            return
        if axioms := tables[self.axioms].index((self._source,)).get(source):
            yield from self._apply(axioms, rows if self._reads_class else to_triples(name, rows))

    def from_axioms(
        self, tables: Tables, axioms: Rows, is_due: Callable[[Name], bool]
    ) -> Conclusions:
        """What follows by some axioms, from all the rows of the tables that are due."""
        by_source = defaultdict(list)
        for axiom in axioms:
            by_source[axiom[self._source]].append(axiom)
        for source, found in by_source.items():
            name = (TYPE, source) if self._reads_class else source
            if name == TYPE:
                yield from self._apply(found, list(tables.match(None, TYPE, None)))
            elif is_due(name):
                yield from self._apply(found, tables[name].rows)

    def _apply(self, axioms: Iterable[Triple], rows: Rows) -> Conclusions:
        targets = [
            axiom[self._target]
            for axiom in axioms
            if not (self._only_renames and axiom[0] in (axiom[2], NOTHING))
        ]
        if not self._writes_class:
            s, o = self._columns
            for p in targets:
                yield None if p == TYPE else p, [(row[s], p, row[o]) for row in rows]
        elif classes := [target for target in targets if target != THING]:
            members = set(rows if self._reads_class else map(itemgetter(*self._columns), rows))
            for name in classes:
                yield (TYPE, name), members


def _topic(atom: Atom) -> Term:
    """The class or the property that an atom is about."""
    return atom[2] if atom[1] == TYPE else atom[1]


_NAMES = ("cax-sco", "prp-dom", "prp-rng", "prp-spo1", "prp-inv1", "prp-inv2")
RULES = [OneStep(template) for template in owl.TEMPLATES if template.name in _NAMES]
