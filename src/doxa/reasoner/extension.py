"""Add many triples to a stored closure, at a cost that does not depend on its size.

The bulk engine closes them by themselves, under the store's axioms. All that is then missing lies
along the *seam*: derivations with one premise that is new and one that is stored. Those are
followed one at a time.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, filterfalse

from doxa.access.audiences import Audience, Audiences, layers_holding, widest
from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, Triple
from doxa.reasoner.budget import Budget
from doxa.reasoner.bulk import close
from doxa.reasoner.facts import Facts, Lookup
from doxa.reasoner.growth import Growth
from doxa.reasoner.joins import join
from doxa.reasoner.program import Program
from doxa.reasoner.rules import Atom, Derivation, is_variable, substitute, unify
from doxa.reasoner.tables import Tables, to_rows

_NOBODY: Audiences = frozenset()


class Extension(Growth):
    def __init__(
        self,
        stored: Facts,
        describes: Callable[[Term], bool],
        program: Program,
        asserted: Mapping[Audience, Collection[Triple]],
        work: Budget,
        growth: Callable[[Audience], Budget],
    ) -> None:
        """`describes` says whether anything is stored of a subject. Most of a load's are new, and
        one such answer spares a lookup for each of their triples."""
        self._both = _Both(stored, describes)
        super().__init__(self._both, program, program.pack_rules, work, growth)
        self._stored = stored
        self._asserted = asserted
        self._held_back: dict[Triple, Audiences] = {}
        self.before = self._both.before

    def run(self) -> dict[Triple, Audiences]:
        """The new audiences of each triple that gains any."""
        new = self._closed_apart()
        self._axioms_changed = any(map(self.program.depends_on, new))
        self._both.new = new
        self._hold_back_paths()
        self._insert(self._conclusions(self._seam()), closed=True)
        self._insert(((t, a) for t, now in self._held_back.items() for a in now), closed=True)
        self._apply_new_rules()
        new.update(self.facts.changed)
        return new

    def _is_growth(self, triple: Triple) -> bool:
        return triple not in self._held_back and not self._both.audiences(triple)

    def _closed_apart(self) -> dict[Triple, Audiences]:
        axioms: dict[Audience, list[Triple]] = {}
        for axiom in {axiom for rule in self.program.monotone for axiom in rule.axioms}:
            for audience in self._stored.audiences(axiom):
                axioms.setdefault(audience, []).append(axiom)
        standing = close(axioms, self._pack_rules)
        for audience, triples in chain(standing.items(), self._asserted.items()):
            for layer in layers_holding(frozenset([audience])):
                self._growth(layer).left += len(triples)
        premises = {
            audience: [*axioms.get(audience, ()), *self._asserted.get(audience, ())]
            for audience in axioms.keys() | self._asserted.keys()
        }

        new: dict[Triple, Audiences] = {}
        wider = cache(lambda these, layer: widest([*these, layer]))
        for layer, triples in close(premises, self._pack_rules, self._growth).items():
            for triple in filterfalse(set(standing.get(layer, ())).__contains__, triples):
                known = new.get(triple) or self.before(triple)
                if (now := wider(known, layer)) != known:
                    new[triple] = now
        return new

    def _hold_back_paths(self) -> None:
        """Two transitive relations that share a node are not transitive together. So the paths that
        end at such a node wait, and then each is added along with all the paths through it."""

        @cache
        def is_shared(node: Term, p: Term) -> bool:
            return self._both.has_stored((node, p, None)) or self._both.has_stored((None, p, node))

        paths = [triple for triple in self._both.new if triple[1] in self.program.transitive]
        for s, p, o in paths:
            if is_shared(s, p) or is_shared(o, p):
                self._held_back[s, p, o] = self._both.new.pop((s, p, o))

    def _seam(self) -> Iterator[Derivation]:
        for rule in self.program.forward.rules:
            atoms = rule.body.atoms
            for n, atom in enumerate(atoms):
                others = atoms[:n] + atoms[n + 1 :]
                for triple in self._bordering(atom, others):
                    if (binding := unify(atom, triple, {})) is not None:
                        for solution in join(self.facts, others, rule.body.conditions, binding):
                            yield Derivation(rule, solution)

    def _bordering(self, atom: Atom, others: Sequence[Atom]) -> set[Triple]:
        """The new triples that match an atom and have a stored neighbour in its rule.

        A match with both kinds of premise has such a pair, if variables link all of the atoms.
        """
        has_stored = self._both.has_stored
        met = [other for other in others if has_stored(_lookup(other))]
        rows = list(self._both.tables.match(*_lookup(atom))) if met else []
        if not _are_linked(atom, others):
            return set(rows)
        found = set[Triple]()
        for other in met:
            if link := next((term for term in other if is_variable(term) and term in atom), None):
                n = atom.index(link)
                values = {row[n] for row in rows}
                if link == other[0]:
                    values = set(filter(self._both.describes, values))
                old = {v for v in values if has_stored(_lookup(substitute(other, {link: v})))}
                found.update(row for row in rows if row[n] in old)
        return found


class _Both:
    """The stored facts and the new ones."""

    def __init__(self, stored: Facts, describes: Callable[[Term], bool]) -> None:
        self.describes = describes
        self.new: dict[Triple, Audiences] = {}
        self._stored = stored
        self._answers: dict[Lookup, bool] = {}

    @cached_property
    def tables(self) -> Tables:
        tables = Tables()
        for name, rows in to_rows(self.new).items():
            tables.add(name, rows)
        return tables

    def before(self, triple: Triple) -> Audiences:
        return self._stored.audiences(triple) if self.describes(triple[0]) else _NOBODY

    def has_stored(self, lookup: Lookup) -> bool:
        if (answer := self._answers.get(lookup)) is None:
            answer = self._answers[lookup] = self._may_hold(lookup) and holds(self._stored, *lookup)
        return answer

    def audiences(self, triple: Triple) -> Audiences:
        return self.new.get(triple) or self.before(triple)

    def match(self, s: Term | None, p: Term | None, o: Term | None) -> Iterator[Triple]:
        stored = self._stored.match(s, p, o) if self._may_hold((s, p, o)) else ()
        return chain(self.tables.match(s, p, o), filterfalse(self.new.__contains__, stored))

    def _may_hold(self, lookup: Lookup) -> bool:
        return lookup[0] is None or self.describes(lookup[0])


def _lookup(atom: Atom) -> Lookup:
    s, p, o = (None if is_variable(term) else term for term in atom)
    return s, p, o


def _are_linked(first: Atom, others: Sequence[Atom]) -> bool:
    reached, left = set(filter(is_variable, first)), list(others)
    while atom := next((atom for atom in left if not reached.isdisjoint(atom)), None):
        reached.update(filter(is_variable, atom))
        left.remove(atom)
    return not left
