"""Warn of what a write states and Doxa stores, but does not act on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from operator import itemgetter

from doxa.rdf.terms import Quad, Term, datatype_of, is_blank, is_iri, is_typed, literal, text_of
from doxa.rdf.values.literals import DATATYPES, is_well_formed
from doxa.rdf.vocabulary import OWL, RDF, SH, XSD, Namespace, shorten
from doxa.reasoner.datatypes import is_ill_formed
from doxa.reasoner.profile import outside_rl, structure_in

_Rows = Collection[tuple[Term, ...]]
_Lookup = Callable[[Term | None, Term, Term], Iterable[Quad]]

_SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
_SPIN = Namespace("http://spinrdf.org/spin#")
_AS_PACK_RULES = "are stored, but never run. Write them as a pack's rules"
_IDLE = {
    _SWRL.head: f"SWRL rules {_AS_PACK_RULES}",
    _SPIN.rule: f"SPIN rules {_AS_PACK_RULES}",
    SH.rule: f"SHACL rules {_AS_PACK_RULES}",
    _SPIN.constraint: "SPIN constraints are stored, but check nothing. Write them as shapes",
    **dict.fromkeys(
        (SH.targetClass, SH.targetNode, SH.targetSubjectsOf, SH.targetObjectsOf, SH.property),
        "SHACL shapes are stored, but check nothing. Install them in a pack",
    ),
}
_OTHER_XSD = "anyType anySimpleType anyAtomicType QName NOTATION ID IDREF IDREFS ENTITY ENTITIES"
_KNOWN = DATATYPES | {XSD[name] for name in f"{_OTHER_XSD} NMTOKENS".split()}
_EXAMPLES = 5
_SHOWN_CHARACTERS = 60


class Limitations:
    """Takes what is stated a part at a time, and keeps only what it may have to warn of."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes
        self._found: dict[str, set[Term]] = defaultdict(set)
        self._structure: list[tuple[Term, ...]] = []
        self._imports: set[Term] = set()

    def notice(self, stated: _Rows) -> None:
        self._structure += structure_in(stated)
        for kind, term in _doubtful_literals(stated, self._prefixes):
            self._found[kind].add(term)
        for s, p, o, *_ in (row for row in stated if row[1] in _IDLE or row[1] == OWL.imports):
            if p in _IDLE:
                self._found[_IDLE[p]].add(s)
            else:
                self._imports.add(o)

    def warnings(self, asserted: _Lookup, files: Collection[Term] = ()) -> list[str]:
        """One for each kind of thing, with a few of those that are of it.

        `asserted` finds the quads that the writer may read, those stated among them. `files` are
        the IRIs that they were read from.
        """
        found = self._found
        for kind, term in outside_rl(self._structure):
            found[kind].add(term)
        if absent := {o for o in self._imports if o not in files and not _is_loaded(o, asserted)}:
            found["owl:imports is never fetched. Load these yourself if you need them"] = absent
        return [f"{kind}: {_listing(ts, self._prefixes)}." for kind, ts in sorted(found.items())]


def limitations(stated: _Rows, prefixes: Mapping[str, str], asserted: _Lookup) -> list[str]:
    (found := Limitations(prefixes)).notice(stated)
    return found.warnings(asserted)


def _is_loaded(ontology: Term, asserted: _Lookup) -> bool:
    """An import may name a version, and often differs from the ontology by a last `#` or `/`."""
    names = (f"<{text_of(ontology).rstrip('#/')}{end}>" for end in ("", "#", "/"))
    return is_iri(ontology) and any(
        any(asserted(name, RDF.type, OWL.Ontology)) or any(asserted(None, OWL.versionIRI, name))
        for name in names
    )


def _doubtful_literals(stated: _Rows, prefixes: Mapping[str, str]) -> Iterator[tuple[str, Term]]:
    for term in filter(is_typed, set(map(itemgetter(2), stated))):
        datatype = datatype_of(term)
        if datatype not in _KNOWN and datatype in XSD:
            yield "XML Schema has no such datatype, so its literals have no value", datatype
        elif is_ill_formed(term) if datatype == RDF.XMLLiteral else not is_well_formed(term):
            yield f"Stored as written, but not a valid {shorten(datatype, prefixes)}", term


def _listing(terms: set[Term], prefixes: Mapping[str, str]) -> str:
    """A blank node's label would mean nothing to the file's author."""
    names = [_shown(term, prefixes) for term in terms if not is_blank(term)]
    shown = sorted(names)[:_EXAMPLES]
    more = len(terms) - len(shown)
    if not shown:
        return f"{more:,} without a name"
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def _shown(term: Term, prefixes: Mapping[str, str]) -> str:
    if not is_typed(term):
        return shorten(term, prefixes)
    text = text_of(term)
    return literal(text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS))
