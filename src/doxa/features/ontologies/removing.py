"""Remove a pack, as one commit. Its data stays, and so do its files in the log."""

from collections.abc import Iterator

from doxa.access.speakers import Tier
from doxa.errors import Conflict, Invalid, NotFound, unknown
from doxa.features.graphs.updates import stage_packs
from doxa.features.ontologies.name_lint import is_standard, names_in
from doxa.features.ontologies.results import Uninstalled
from doxa.features.ontologies.vetting import lint_pack
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, Pack
from doxa.rdf.graph import subjects
from doxa.rdf.terms import Term, is_iri
from doxa.rdf.vocabulary import RDF, shorten
from doxa.settings import Settings
from doxa.sparql import parse_tree
from doxa.sparql.algebra import Triple, find, iris_in
from doxa.txn.draft import Draft
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge


@long_running
def uninstall(draft: Draft, name: str) -> Uninstalled:
    """Refused if the data breaks the remaining shapes without what the pack inferred."""
    draft.speaker.require(Tier.ADMIN, "remove an ontology")
    if not (pack := draft.ontology.packs.get(name)):
        raise NotFound("unknown-pack", unknown("installed pack", name, draft.ontology.packs))
    if name == MEMORY:
        raise Conflict("pack-needed", f"The pack {MEMORY} is Doxa's own, and every store needs it.")
    if needs := list(_needs(pack, draft.ontology, draft.settings)):
        advice = "Remove or upgrade the packs that need it first."
        raise Conflict("pack-needed", "\n".join([f"The pack {name} stays. {advice}", *needs]))

    stage_packs(draft, without=[name])
    judge(draft)
    return {"name": name, "digest": pack.digest, "warnings": draft.warnings}


def _needs(pack: Pack, installed: Ontology, settings: Settings) -> Iterator[str]:
    """A constraint that looks for a name which nothing gives any more would pass everything."""
    rest = Ontology(other for other in installed.packs.values() if other is not pack)
    lost = _defined(pack, installed).difference(
        *(_defined(other, installed) for other in rest.packs.values())
    )
    others = [other for other in rest.packs.values() if other.name != MEMORY]
    uses = {other.name: lost & names_in(other, installed, settings) for other in others}
    for name, terms in uses.items():
        if named := sorted(shorten(t, installed.prefixes) for t in terms if not is_standard(t)):
            yield f"{name} uses {', '.join(named)}."
    # Such as a prefix, or a shape without a type. An old pack may have problems of its own.
    broken = _problems(others, rest, settings)
    yield from sorted(broken and broken - _problems(others, installed, settings))


def _defined(pack: Pack, installed: Ontology) -> set[Term]:
    """The names that a pack gives a type, and the classes and predicates that its rules derive."""
    prefixes = {**installed.prefixes, **pack.prefixes}
    rules = [parse_tree(text, prefixes).template for text in pack.folder("rules", ".rq").values()]
    derived = iris_in([head.o if head.p == RDF.type else head.p for head in find(Triple, rules)])
    return derived.union(filter(is_iri, subjects(pack.graph, RDF.type, None)))


def _problems(packs: list[Pack], ontology: Ontology, settings: Settings) -> set[str]:
    found = set[str]()
    for pack in packs:
        try:
            lint_pack(pack, ontology, settings)
        except Invalid as refusal:
            found.update(refusal.extra["problems"])
    return found
